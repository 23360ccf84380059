# The man pages and the shells' completions, written from the tables that parse the command line.
holdgate_sources(sources .)
add_executable(write-manual ${sources})
target_link_libraries(write-manual PRIVATE cli)

set(share ${PROJECT_BINARY_DIR}/share)
set(folders man/man1 man/man5
    bash-completion/completions zsh/site-functions fish/vendor_completions.d)
list(TRANSFORM folders PREPEND ${share}/)
set(schema ${PROJECT_SOURCE_DIR}/schemas/policy.schema.json)
file(GLOB templates CONFIGURE_DEPENDS templates/*)
string(TIMESTAMP date %Y-%m-%d UTC)

# Only the program knows which pages there are, so those of an earlier build are cleared first.
add_custom_command(OUTPUT ${share}/man/man1/holdgate.1
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${folders}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folders}
    COMMAND write-manual ${CMAKE_CURRENT_SOURCE_DIR}/templates ${schema} ${share} ${date}
    DEPENDS write-manual ${templates} ${schema}
    COMMENT "Writing the man pages and completions")
add_custom_target(manual ALL DEPENDS ${share}/man/man1/holdgate.1)
add_dependencies(programs manual)
install(DIRECTORY ${share}/man ${share}/bash-completion ${share}/zsh ${share}/fish
    DESTINATION share)
