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
target_link_libraries(oracle-support PUBLIC oracle-header)
holdgate_use(oracle-support libpcre2-8)

# holdgate_oracle(NAME MODULE...): the shipped oracle in plugins/NAME, linked to pkg-config
# modules. It sees the public header and nothing else of Holdgate's, as anybody's plugin would.
function(holdgate_oracle name)
    holdgate_sources(sources plugins/${name})
    add_library(oracle-${name} MODULE ${sources})
    set_target_properties(oracle-${name} PROPERTIES OUTPUT_NAME ${name} PREFIX "")
    target_compile_definitions(oracle-${name} PRIVATE HOLDGATE_VERSION="${PROJECT_VERSION}")
    target_link_libraries(oracle-${name} PUBLIC oracle-header oracle-support m)
    holdgate_use(oracle-${name} ${ARGN})
    holdgate_program(oracle-${name} ${HOLDGATE_ORACLE_DIR})
endfunction()

holdgate_oracle(fresh)
holdgate_oracle(package libarchive jansson libcrypto)
holdgate_oracle(table)
holdgate_oracle(text)
holdgate_oracle(checksum)
holdgate_oracle(command jansson)
holdgate_oracle(json-schema libpcre2-8 gmp)
