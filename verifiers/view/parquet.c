/* A Parquet table's rows. Each leaf of the schema is a column, and a list is shown in brackets. */
#include "support/csv/decimal.h"
#include "verifiers/view/formats.h"
#include "verifiers/view/parquet_cursor.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    JULIAN_DAY_OF_1970 = 2440588,
    DAY = 86400,
};

/* With the fewest digits that read back as the same number. */
static void write_real(struct viewer *viewer, const uint8_t *bytes, size_t size)
{
    union {
        uint64_t bits;
        double value;
    } wide = {little_endian(bytes, size)};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    double value = size == 4 ? narrow.value : wide.value;
    char text[32];
    for (int digits = size == 4 ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof(text), "%.*g", digits, value);
        if ((size == 4 ? strtof(text, NULL) : strtod(text, NULL)) == value) {
            break;
        }
    }
    viewer_add(viewer, text, strlen(text));
}

/* `ticks` count from the midnight that starts `day`, in units of `scale` digits. */
static void write_time(struct viewer *viewer, bool has_date, int64_t day, int64_t ticks, int scale)
{
    int64_t per_second = scale == 3 ? 1000 : scale == 6 ? 1000000 : 1000000000;
    int64_t fraction = (ticks % per_second + per_second) % per_second;
    int64_t seconds = ticks / per_second - (ticks % per_second < 0);
    if (has_date) {
        viewer_add_time(viewer, day * DAY + seconds, true);
    } else {
        viewer_format(viewer, "%02" PRId64 ":%02" PRId64 ":%02" PRId64, seconds / 3600,
                      seconds / 60 % 60, seconds % 60);
    }
    if (fraction > 0) {
        viewer_format(viewer, ".%0*" PRId64, scale, fraction);
    }
}

static void write_decimal(struct viewer *viewer, __int128 digits, int64_t scale)
{
    struct decimal number = {digits, -(int)(scale & 0xff)};
    viewer_format(viewer, "%s", decimal_format(number).text);
}

static void write_integer(struct viewer *viewer, const struct parquet_column *column, uint64_t bits)
{
    int64_t value = column->type == PARQUET_INT32 ? (int32_t)bits : (int64_t)bits;
    if (column->meaning == MEANS_DECIMAL) {
        write_decimal(viewer, value, column->scale);
    } else if (column->meaning == MEANS_DATE) {
        viewer_add_time(viewer, (int64_t)(int32_t)bits * DAY, false);
    } else if (column->meaning == MEANS_TIME || column->meaning == MEANS_TIMESTAMP) {
        write_time(viewer, column->meaning == MEANS_TIMESTAMP, 0, value,
                   (int)(column->scale & 0xf));
    } else if (column->meaning == MEANS_UNSIGNED) {
        viewer_format(viewer, "%" PRIu64, bits);
    } else {
        viewer_format(viewer, "%" PRId64, value);
    }
}

static void write_value(struct viewer *viewer, const struct parquet_column *column,
                        const uint8_t *bytes, size_t size)
{
    int64_t type = (int64_t)size == column->width ? column->type : PARQUET_BYTES;
    if (type == PARQUET_BOOLEAN) {
        viewer_format(viewer, "%s", *bytes ? "true" : "false");
    } else if (type == PARQUET_INT32 || type == PARQUET_INT64) {
        write_integer(viewer, column, little_endian(bytes, size));
    } else if (type == PARQUET_FLOAT || type == PARQUET_DOUBLE) {
        write_real(viewer, bytes, size);
    } else if (type == PARQUET_INT96) {
        write_time(viewer, true, (int64_t)little_endian(bytes + 8, 4) - JULIAN_DAY_OF_1970,
                   (int64_t)little_endian(bytes, 8), 9);
    } else if (column->meaning == MEANS_DECIMAL && size > 0 && size <= sizeof(__int128)) {
        __int128 digits = bytes[0] < 0x80 ? bytes[0] : bytes[0] - 0x100;
        for (size_t i = 1; i < size; i++) {
            digits = digits * 256 + bytes[i];
        }
        write_decimal(viewer, digits, column->scale);
    } else {
        viewer_add_value(viewer, (const char *)bytes, size);
    }
}

