holdgate_sources(sources . policy intake job release review hosted verify report report/formats attest kit reading upkeep)
add_library(quarantine STATIC ${sources})
target_link_libraries(quarantine PUBLIC verifiers oracles)
holdgate_use(quarantine yaml-0.1)
