# Run by CPack on the installed files, to put them the way that Debian wants them.
set(root ${CPACK_TEMPORARY_DIRECTORY})
set(here ${CMAKE_CURRENT_LIST_DIR})
set(doc ${root}/usr/share/doc/holdgate)

file(RENAME ${root}/usr/share/zsh/site-functions ${root}/usr/share/zsh/vendor-completions)
file(MAKE_DIRECTORY ${root}/etc/holdgate/policies)
# libclamav 1.5 loads nothing without this folder, and an upgrade can bring it in place of 1.4. Empty,
# it serves for signatures that have no .sign files, and ClamAV's own packages share and fill it.
file(MAKE_DIRECTORY ${root}/etc/clamav/certs)
file(COPY ${here}/../systemd/service.env DESTINATION ${root}/etc/holdgate)
configure_file(${here}/lintian-overrides ${root}/usr/share/lintian/overrides/holdgate COPYONLY)

file(READ ${doc}/LICENSE licence)
configure_file(${here}/copyright.in ${doc}/copyright @ONLY)
file(REMOVE ${doc}/LICENSE)
file(CREATE_LINK copyright ${doc}/LICENSE SYMBOLIC)

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "holdgate (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
    "  * Built from the source of this version, whose history is in git.\n\n"
    " -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")

file(GLOB pages ${root}/usr/share/man/man*/*)
execute_process(COMMAND gzip -9n ${doc}/changelog ${pages} COMMAND_ERROR_IS_FATAL ANY)

# Whatever the builder's umask was. service.env is for secrets, and systemd reads it as root.
execute_process(COMMAND chmod -R u=rwX,go=rX ${root} COMMAND_ERROR_IS_FATAL ANY)
file(CHMOD ${root}/etc/holdgate/service.env PERMISSIONS OWNER_READ OWNER_WRITE)
