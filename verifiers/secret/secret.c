#include "verifiers/secret/secret.h"

#include "verifiers/secret/scanner.h"
#include "verifiers/secret/shapes/key_format.h"
#include "verifiers/secret/wide_text.h"

static void scan_text(struct sample *sample, struct source text, enum text_encoding encoding,
                      int64_t first_line)
{
    struct scanner scanner = {.sample = sample, .line = first_line};
    AUTO_TEXT_READER reader = {.source = text, .encoding = encoding};
    while (text_reader_next(&reader)) {
        scanner_feed(&scanner, reader.chunk.bytes, reader.chunk.size);
    }
    scanner_finish(&scanner);
}

/* The two byte orders differ only in which neighbour of the run completes a character. */
static void scan_wide_run(struct sample *sample, struct wide_run run)
{
    enum text_encoding aligned = run.start % 2 == 0 ? ENCODING_UTF16LE : ENCODING_UTF16BE;
    if (sample->encoding == aligned) {
        return; /* it was read with the rest of the text */
    }
    int64_t size = run.end - run.start + 1;
    scan_text(sample, source_part(sample->bytes, run.start, size), ENCODING_UTF16LE, NOT_OBSERVED);
    scan_text(sample, source_part(sample->bytes, run.start - 1, size), ENCODING_UTF16BE,
              NOT_OBSERVED);
}

/* The encoding is a guess from the head, so every file is searched for both widths of text. */
static void scan_bytes(struct sample *sample)
{
    struct scanner scanner = {
        .sample = sample,
        .line = sample->encoding == ENCODING_BYTES ? 1 : NOT_OBSERVED,
    };
    struct wide_run run = {0};
    uint8_t chunk[64 * KIB];
    for (int64_t offset = 0; offset < sample->bytes.size; offset += (int64_t)sizeof(chunk)) {
        size_t size = source_read(sample->bytes, offset, chunk, sizeof(chunk));
        scanner_feed(&scanner, chunk, size);
        while (wide_run_next(sample->bytes, offset, chunk, size, &run)) {
            scan_wide_run(sample, run);
        }
    }
    scanner_finish(&scanner);
}

void secret_check(struct sample *sample)
{
    struct secret key = {0};
    if (key_parse_der(sample->head, sample->head_size, &key)) {
        secret_report(sample, &key, NOT_OBSERVED);
    }
    if (sample->encoding >= ENCODING_UTF16LE) {
        scan_text(sample, sample->bytes, sample->encoding, 1);
    }
    scan_bytes(sample);
}
