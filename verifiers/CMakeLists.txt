# The client, which holdgate links. It parses no held bytes.
holdgate_sources(sources . client)
add_library(verifiers STATIC ${sources} reader/member_path.c reader/protocol.c
    compare/change.c compare/pairing.c compare/protocol.c)
target_link_libraries(verifiers PUBLIC runner store)
if(HOLDGATE_CLIENT_ONLY)
    target_compile_definitions(verifiers PRIVATE HOLDGATE_DEFAULT_SIGNATURES="/var/lib/clamav")
    return()
endif()

# Everything that reads untrusted bytes. Only the inspection worker and the tests link this.
find_package(BZip2 REQUIRED)
holdgate_sources(sources content tree formats formats/pdf formats/tar formats/zip archive parts worker malware yara
    type type/clues type/parse secret secret/shapes
    active active/markup active/notebook active/office active/pickle active/text)
list(FILTER sources EXCLUDE REGEX "/worker/(main|shortage|spare_folder).c$")
add_library(checks STATIC ${sources})
target_link_libraries(checks PUBLIC base m ${CMAKE_DL_LIBS} BZip2::BZip2)
holdgate_use(checks libarchive libmagic libclamav libisal zlib liblzma libzstd liblz4
    libbrotlidec snappy lzo2 libsquashfs1 yara yajl expat gumbo libpcre2-8 libutf8proc)

add_executable(holdgate-inspect worker/main.c worker/shortage.c worker/spare_folder.c)
target_link_libraries(holdgate-inspect PRIVATE checks verifiers ${CMAKE_DL_LIBS})
holdgate_program(holdgate-inspect ${HOLDGATE_HELPER_DIR})

# It shares the `table` oracle's reader. Of the libraries that draw, it needs only the headers.
holdgate_sources(sources reader view)
list(FILTER sources EXCLUDE REGEX "/reader/(main|member_path|protocol).c$")
add_library(reader STATIC ${sources})
target_link_libraries(reader PUBLIC checks verifiers oracle-support)
holdgate_use(reader md4c sqlite3)
pkg_check_modules(graphics REQUIRED QUIET poppler-glib librsvg-2.0)
target_include_directories(reader SYSTEM PRIVATE ${graphics_INCLUDE_DIRS})

add_executable(holdgate-read reader/main.c)
target_link_libraries(holdgate-read PRIVATE reader)
holdgate_program(holdgate-read ${HOLDGATE_HELPER_DIR})

target_sources(checks PRIVATE compare/contents.c compare/line_diff.c compare/notable.c)
add_executable(holdgate-compare compare/lines.c compare/main.c compare/walk.c reader/mask.c)
target_link_libraries(holdgate-compare PRIVATE checks verifiers)
holdgate_program(holdgate-compare ${HOLDGATE_HELPER_DIR})

# Holdgate has to know ClamAV's own folder without linking it.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/ask_clamav.c
    "#include <clamav.h>\n#include <stdio.h>\nint main(void) { return fputs(cl_retdbdir(), stdout) < 0; }\n")
if(NOT HOLDGATE_DEFAULT_SIGNATURES)
    try_run(status is_compiled ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_BINARY_DIR}/ask_clamav.c
        LINK_LIBRARIES PkgConfig::libclamav RUN_OUTPUT_VARIABLE folder)
    if(NOT is_compiled OR NOT status EQUAL 0)
        message(FATAL_ERROR "Cannot ask libclamav for its folder: set HOLDGATE_DEFAULT_SIGNATURES")
    endif()
    set(HOLDGATE_DEFAULT_SIGNATURES ${folder} CACHE PATH "ClamAV's own folder of signatures")
endif()
set_property(SOURCE client/signatures.c PROPERTY
    COMPILE_DEFINITIONS HOLDGATE_DEFAULT_SIGNATURES="${HOLDGATE_DEFAULT_SIGNATURES}")
