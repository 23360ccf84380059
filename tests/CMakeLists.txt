# One Check program for each folder under unit/, and the end-to-end tests under e2e/.

# holdgate_unit_tests(FOLDER LIBRARY...)
function(holdgate_unit_tests folder)
    holdgate_sources(sources unit unit/${folder})
    add_executable(test-${folder} ${sources})
    target_link_libraries(test-${folder} PRIVATE ${ARGN})
    holdgate_use(test-${folder} check)
    add_test(NAME unit-${folder} COMMAND test-${folder})
endfunction()

holdgate_unit_tests(base base)
holdgate_unit_tests(store store store-shared)
holdgate_unit_tests(runner runner)
holdgate_unit_tests(verifiers checks)
holdgate_unit_tests(quarantine quarantine)

# Plugins for the end-to-end tests.
holdgate_sources(plugins plugins)
foreach(source ${plugins})
    get_filename_component(name ${source} NAME_WE)
    add_library(plugin-${name} MODULE ${source})
    set_target_properties(plugin-${name} PROPERTIES
        OUTPUT_NAME ${name} PREFIX "" LIBRARY_OUTPUT_DIRECTORY plugins)
    target_link_libraries(plugin-${name} PRIVATE oracle-header)
endforeach()

# Compiled in every build, so that they cannot rot, and linked only for fuzzing.
holdgate_sources(targets fuzz)
foreach(source ${targets})
    get_filename_component(name ${source} NAME_WE)
    if(HOLDGATE_FUZZ)
        add_executable(fuzz-${name} ${source} unit/verifiers/samples.c)
        target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(fuzz-${name} OBJECT ${source})
    endif()
    target_link_libraries(fuzz-${name} PRIVATE checks reader report oracle-support)
endforeach()
if(HOLDGATE_FUZZ)
    target_sources(fuzz-image PRIVATE ../runner/image/manifest.c)
    target_sources(fuzz-multipart PRIVATE ../service/http/multipart.c)
    holdgate_sources(sources ../verifiers/compare)
    list(FILTER sources EXCLUDE REGEX /main.c$)
    target_sources(fuzz-compare PRIVATE ${sources})
    holdgate_sources(sources ../oracles/plugins/json-schema)
    target_sources(fuzz-json PRIVATE ${sources})
    holdgate_use(fuzz-json gmp)
    target_sources(fuzz-results PRIVATE ../oracles/plugins/command/junit.c
        ../oracles/plugins/command/sarif.c)
    holdgate_use(fuzz-results expat)
endif()

# For bench/cluster.
add_executable(bench-replay ../bench/replay.c)
target_link_libraries(bench-replay PRIVATE store store-shared)
