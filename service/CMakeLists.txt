# `holdgate serve` reads the options, and hands them to holdgate-serve.
add_library(service-settings STATIC settings.c)
target_link_libraries(service-settings PUBLIC base)

# Uploads and the folder of policies. The client shares the manifest of an upload.
holdgate_sources(sources hosted)
add_library(service-hosted STATIC ${sources})
target_link_libraries(service-hosted PUBLIC quarantine)

file(GLOB assets CONFIGURE_DEPENDS desk/*.html desk/*.js desk/*.css desk/*.svg openapi.yaml)
list(FILTER assets EXCLUDE REGEX /eslint.config.js$)
add_custom_command(OUTPUT embedded_assets.c
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=embedded_assets.c
        "-DFILES=${assets}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS embed.cmake ${assets}
    VERBATIM)

holdgate_sources(sources . api http identity work)
list(FILTER sources EXCLUDE REGEX /settings.c$)
add_executable(holdgate-serve ${sources} embedded_assets.c)
target_link_libraries(holdgate-serve PRIVATE report service-hosted service-settings store-shared)
holdgate_use(holdgate-serve libmicrohttpd libcurl cjose)
holdgate_program(holdgate-serve ${HOLDGATE_HELPER_DIR})

add_executable(holdgate-worker worker/main.c work/task.c)
target_link_libraries(holdgate-worker PRIVATE report store-shared)
holdgate_program(holdgate-worker ${HOLDGATE_HELPER_DIR})
