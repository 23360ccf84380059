# The checks on one file's content. Only the inspection worker and the tests link these.
holdgate_sources(sources content type active secret)
add_library(checks STATIC ${sources})
target_link_libraries(checks PUBLIC base m)
holdgate_use(checks libmagic yajl expat gumbo libisal zlib libpcre2-8 libutf8proc)
