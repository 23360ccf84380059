#include "verifiers/secret/secret.h"

#include "verifiers/secret/shapes/key_format.h"
#include "verifiers/secret/shapes/key_store.h"
#include "verifiers/secret/sieve.h"
#include "verifiers/secret/wide_text.h"

struct search {
    struct sample *sample;
    const struct secret_witness *witness; /* or NULL */
};

/* Counts back from the chunk's end, since a byte order mark is missing from its start. */
static void trace_characters(struct sieve *sieve, const struct text_reader *reader)
{
    int64_t unit = reader->encoding >= ENCODING_UTF32LE ? 4 : 2;
    int64_t at = sieve->end - reader->source.size + reader->offset / unit * unit;
    int64_t *origins = sieve_add_origins(sieve, reader->chunk.size);
    for (size_t i = reader->chunk.size; i-- > 0;) {
        uint8_t byte = (uint8_t)reader->chunk.bytes[i];
        bool starts_character = (byte & 0xc0) != 0x80;
        at -= !starts_character ? 0 : byte >= 0xf0 ? 4 : unit;
        origins[i] = at;
    }
}

static void trace_bytes(struct sieve *sieve, int64_t offset, size_t size)
{
    int64_t *origins = sieve_add_origins(sieve, size);
    for (size_t i = 0; i < size; i++) {
        origins[i] = offset + (int64_t)i;
    }
}

static void scan_text(struct search search, struct source text, enum text_encoding encoding,
                      int64_t first_line)
{
    struct sieve sieve = {
        .sample = search.sample,
        .line = first_line,
        .witness = search.witness,
        .end = text.start - search.sample->bytes.start + text.size,
    };
    AUTO_TEXT_READER reader = {.source = text, .encoding = encoding};
    while (text_reader_next(&reader)) {
        if (search.witness) {
            trace_characters(&sieve, &reader);
        }
        sieve_feed(&sieve, reader.chunk.bytes, reader.chunk.size);
    }
    sieve_finish(&sieve);
}

/* The two byte orders differ only in which neighbour of the run completes a character. */
static void scan_wide_run(struct search search, struct wide_run run)
{
    const struct sample *sample = search.sample;
    enum text_encoding aligned = run.start % 2 == 0 ? ENCODING_UTF16LE : ENCODING_UTF16BE;
    if (sample->encoding == aligned) {
        return; /* it was read with the rest of the text */
    }
    int64_t size = run.end - run.start + 1;
    scan_text(search, source_part(sample->bytes, run.start, size), ENCODING_UTF16LE, NOT_OBSERVED);
    scan_text(search, source_part(sample->bytes, run.start - 1, size), ENCODING_UTF16BE,
              NOT_OBSERVED);
}

/* The encoding is a guess from the head, so every file is searched for both widths of text. */
static void scan_bytes(struct search search)
{
    struct sample *sample = search.sample;
    struct sieve sieve = {
        .sample = sample,
        .line = sample->encoding == ENCODING_BYTES ? 1 : NOT_OBSERVED,
        .witness = search.witness,
        .end = sample->bytes.size,
    };
    struct source bytes = sample_source(sample);
    struct wide_run run = {0};
    uint8_t chunk[64 * KIB];
    for (int64_t offset = 0; offset < bytes.size; offset += (int64_t)sizeof(chunk)) {
        size_t size = source_read(bytes, offset, chunk, sizeof(chunk));
        if (search.witness) {
            trace_bytes(&sieve, offset, size);
        }
        sieve_feed(&sieve, chunk, size);
        while (wide_run_next(bytes, offset, chunk, size, &run)) {
            scan_wide_run(search, run);
        }
    }
    sieve_finish(&sieve);
}

/* A binary key has nothing to be found by, so it counts only at the start of a file. */
static void check_start(struct search search)
{
    struct sample *sample = search.sample;
    struct secret key = {0};
    int64_t size = 0;
    if (key_parse_der(sample->head, sample->head_size, &key)) {
        size = key.end - key.start;
    } else if (!key_store_parse(sample, &key, &size)) {
        return;
    }
    if (search.witness) {
        search.witness->see(search.witness->context, 0, size, false);
    } else {
        secret_report(sample, &key, NOT_OBSERVED);
    }
}

static void scan(struct search search)
{
    check_start(search);
    if (search.sample->encoding >= ENCODING_UTF16LE) {
        scan_text(search, search.sample->bytes, search.sample->encoding, 1);
    }
    scan_bytes(search);
}

enum account secret_check(struct sample *sample)
{
    scan((struct search){sample});
    return ACCOUNT_READ;
}

void secret_locate(struct sample *sample, const struct secret_witness *witness)
{
    scan((struct search){sample, witness});
}
