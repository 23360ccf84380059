#include "verifiers/view/parquet_schema.h"

#include "base/text/text.h"
#include "verifiers/content/source.h"

#include <string.h>

/* Field ids and constants are those of parquet.thrift. */
enum {
    FILE_SCHEMA = 2,
    FILE_ROW_GROUPS = 4,
    GROUP_CHUNKS = 1,
    GROUP_ROW_COUNT = 3,
    CHUNK_COLUMN = 3,
    COLUMN_CODEC = 4,
    COLUMN_PACKED_SIZE = 7,
    COLUMN_DATA_AT = 9,
    COLUMN_DICTIONARY_AT = 11,

    ELEMENT_TYPE = 1,
    ELEMENT_WIDTH = 2,
    ELEMENT_REPETITION = 3,
    ELEMENT_NAME = 4,
    ELEMENT_CHILD_COUNT = 5,
    ELEMENT_CONVERTED_TYPE = 6,
    ELEMENT_SCALE = 7,
    ELEMENT_LOGICAL_TYPE = 10,
    LOGICAL_TIME = 7,
    LOGICAL_TIMESTAMP = 8,

    REQUIRED = 0,
    REPEATED = 2,
    FIELD_COUNT = 12,
    TRAILER_SIZE = 8,
    DEEPEST = 32,
    LONGEST_NAME = 200,
};

static const struct {
    enum parquet_meaning meaning;
    int scale;
} converted_types[] = {
    [5] = {MEANS_DECIMAL},   [6] = {MEANS_DATE},         [7] = {MEANS_TIME, 3},
    [8] = {MEANS_TIME, 6},   [9] = {MEANS_TIMESTAMP, 3}, [10] = {MEANS_TIMESTAMP, 6},
    [13] = {MEANS_UNSIGNED}, [14] = {MEANS_UNSIGNED},
};

/*
 * A union is a struct of one field. Times nest three of them: their kind, their unit, and nothing.
 */
static void read_logical_type(struct thrift *in, int depth, struct parquet_column *out)
{
    for (struct thrift_field field = {0}; thrift_next_field(in, &field);) {
        bool is_time = depth == 0 && (field.id == LOGICAL_TIME || field.id == LOGICAL_TIMESTAMP);
        if (is_time) {
            out->meaning = field.id == LOGICAL_TIME ? MEANS_TIME : MEANS_TIMESTAMP;
        } else if (depth == 2) {
            out->scale = 3 * field.id;
        }
        if (thrift_is_struct(&field) && (is_time || depth == 1)) {
            read_logical_type(in, depth + 1, out);
        } else {
            thrift_skip(in, &field);
        }
    }
}

static void read_element(struct pool *pool, struct thrift *in, int64_t *numbers,
                         struct parquet_column *out)
{
    for (struct thrift_field field = {0}; thrift_next_field(in, &field);) {
        if (field.id == ELEMENT_NAME) {
            uint64_t size = thrift_varint(in);
            const uint8_t *name = thrift_take(in, size);
            out->name = name ? pool_bytes(pool, name, size) : "";
        } else if (field.id == ELEMENT_LOGICAL_TYPE && thrift_is_struct(&field)) {
            read_logical_type(in, 0, out);
        } else {
            numbers[field.id > 0 && field.id < FIELD_COUNT ? field.id : 0] =
                thrift_number(in, &field);
        }
    }
    static const int64_t widths[] = {1, 4, 8, 12, 4, 8, 0};
    uint64_t converted = (uint64_t)numbers[ELEMENT_CONVERTED_TYPE];
    out->type = numbers[ELEMENT_TYPE];
    out->width =
        (uint64_t)out->type < COUNT_OF(widths) ? widths[out->type] : numbers[ELEMENT_WIDTH];
    if (!out->meaning && converted < COUNT_OF(converted_types)) {
        out->meaning = converted_types[converted].meaning;
        out->scale = converted_types[converted].scale | numbers[ELEMENT_SCALE];
    }
}

