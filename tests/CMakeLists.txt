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
holdgate_unit_tests(verifiers checks)

if(HOLDGATE_FUZZ)
    holdgate_sources(targets fuzz)
    foreach(source ${targets})
        get_filename_component(name ${source} NAME_WE)
        add_executable(fuzz-${name} ${source} unit/verifiers/samples.c)
        target_link_libraries(fuzz-${name} PRIVATE checks -fsanitize=fuzzer)
    endforeach()
endif()
