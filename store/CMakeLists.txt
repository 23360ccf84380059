# The records are apart, so that helper programs can use them without linking SQLite.
holdgate_sources(sources records)
add_library(records STATIC ${sources})
target_link_libraries(records PUBLIC base)

holdgate_sources(sources . ledger ledger/sqlite blobs node)
add_library(store STATIC ${sources})
target_link_libraries(store PUBLIC records)
# The schema uses the ->> operator.
holdgate_use(store sqlite3>=3.38)

# Objects and no archive, since only a weak reference leads to them.
holdgate_sources(sources shared ledger/postgres blobs/s3)
add_library(store-shared OBJECT ${sources})
target_link_libraries(store-shared PUBLIC store)
holdgate_use(store-shared libpq>=14 libcurl expat)
