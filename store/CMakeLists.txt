# The records are apart, so that helper programs can use them without linking SQLite.
holdgate_sources(sources records)
add_library(records STATIC ${sources})
target_link_libraries(records PUBLIC base)

holdgate_sources(sources . ledger ledger/sqlite blobs node)
add_library(store STATIC ${sources})
target_link_libraries(store PUBLIC records)
# The schema uses the ->> operator.
holdgate_use(store sqlite3>=3.38)

# The S3 client is apart too, for holdgate-s3.
holdgate_sources(sources blobs/s3)
list(FILTER sources EXCLUDE REGEX /bucket.c$)
add_library(s3 STATIC ${sources})
target_link_libraries(s3 PUBLIC base)
holdgate_use(s3 libcurl expat)

# Objects and no archive, since only a weak reference leads to them.
holdgate_sources(sources shared ledger/postgres)
add_library(store-shared OBJECT ${sources} blobs/s3/bucket.c)
target_link_libraries(store-shared PUBLIC store s3)
holdgate_use(store-shared libpq>=14)