static bool write_cell(struct viewer *viewer, struct parquet_cursor *cursor)
{
    const struct parquet_column *column = cursor->column;
    struct parquet_entry entry;
    if (column->most_repetition > 1 || !parquet_cursor_peek(cursor, &entry)) {
        return false;
    }
    bool is_list = column->most_repetition > 0 && entry.definition >= column->list_definition - 1;
    const char *separator = is_list ? "[" : "";
    do {
        viewer_add(viewer, separator, strlen(separator));
        if (entry.bytes) {
            write_value(viewer, column, entry.bytes, entry.size);
        } else if (is_list && entry.definition >= column->list_definition) {
            viewer_format(viewer, "null");
        }
        parquet_cursor_step(cursor, &entry);
        separator = ", ";
    } while (is_list && budget_charge(&viewer->descent->budget, (int64_t)entry.size) &&
             parquet_cursor_peek(cursor, &entry) && entry.continues_row);
    viewer_add(viewer, "]", is_list);
    return !is_list || !cursor->in.has_failed;
}

static void write_rows(struct viewer *viewer, struct parquet_cursor *cursors, size_t count,
                       int64_t row_count)
{
    for (int64_t row = 0; row < row_count && viewer_wants_more(viewer); row++) {
        for (struct parquet_cursor *cursor = cursors; cursor < cursors + count; cursor++) {
            viewer_cell(viewer);
            if (!write_cell(viewer, cursor)) {
                viewer_format(viewer, "[not decoded]");
                viewer_note(viewer, "the column %s is not decoded: it %s", cursor->column->name,
                            cursor->column->most_repetition > 1
                                ? "holds lists within lists"
                                : "is damaged, or has an unknown codec or encoding");
                budget_charge(&viewer->descent->budget, 1);
            }
        }
        viewer_end_line(viewer, LINE_ROW);
    }
}

/* A key may run down a column, where the search of the rows would not see it. */
static void mask_strings(void *context, struct buffer *strings)
{
    struct viewer *viewer = context;
    viewer->descent->preview.masked += viewer_mask(viewer, strings);
}

static void write_group(struct viewer *viewer, const struct parquet_schema *schema,
                        const struct parquet_group *group, struct thrift file)
{
    AUTO_POOL pool = {0};
    size_t count = MIN(schema->columns.count, MOST_COLUMNS);
    struct parquet_cursor *cursors = pool_array(&pool, count, sizeof(*cursors));
    for (size_t i = 0; i < count; i++) {
        cursors[i] = parquet_cursor_at(&viewer->descent->budget, &schema->columns.items[i],
                                       &group->chunks.items[i], file);
        cursors[i].edit_strings = mask_strings;
        cursors[i].context = viewer;
    }
    write_rows(viewer, cursors, count, group->row_count);
    for (size_t i = 0; i < count; i++) {
        parquet_cursor_free(&cursors[i]);
    }
}

void parquet_view(struct viewer *viewer)
{
    AUTO_MAPPING mapping = {0};
    struct parquet_schema schema = {0};
    if (!viewer_map_file(viewer, &mapping)) {
        return;
    }
    struct thrift file = {mapping.bytes, mapping.bytes + viewer->file.bytes.size};
    if (!parquet_read_schema(viewer->descent->pool, file, &schema)) {
        viewer_note(viewer, "this table is damaged, cut short or encrypted");
        return;
    }
    LIST_EACH(column, &schema.columns) {
        viewer_cell(viewer);
        viewer_format(viewer, "%s", column->name);
    }
    viewer->line.number = 0;
    viewer_end_line(viewer, LINE_HEADER);
    LIST_EACH(group, &schema.groups) {
        if (!viewer_wants_more(viewer)) {
            break;
        }
        if (viewer->line.number + group->row_count <= viewer->request->line) {
            viewer->line.number += group->row_count;
        } else {
            write_group(viewer, &schema, group, file);
        }
    }
}
