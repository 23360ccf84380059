#include "verifiers/view/parquet_cursor.h"

#include "verifiers/parts/block.h"

/* Field ids and constants are those of parquet.thrift. */
enum {
    PAGE_SIZE_FIELD = 2,
    PAGE_PACKED_SIZE = 3,
    PAGE_DICTIONARY = 7,
    PAGE_DATA_V2 = 8,

    VALUE_COUNT = 1,
    DATA_ENCODING = 2,
    V2_ENCODING = 4,
    V2_DEFINITION_SIZE = 5,
    V2_REPETITION_SIZE = 6,
    V2_IS_COMPRESSED = 7,

    CODEC_HADOOP_LZ4 = 5,
    FIELD_COUNT = 9,
    MOST_ENTRIES = 1 << 24,
};

struct header {
    int64_t sizes[FIELD_COUNT];
    int kind; /* the id of the field that holds the details */
    int64_t details[FIELD_COUNT];
};

static struct header take_header(struct thrift *in)
{
    struct header header = {.details[V2_IS_COMPRESSED] = true};
    for (struct thrift_field field = {0}; thrift_next_field(in, &field);) {
        if (thrift_is_struct(&field)) {
            header.kind = field.id;
            thrift_numbers(in, header.details, FIELD_COUNT);
        } else {
            header.sizes[field.id > 0 && field.id < FIELD_COUNT ? field.id : 0] =
                (int32_t)thrift_number(in, &field);
        }
    }
    in->has_failed |= (uint64_t)header.details[VALUE_COUNT] > MOST_ENTRIES;
    return header;
}

static struct thrift take_range(struct thrift *in, int64_t size)
{
    const uint8_t *bytes = thrift_take(in, (uint64_t)size);
    return (struct thrift){bytes ? bytes : in->at, in->at, !bytes};
}

static bool expand(struct parquet_cursor *cursor, int64_t codec, struct thrift packed, int64_t size,
                   struct buffer *out)
{
    static const enum compression known[] = {
        COMPRESSION_NONE,   COMPRESSION_SNAPPY,    COMPRESSION_GZIP, COMPRESSION_UNKNOWN /* LZO */,
        COMPRESSION_BROTLI, COMPRESSION_LZ4_BLOCK, COMPRESSION_ZSTD, COMPRESSION_LZ4_BLOCK,
    };
    AUTO_POOL pool = {0};
    struct listing listing = {.pool = &pool, .findings.pool = &pool};
    struct parts parts = {&listing, .sink.budget = cursor->budget};
    /* Hadoop puts both sizes in front of an LZ4 block. Other writers of that codec do not. */
    if (codec == CODEC_HADOOP_LZ4 && packed.end - packed.at >= 8 &&
        (int64_t)big_endian(packed.at + 4, 4) == packed.end - packed.at - 8) {
        packed.at += 8;
    }
    struct block block = {(uint64_t)codec < COUNT_OF(known) ? known[codec] : COMPRESSION_UNKNOWN,
                          packed.at, (size_t)(packed.end - packed.at), size};
    return !packed.has_failed && (block.size == 0 || block_decode(&parts, block, out)) &&
           budget_charge(cursor->budget, (int64_t)out->size + 1);
}

/* The first version of a page has its levels inside, and the second has them in `outside`. */
static void take_levels(struct parquet_page *page, struct thrift *in, const struct thrift *outside,
                        int most, struct numbers *out)
{
    if (most > 0) {
        struct thrift runs = outside ? *outside : parquet_take_sized(in);
        unsigned width = 32 - (unsigned)__builtin_clz((unsigned)most);
        parquet_take_runs(&page->pool, &runs, width, page->count, out);
        in->has_failed |= runs.has_failed;
    }
}

static void take_values(struct parquet_cursor *cursor, struct parquet_page *page, struct thrift *in,
                        int64_t encoding)
{
    const struct parquet_column *column = cursor->column;
    size_t count = page->count;
    LIST_EACH(level, &page->definitions) {
        count -= *level != (uint64_t)column->most_definition;
    }
    if (count == 0 || in->has_failed) {
        return;
    }
    if (encoding == PARQUET_PLAIN_DICTIONARY || encoding == PARQUET_RLE_DICTIONARY) {
        const uint8_t *width = thrift_take(in, 1);
        parquet_take_runs(&page->pool, in, width ? *width : 0, count, &page->indices);
        return;
    }
    parquet_take_values(&page->pool, in, column, encoding, count, &page->values);
    if (column->type == PARQUET_BYTES && cursor->edit_strings) {
        cursor->edit_strings(cursor->context, &page->values.bytes);
    }
}

