holdgate_sources(sources policy lifecycle intake job verify review release maintenance)
add_library(quarantine STATIC ${sources})
target_link_libraries(quarantine PUBLIC verifiers oracles)
holdgate_use(quarantine yaml-0.1)

# A program of its own, so that holdgate need not load libcurl.
holdgate_sources(sources release/s3)
add_executable(holdgate-s3 ${sources})
target_link_libraries(holdgate-s3 PRIVATE records s3)
holdgate_program(holdgate-s3 ${HOLDGATE_HELPER_DIR})
