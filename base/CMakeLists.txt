# The part that the shipped plugins link too. It uses nothing else of Holdgate's.
set(core data/buffer.c data/pool.c text/encoding.c text/text.c text/unicode.c text/units.c
    data/list.c error.c text/glob.c text/path.c)
list(TRANSFORM core PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_library(base-core STATIC ${core})
target_include_directories(base-core PUBLIC ${PROJECT_SOURCE_DIR})
holdgate_use(base-core libutf8proc)

holdgate_sources(sources . data os text)
list(REMOVE_ITEM sources ${core})
add_library(base STATIC ${sources})
target_compile_definitions(base PUBLIC
    HOLDGATE_VERSION="${PROJECT_VERSION}"
    HOLDGATE_HELPER_DIR="${HOLDGATE_HELPER_DIR}"
    HOLDGATE_DATA_DIR="${HOLDGATE_DATA_DIR}"
    HOLDGATE_ORACLE_DIR="${HOLDGATE_ORACLE_DIR}")
target_link_libraries(base PUBLIC base-core Threads::Threads)
holdgate_use(base libcrypto jansson)
