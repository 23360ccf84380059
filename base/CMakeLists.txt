holdgate_sources(sources . data os text)
add_library(base STATIC ${sources})
target_include_directories(base PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(base PUBLIC
    HOLDGATE_VERSION="${PROJECT_VERSION}"
    HOLDGATE_HELPER_DIR="${HOLDGATE_HELPER_DIR}"
    HOLDGATE_DATA_DIR="${HOLDGATE_DATA_DIR}"
    HOLDGATE_ORACLE_DIR="${HOLDGATE_ORACLE_DIR}")
target_link_libraries(base PUBLIC Threads::Threads)
holdgate_use(base libcrypto jansson)
