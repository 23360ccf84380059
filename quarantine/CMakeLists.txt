holdgate_sources(sources policy lifecycle intake job verify review release maintenance)
add_library(quarantine STATIC ${sources})
target_link_libraries(quarantine PUBLIC verifiers oracles)
holdgate_use(quarantine yaml-0.1)