static void page_free(struct parquet_page *page)
{
    pool_free(&page->pool);
    buffer_free(&page->values.bytes);
    *page = (struct parquet_page){0};
}

static void read_page(struct parquet_cursor *cursor)
{
    AUTO_BUFFER content = {0};
    struct header header = take_header(&cursor->in);
    const int64_t *details = header.details;
    bool is_v2 = header.kind == PAGE_DATA_V2;
    struct thrift packed = take_range(&cursor->in, header.sizes[PAGE_PACKED_SIZE]);
    struct thrift repetitions = take_range(&packed, is_v2 ? details[V2_REPETITION_SIZE] : 0);
    struct thrift definitions = take_range(&packed, is_v2 ? details[V2_DEFINITION_SIZE] : 0);
    /* A few bytes can stand for any number of entries, so those are charged too. */
    if (cursor->in.has_failed || !budget_charge(cursor->budget, details[VALUE_COUNT]) ||
        !expand(cursor, details[V2_IS_COMPRESSED] ? cursor->codec : 0, packed,
                header.sizes[PAGE_SIZE_FIELD] - (packed.at - repetitions.at), &content)) {
        cursor->in.has_failed = true;
        return;
    }
    const uint8_t *bytes = (const uint8_t *)buffer_text(&content);
    struct thrift in = {bytes, bytes + content.size};
    struct parquet_page *page =
        header.kind == PAGE_DICTIONARY ? &cursor->dictionary : &cursor->page;
    page_free(page);
    page->count = (size_t)details[VALUE_COUNT];
    if (header.kind == PAGE_DICTIONARY) {
        take_values(cursor, page, &in, PARQUET_PLAIN);
    } else {
        take_levels(page, &in, is_v2 ? &repetitions : NULL, cursor->column->most_repetition,
                    &page->repetitions);
        take_levels(page, &in, is_v2 ? &definitions : NULL, cursor->column->most_definition,
                    &page->definitions);
        take_values(cursor, page, &in, details[is_v2 ? V2_ENCODING : DATA_ENCODING]);
    }
    cursor->in.has_failed |= in.has_failed;
}

static bool find_value(const struct parquet_cursor *cursor, struct parquet_entry *out)
{
    const struct parquet_page *page = &cursor->page;
    bool is_indexed = page->indices.count > 0;
    const struct parquet_values *values = is_indexed ? &cursor->dictionary.values : &page->values;
    size_t index = is_indexed ? page->indices.items[page->next_value] : page->next_value;
    if (index >= values->ends.count) {
        return false;
    }
    size_t start = index > 0 ? values->ends.items[index - 1] + 1 : 0;
    out->bytes = (const uint8_t *)values->bytes.bytes + start;
    out->size = values->ends.items[index] - start;
    return true;
}

struct parquet_cursor parquet_cursor_at(struct budget *budget, const struct parquet_column *column,
                                        const struct parquet_chunk *chunk, struct thrift file)
{
    thrift_take(&file, (uint64_t)chunk->start);
    file.end = file.at + MAX(0, MIN(chunk->size, file.end - file.at));
    return (struct parquet_cursor){budget, column, chunk->codec, file};
}

bool parquet_cursor_peek(struct parquet_cursor *cursor, struct parquet_entry *out)
{
    const struct parquet_page *page = &cursor->page;
    while (!cursor->in.has_failed && page->next == page->count && cursor->in.at < cursor->in.end) {
        read_page(cursor);
    }
    if (cursor->in.has_failed || page->next == page->count) {
        return false;
    }
    *out = (struct parquet_entry){
        page->repetitions.count > 0 && page->repetitions.items[page->next] > 0,
        page->definitions.count > 0 ? (int)page->definitions.items[page->next] : 0};
    cursor->in.has_failed =
        out->definition == cursor->column->most_definition && !find_value(cursor, out);
    return !cursor->in.has_failed;
}

void parquet_cursor_step(struct parquet_cursor *cursor, const struct parquet_entry *entry)
{
    cursor->page.next++;
    cursor->page.next_value += entry->bytes != NULL;
}

void parquet_cursor_free(struct parquet_cursor *cursor)
{
    page_free(&cursor->dictionary);
    page_free(&cursor->page);
}
