# The seccomp filters are compiled when Holdgate is built, so loading one costs next to nothing.
add_executable(compile-filters filters/compile.c filters/profiles.c)
target_include_directories(compile-filters PRIVATE ${PROJECT_SOURCE_DIR})
holdgate_use(compile-filters libseccomp)
add_custom_command(OUTPUT compiled_filters.c
    COMMAND compile-filters compiled_filters.c
    DEPENDS compile-filters)

file(READ network/node_fetch.cjs bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
file(CONFIGURE OUTPUT node_fetch.inc CONTENT "${bytes}\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS network/node_fetch.cjs)
set_source_files_properties(network/equip.c PROPERTIES
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

holdgate_sources(sources . confine job network)
add_library(runner STATIC ${sources} image/protocol.c compiled_filters.c)
target_link_libraries(runner PUBLIC store)

holdgate_sources(sources network/broker)
add_executable(holdgate-broker ${sources})
target_link_libraries(holdgate-broker PRIVATE runner)
holdgate_use(holdgate-broker libcurl libssl)
holdgate_program(holdgate-broker ${HOLDGATE_HELPER_DIR})

add_executable(holdgate-fetch network/fetch/main.c)
target_link_libraries(holdgate-fetch PRIVATE runner)
holdgate_use(holdgate-fetch libcurl)
holdgate_program(holdgate-fetch ${HOLDGATE_HELPER_DIR})

add_executable(holdgate-unpack image/main.c image/manifest.c image/tarball.c)
target_link_libraries(holdgate-unpack PRIVATE runner)
holdgate_use(holdgate-unpack libarchive)
holdgate_program(holdgate-unpack ${HOLDGATE_HELPER_DIR})
