/* The decompressors, behind one shape. Each decodes one stream and says exactly where it ended. */
#pragma once

#include "verifiers/archive/spool.h"

enum decoded {
    DECODED_WHOLE,
    DECODED_DAMAGED,
    DECODED_CUT_SHORT,
    DECODED_UNSUPPORTED,
    DECODED_STOPPED, /* the sink would take no more */
};

/* Decodes from `*offset`, and moves it past what was used. */
typedef enum decoded decoder(struct source input, int64_t *offset, struct sink *sink);

decoder decode_deflate;
decoder decode_zlib_or_gzip; /* with its header and its checksum */
decoder decode_brotli;       /* which must end where the input does */
decoder decode_bzip2;
decoder decode_xz;
decoder decode_lzma;
decoder decode_zstd;
decoder decode_lz4;
decoder decode_legacy_lz4;

enum {
    LZMA_HEADER_SIZE = 13
};

/* LZMA whose header is not in front of it, as in a zip. */
enum decoded decode_lzma_with_header(const uint8_t header[LZMA_HEADER_SIZE], struct source input,
                                     int64_t *offset, struct sink *sink);
