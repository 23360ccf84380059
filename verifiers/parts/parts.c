#include "verifiers/parts/parts.h"

#include "verifiers/formats/catalog.h"
#include "verifiers/parts/decoders.h"

#include <errno.h>

/* No encoding of anything worth finding is shorter. */
enum {
    SMALLEST_ENCODED = 16
};

/* Brotli has no signature, so the proof is that the stream ends exactly where the file does. */
static bool try_brotli(struct parts *parts)
{
    int64_t end = 0;
    if (decode_brotli(sample_source(parts->file), &end, &parts->sink) != DECODED_WHOLE) {
        part_drop(parts);
        return false;
    }
    part_end(parts, MEMBER_GUESS, "brotli");
    return true;
}

/* The searches know only ASCII. */
static void narrow_wide_text(struct parts *parts)
{
    AUTO_TEXT_READER reader = sample_text(parts->file);
    while (text_reader_next(&reader) && part_write(parts, reader.chunk.bytes, reader.chunk.size)) {
    }
    part_end(parts, MEMBER_PART, "as UTF-8");
}

static void search_range(struct parts *parts, size_t from, size_t to)
{
    const struct known_format *format = parts->file->format;
    base64_search(parts, from, to);
    if (!format || format->reach != REACH_MEDIA) {
        embedded_search(parts, from, to);
    }
}

/* A zip or a tail that lies within the file is searched when it is visited. */
static void search(struct parts *parts)
{
    const struct listing *listing = parts->listing;
    size_t member_count = listing->members.count;
    size_t from = 0;
    for (size_t i = 0; i < member_count; i++) {
        struct member member = listing->members.items[i];
        if (member.packing == PACKING_STORED) {
            size_t start = (size_t)(member.data.start - listing->source.start);
            search_range(parts, from, MAX(from, start));
            from = MAX(from, start + (size_t)member.data.size);
        }
    }
    search_range(parts, from, parts->size);
}

static void decode_unknown_format(struct parts *parts)
{
    enum text_encoding encoding = parts->file->encoding;
    if (parts->file->is_mixture) {
        search(parts);
        return;
    }
    if (mail_decode(parts) || (encoding == ENCODING_BINARY && try_brotli(parts))) {
        return;
    }
    office_text_decode(parts);
    if (encoding >= ENCODING_UTF16LE) {
        narrow_wide_text(parts);
    }
    search(parts);
}

static void decode(struct parts *parts, engine_unpacker *unpack)
{
    static void (*const decoders[])(struct parts *) = {
        [DECODER_ARROW] = arrow_decode,     [DECODER_NUMPY] = numpy_decode,
        [DECODER_OLE] = ole_decode,         [DECODER_PDF] = pdf_decode,
        [DECODER_PARQUET] = parquet_decode, [DECODER_RTF] = rtf_decode,
        [DECODER_PNG] = png_decode,         [DECODER_WOFF] = woff_decode,
    };
    const struct known_format *format = parts->file->format;
    if (!format) {
        decode_unknown_format(parts);
        return;
    }
    if (format->reach == REACH_BYTES_ONLY) {
        parts_report_gap(parts, pool_format(parts->listing->pool, "this is %s", format->name));
    }
    if (format->decoder == DECODER_ENGINE && unpack) {
        unpack(parts);
    }
    if (decoders[format->decoder]) {
        decoders[format->decoder](parts);
    }
    /* A decoder's parts hold all that there is to search, unless it was in trouble. */
    if (format->reach != REACH_DECODED || parts->has_gap) {
        search(parts);
    }
}

void parts_list(struct listing *listing, const char *name, engine_unpacker *unpack)
{
    AUTO_BUFFER head = {0};
    AUTO_MAPPING mapping = {0};
    struct sample file = {
        .bytes = listing->source, .name = name, .is_mixture = listing->is_mixture};
    struct parts parts = {listing, &file, .size = (size_t)file.bytes.size,
                          .sink = listing->blank_sink};
    if (parts.size < SMALLEST_ENCODED || !parts_can_go_on(&parts)) {
        return;
    }
    sample_begin(&file, &head);
    if (file.head_size < parts.size && !source_map(file.bytes, &mapping)) {
        parts.sink.budget->errnum = errno;
        budget_mark_exceeded(parts.sink.budget, RULE_CHECK_INCOMPLETE);
        return;
    }
    parts.bytes = mapping.bytes ? mapping.bytes : file.head;
    parts.mapping = &mapping;
    decode(&parts, unpack);
    buffer_free(&parts.pending);
}
