# Clang's source-based coverage, for scripts/coverage. Such a build is for measuring only: its
# confined processes can write to the counters.
#
# Most of Holdgate's processes cannot write a profile as they end, being confined or killed. In
# continuous mode (%c) a program maps its counters from a file as it starts, and its children
# inherit the mapping. All processes of one program share that file (%m), so they count atomically.
# Helpers start with no environment, so the path is compiled in.
#
# Clang derives some counts by subtraction, so those of the few lines after a fork can be wrong.
set(counting -fprofile-instr-generate=${PROJECT_BINARY_DIR}/profiles/%m%c.profraw)

# The tests' own plugins stay as they are: one of them makes I/O fail on purpose.
set(is_plugin $<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>)
set(is_test $<STREQUAL:$<TARGET_PROPERTY:SOURCE_DIR>,${PROJECT_SOURCE_DIR}/tests>)
set(is_counted $<NOT:$<AND:${is_plugin},${is_test}>>)

add_compile_options(-O1 -g0 $<${is_counted}:${counting}> $<${is_counted}:-fcoverage-mapping>
    -fprofile-update=atomic "SHELL:-mllvm -runtime-counter-relocation")
add_link_options($<${is_counted}:${counting}>)

function(holdgate_let_oracles_count)
    target_sources(holdgate-oracle-host PRIVATE ${PROJECT_SOURCE_DIR}/tests/coverage/oracle_view.c)
    target_link_options(holdgate-oracle-host PRIVATE LINKER:--wrap=confine_oracle)
endfunction()
cmake_language(DEFER CALL holdgate_let_oracles_count)
