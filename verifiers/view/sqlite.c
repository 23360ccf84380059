/* An SQLite database: each table's rows, and then the schema. Views and triggers are not run. */
#include "verifiers/view/formats.h"

#include <sqlite3.h>
#include <sys/mman.h>

#define AUTO_STATEMENT CLEANUP(statement_free) sqlite3_stmt

enum {
    FORMAT_VERSIONS_AT = 18,
    HEADER_SIZE = 100,
};

static void statement_free(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

static sqlite3_stmt *prepare(struct viewer *viewer, sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK) {
        viewer_note(viewer, "not all of it can be read: %s", sqlite3_errmsg(database));
    }
    return statement;
}

static bool step(struct viewer *viewer, sqlite3_stmt *statement)
{
    int status = statement ? sqlite3_step(statement) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        viewer_note(viewer, "not all of it can be read: %s", sqlite3_errstr(status));
    }
    return status == SQLITE_ROW;
}

static void write_table(struct viewer *viewer, sqlite3 *database, const char *name)
{
    char *sql = must_have(sqlite3_mprintf("SELECT * FROM \"%w\"", name));
    AUTO_STATEMENT *rows = prepare(viewer, database, sql);
    sqlite3_free(sql);
    for (int i = 0; i < sqlite3_column_count(rows); i++) {
        viewer_cell(viewer);
        viewer_format(viewer, "%s", sqlite3_column_name(rows, i));
    }
    viewer->line.number = 0;
    viewer_end_line(viewer, LINE_HEADER);
    while (viewer_wants_more(viewer) && step(viewer, rows)) {
        for (int i = 0; i < sqlite3_column_count(rows); i++) {
            bool is_blob = sqlite3_column_type(rows, i) == SQLITE_BLOB;
            const char *value =
                is_blob ? sqlite3_column_blob(rows, i) : sqlite3_column_text(rows, i);
            viewer_cell(viewer);
            viewer_add_value(viewer, value, (size_t)sqlite3_column_bytes(rows, i));
        }
        viewer_end_line(viewer, LINE_ROW);
    }
}

static void write_database(struct viewer *viewer, sqlite3 *database)
{
    AUTO_STATEMENT *tables = prepare(
        viewer, database,
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0 AND name NOTNULL");
    while (step(viewer, tables)) {
        const char *name = (const char *)sqlite3_column_text(tables, 0);
        if (viewer_section(viewer, name)) {
            write_table(viewer, database, name);
        }
    }
    AUTO_STATEMENT *schema = prepare(viewer, database, "SELECT sql FROM sqlite_schema");
    for (bool is_wanted = viewer_section(viewer, "(schema)"); is_wanted && step(viewer, schema);) {
        const char *sql = (const char *)sqlite3_column_text(schema, 0);
        viewer_lines(viewer, LINE_CODE, sql, (size_t)sqlite3_column_bytes(schema, 0));
    }
}

void sqlite_view(struct viewer *viewer)
{
    AUTO_MAPPING file = {0};
    sqlite3 *database = NULL;
    int64_t size = viewer->file.bytes.size;
    if (!viewer_map_file(viewer, &file)) {
        return;
    }
    /*
     * In memory there is no write-ahead log, so our private copy of the header must ask for none.
     */
    uint8_t *bytes = (uint8_t *)file.bytes;
    if (size >= HEADER_SIZE &&
        (!file.pages || mprotect(file.pages, (size_t)(bytes - (uint8_t *)file.pages) + HEADER_SIZE,
                                 PROT_READ | PROT_WRITE) == 0)) {
        bytes[FORMAT_VERSIONS_AT] = bytes[FORMAT_VERSIONS_AT + 1] = 1;
    }
    if (sqlite3_open(":memory:", &database) == SQLITE_OK &&
        sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL) == SQLITE_OK &&
        sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL) == SQLITE_OK &&
        sqlite3_deserialize(database, NULL, bytes, size, size, SQLITE_DESERIALIZE_READONLY) ==
            SQLITE_OK) {
        write_database(viewer, database);
    } else {
        viewer_note(viewer, "it cannot be opened: %s", sqlite3_errmsg(database));
    }
    sqlite3_close(database);
}
