# What is installed besides the programs, and the .deb that `cpack` makes of it all.
holdgate_data(packaging/apparmor ${HOLDGATE_DATA_DIR}/apparmor)
holdgate_data(schemas ${HOLDGATE_DATA_DIR}/schemas)
holdgate_data(packaging/cmake share/cmake/Holdgate)
configure_file(packaging/holdgate.pc.in share/pkgconfig/holdgate.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/share/pkgconfig/holdgate.pc DESTINATION share/pkgconfig)

# As they lie in the checkout, so that the links between them hold.
install(FILES README.md SECURITY.md LICENSE DESTINATION share/doc/holdgate)
install(DIRECTORY docs examples DESTINATION share/doc/holdgate
    USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

# The unit names the program by its path, which is known only now that --prefix has been read.
install(CODE "set(unit_template [[${PROJECT_SOURCE_DIR}/packaging/systemd/holdgate.service.in]])")
install(CODE [[
    get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
    set(unit "${prefix}/lib/systemd/system/holdgate.service")
    message(STATUS "Installing: $ENV{DESTDIR}${unit}")
    configure_file("${unit_template}" "$ENV{DESTDIR}${unit}" @ONLY NO_SOURCE_PERMISSIONS)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${unit}")
]])
install(FILES packaging/systemd/holdgate.sysusers DESTINATION lib/sysusers.d RENAME holdgate.conf)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Holdgate authors <holdgate@packages.invalid>"
    CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "quarantine for build output and untrusted jobs")
set(CPACK_PACKAGE_DESCRIPTION [[
Holdgate holds what a job produced until there is evidence that it is safe
and right, then releases exactly those bytes. It runs jobs in a sandbox,
checks files for traversal, links, archive bombs, disguised types, malware,
active content and secrets, and asks your oracles whether they are right.

This package has the command, the service, the shipped oracles, and the
header for writing more. The service is not enabled.]])
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/debian/Arrange.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsqlite3-0 (>= 3.38)") # no symbol shows that the schema needs it
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, clamav-freshclam, libpoppler-glib8 | libpoppler-glib8t64, librsvg2-2, libwebp7")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/packaging/debian/)

include(CPack)
