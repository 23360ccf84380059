holdgate_sources(sources . commands)
add_executable(holdgate ${sources})
target_link_libraries(holdgate PRIVATE quarantine)
holdgate_program(holdgate bin)
