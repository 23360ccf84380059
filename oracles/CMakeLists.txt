add_library(oracle-header INTERFACE)
target_include_directories(oracle-header INTERFACE include)
holdgate_data(include include)
holdgate_data(templates ${HOLDGATE_DATA_DIR}/templates)

# The client, which holdgate links. It loads nothing.
holdgate_sources(sources .)
add_library(oracles STATIC ${sources})
target_link_libraries(oracles PUBLIC runner store oracle-header)

holdgate_sources(sources host)
add_executable(holdgate-oracle-host ${sources})
target_link_libraries(holdgate-oracle-host PRIVATE oracles ${CMAKE_DL_LIBS})
holdgate_program(holdgate-oracle-host ${HOLDGATE_HELPER_DIR})

# What several shipped oracles share. Each takes only the objects that it calls.
holdgate_sources(sources plugins/support plugins/support/csv)
add_library(oracle-support STATIC ${sources})
target_include_directories(oracle-support PUBLIC plugins)
target_link_libraries(oracle-support PUBLIC oracle-header base-core)
holdgate_use(oracle-support libpcre2-8)

# holdgate_plugin(NAME DIR MODULE...): the plugin in plugins/NAME, linked to pkg-config
# modules. It reaches the host through the public header alone, as anybody's plugin would.
function(holdgate_plugin name dir)
    holdgate_sources(sources plugins/${name})
    add_library(oracle-${name} MODULE ${sources})
    set_target_properties(oracle-${name} PROPERTIES OUTPUT_NAME ${name} PREFIX "")
    target_compile_definitions(oracle-${name} PRIVATE HOLDGATE_VERSION="${PROJECT_VERSION}")
    target_link_libraries(oracle-${name} PUBLIC oracle-header oracle-support m)
    holdgate_use(oracle-${name} ${ARGN})
    holdgate_program(oracle-${name} ${dir})
endfunction()

holdgate_plugin(fresh ${HOLDGATE_ORACLE_DIR})
holdgate_plugin(package ${HOLDGATE_ORACLE_DIR} libarchive jansson libcrypto)
target_link_libraries(oracle-package PRIVATE checks) # for an RPM's headers
holdgate_plugin(table ${HOLDGATE_ORACLE_DIR})
holdgate_plugin(text ${HOLDGATE_ORACLE_DIR})
holdgate_plugin(checksum ${HOLDGATE_ORACLE_DIR})
holdgate_plugin(command ${HOLDGATE_ORACLE_DIR} jansson expat)
holdgate_plugin(json-schema ${HOLDGATE_ORACLE_DIR} libpcre2-8 gmp)

# This one reads with the verifiers' decoders, and needs only the headers of those that are loaded.
holdgate_plugin(structure ${HOLDGATE_ORACLE_DIR})
target_link_libraries(oracle-structure PRIVATE reader)
pkg_check_modules(decoders REQUIRED QUIET poppler-glib gdk-pixbuf-2.0 freetype2 libwebp)
target_include_directories(oracle-structure SYSTEM PRIVATE ${decoders_INCLUDE_DIRS})

# It opens archives and reads manifests as `diff` does.
holdgate_plugin(change ${HOLDGATE_ORACLE_DIR})
target_link_libraries(oracle-change PRIVATE checks verifiers)

# Built like an oracle, but a part of `holdgate init`, so it lives among the helper programs.
holdgate_plugin(suggest ${HOLDGATE_HELPER_DIR} jansson)

# The broker checks a request's body with the json-schema oracle's validator.
holdgate_sources(sources body_schema plugins/json-schema)
list(FILTER sources EXCLUDE REGEX /json_schema.c$)
add_library(body-schema STATIC ${sources})
target_link_libraries(body-schema PUBLIC oracle-support m)
holdgate_use(body-schema gmp)
target_link_libraries(holdgate-broker PRIVATE body-schema)
