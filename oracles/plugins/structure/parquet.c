/* A Parquet table: every value of every column decodes, and they add up to its rows. */
#include "reading.h"

#include "verifiers/view/parquet_cursor.h"

static bool read_chunk(struct reading *reading, const struct parquet_column *column,
                       const struct parquet_chunk *chunk, struct thrift file, int64_t row_count)
{
    CLEANUP(parquet_cursor_free)
    struct parquet_cursor cursor = parquet_cursor_at(reading->sink.budget, column, chunk, file);
    int64_t rows = 0;
    for (struct parquet_entry entry; parquet_cursor_peek(&cursor, &entry);) {
        rows += !entry.continues_row;
        parquet_cursor_step(&cursor, &entry);
    }
    if (cursor.in.has_failed) {
        return report_gap(reading, "the column %s is damaged, or has an unknown codec or encoding",
                          column->name);
    }
    return rows == row_count || report_damage(reading, "the column %s has %lld rows of %lld",
                                              column->name, (long long)rows, (long long)row_count);
}

/* A struct's fields are columns, and so is the struct. */
static void name_columns(struct reading *reading, const struct parquet_schema *schema)
{
    struct texts names = {0};
    const char *last_group = NULL;
    LIST_EACH(column, &schema->columns) {
        const char *group = pool_bytes(reading->pool, column->name, strcspn(column->name, "."));
        if (!text_equal(group, column->name) && !text_equal(group, last_group)) {
            LIST_ADD(reading->pool, &names, group);
        }
        last_group = group;
        LIST_ADD(reading->pool, &names, column->name);
    }
    reading_names(reading, "columns", &names);
}

void parquet_read(struct reading *reading)
{
    AUTO_MAPPING mapping = {0};
    struct parquet_schema schema = {0};
    if (!reading_map(reading, &mapping)) {
        return;
    }
    struct thrift file = {mapping.bytes, mapping.bytes + reading->sample.bytes.size};
    if (!parquet_read_schema(reading->pool, file, &schema)) {
        report_gap(reading, "its footer is damaged, cut off or encrypted");
        return;
    }
    int64_t rows = 0;
    LIST_EACH(group, &schema.groups) {
        for (size_t i = 0; i < schema.columns.count; i++) {
            if (!read_chunk(reading, &schema.columns.items[i], &group->chunks.items[i], file,
                            group->row_count)) {
                return;
            }
        }
        rows += group->row_count;
    }
    reading_count(reading, "rows", rows);
    name_columns(reading, &schema);
}
