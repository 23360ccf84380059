holdgate_sources(sources . attest diff formats)
add_library(report STATIC ${sources})
target_link_libraries(report PUBLIC quarantine)
