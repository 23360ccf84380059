holdgate_sources(sources . commands devkit mcp)
list(FILTER sources EXCLUDE REGEX /main.c$)
add_library(cli STATIC ${sources})
target_link_libraries(cli PUBLIC report service-hosted service-settings)

add_executable(holdgate main.c)
target_link_libraries(holdgate PRIVATE cli)
holdgate_program(holdgate bin)

# A program of its own, so that holdgate need not load libcurl.
holdgate_sources(sources client)
add_executable(holdgate-remote ${sources})
target_link_libraries(holdgate-remote PRIVATE cli)
holdgate_use(holdgate-remote libcurl)
holdgate_program(holdgate-remote ${HOLDGATE_HELPER_DIR})

# All that --server needs.
add_custom_target(client DEPENDS holdgate holdgate-remote)

# The same program with libpq and libcurl, which holdgate becomes for a shared store.
add_executable(holdgate-shared main.c)
target_link_libraries(holdgate-shared PRIVATE cli store-shared)
holdgate_program(holdgate-shared ${HOLDGATE_HELPER_DIR})