/* The schema is a tree, written out depth first. The groups that only wrap a list get no name. */
static void read_tree(struct pool *pool, struct thrift *in, struct parquet_column parent, int depth,
                      struct parquet_schema *out)
{
    int64_t numbers[FIELD_COUNT] = {0};
    struct parquet_column column = parent;
    read_element(pool, in, numbers, &column);
    bool is_repeated = depth > 0 && numbers[ELEMENT_REPETITION] == REPEATED;
    column.most_definition += depth > 0 && numbers[ELEMENT_REPETITION] != REQUIRED;
    column.most_repetition += is_repeated;
    column.list_definition = is_repeated ? column.most_definition : column.list_definition;
    if (depth > 1) {
        column.name =
            text_is_one_of(column.name, "list element item key_value") && column.most_repetition > 0
                ? parent.name
                : pool_format(pool, "%.*s.%s", LONGEST_NAME, parent.name, column.name);
    }
    in->has_failed |= depth > DEEPEST;
    if (depth > 0 && numbers[ELEMENT_CHILD_COUNT] == 0) {
        LIST_ADD(pool, &out->columns, column);
    }
    column.meaning = MEANS_ITSELF;
    for (int64_t i = 0; i < numbers[ELEMENT_CHILD_COUNT] && !in->has_failed; i++) {
        read_tree(pool, in, column, depth + 1, out);
    }
}

static struct parquet_chunk read_chunk(struct thrift *in)
{
    int64_t column[FIELD_COUNT] = {0};
    for (struct thrift_field field = {0}; thrift_next_field(in, &field);) {
        if (field.id == CHUNK_COLUMN) {
            thrift_numbers(in, column, FIELD_COUNT);
        } else {
            thrift_skip(in, &field);
        }
    }
    int64_t data = column[COLUMN_DATA_AT];
    int64_t dictionary = column[COLUMN_DICTIONARY_AT];
    return (struct parquet_chunk){column[COLUMN_CODEC],
                                  dictionary > 0 && (dictionary < data || data == 0) ? dictionary
                                                                                     : data,
                                  column[COLUMN_PACKED_SIZE]};
}

static struct parquet_group read_group(struct pool *pool, struct thrift *in)
{
    struct parquet_group group = {0};
    for (struct thrift_field field = {0}; thrift_next_field(in, &field);) {
        if (field.id == GROUP_CHUNKS) {
            for (size_t left = thrift_struct_list(in, &field); left > 0 && !in->has_failed;
                 left--) {
                LIST_ADD(pool, &group.chunks, read_chunk(in));
            }
        } else if (field.id == GROUP_ROW_COUNT) {
            group.row_count = thrift_number(in, &field);
        } else {
            thrift_skip(in, &field);
        }
    }
    in->has_failed |= group.row_count < 0 || group.row_count > INT32_MAX;
    return group;
}

bool parquet_read_schema(struct pool *pool, struct thrift file, struct parquet_schema *out)
{
    size_t size = (size_t)(file.end - file.at);
    if (size < TRAILER_SIZE || memcmp(file.end - 4, "PAR1", 4) != 0) {
        return false;
    }
    const uint8_t *trailer = file.end - TRAILER_SIZE;
    struct thrift in = {trailer - MIN(little_endian(trailer, 4), size - TRAILER_SIZE), trailer};
    for (struct thrift_field field = {0}; thrift_next_field(&in, &field);) {
        if (field.id == FILE_SCHEMA) {
            thrift_struct_list(&in, &field);
            read_tree(pool, &in, (struct parquet_column){""}, 0, out);
        } else if (field.id == FILE_ROW_GROUPS) {
            for (size_t left = thrift_struct_list(&in, &field); left > 0 && !in.has_failed;
                 left--) {
                LIST_ADD(pool, &out->groups, read_group(pool, &in));
            }
        } else {
            thrift_skip(&in, &field);
        }
    }
    LIST_EACH(group, &out->groups) {
        in.has_failed |= group->chunks.count != out->columns.count;
    }
    return !in.has_failed && out->columns.count > 0;
}
