#include "verifiers/archive/decode.h"

#include <brotli/decode.h>
#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    INPUT_SIZE = 64 * 1024,
    OUTPUT_SIZE = 256 * 1024
};

/* A few bytes can ask for a window of gigabytes. No preset of xz or zstd needs more than this. */
enum {
    LARGEST_WINDOW_LOG = 30
};

/* One call of a library: it takes from the input, fills the output, and says how it stands. */
struct step {
    uint8_t *input;
    size_t input_size;
    uint8_t *output;
    size_t taken;
    size_t made;
    size_t given_back; /* at the end: input that it had read ahead */
};

/* DECODED_CUT_SHORT from a step means that there is more to do. */
typedef enum decoded stepper(void *state, struct step *step);

static enum decoded drive(stepper *take_step, void *state, struct source source, int64_t *offset,
                          struct sink *sink)
{
    AUTO_POOL pool = {0};
    uint8_t *input = pool_resize(&pool, NULL, INPUT_SIZE + OUTPUT_SIZE, 1);
    struct step step = {.output = input + INPUT_SIZE};
    enum decoded status = DECODED_CUT_SHORT;
    bool is_moving = true;
    /* Streams can be tiny and many, so reads start small. */
    for (size_t read_size = 512; status == DECODED_CUT_SHORT && is_moving;) {
        if (step.input_size == 0) {
            step.input = input;
            step.input_size = source_read(source, *offset, input, read_size);
            read_size = MIN(read_size * 8, INPUT_SIZE);
        }
        step.taken = step.made = 0;
        status = take_step(state, &step);
        step.input += step.taken;
        step.input_size -= step.taken;
        *offset += (int64_t)step.taken - (int64_t)step.given_back;
        is_moving = step.taken > 0 || step.made > 0;
        status = sink_write(sink, step.output, step.made) ? status : DECODED_STOPPED;
    }
    return status;
}

static enum decoded step_deflate(void *state, struct step *step)
{
    struct inflate_state *inflater = state;
    inflater->next_in = step->input;
    inflater->avail_in = (uint32_t)step->input_size;
    inflater->next_out = step->output;
    inflater->avail_out = OUTPUT_SIZE;
    int status = isal_inflate(inflater);
    /* After some errors, ISA-L's counts have wrapped below zero. */
    step->taken = step->input_size - MIN(inflater->avail_in, step->input_size);
    step->made = OUTPUT_SIZE - MIN(inflater->avail_out, (size_t)OUTPUT_SIZE);
    if (status != ISAL_DECOMP_OK) {
        return DECODED_DAMAGED;
    }
    if (inflater->block_state != ISAL_BLOCK_FINISH) {
        return DECODED_CUT_SHORT;
    }
    step->given_back = (size_t)inflater->read_in_length / 8;
    return DECODED_WHOLE;
}

enum decoded decode_deflate(struct source input, int64_t *offset, struct sink *sink)
{
    AUTO_POOL pool = {0};
    struct inflate_state *inflater = pool_resize(&pool, NULL, 1, sizeof(*inflater));
    isal_inflate_init(inflater);
    return drive(step_deflate, inflater, input, offset, sink);
}

static enum decoded step_zlib(void *state, struct step *step)
{
    z_stream *stream = state;
    stream->next_in = step->input;
    stream->avail_in = (uInt)step->input_size;
    stream->next_out = step->output;
    stream->avail_out = OUTPUT_SIZE;
    int status = inflate(stream, Z_NO_FLUSH);
    step->taken = step->input_size - stream->avail_in;
    step->made = OUTPUT_SIZE - stream->avail_out;
    return status == Z_OK || status == Z_BUF_ERROR ? DECODED_CUT_SHORT
           : status == Z_STREAM_END                ? DECODED_WHOLE
                                                   : DECODED_DAMAGED;
}

/* These streams are mostly small, and zlib starts much sooner than ISA-L does. */
enum decoded decode_zlib_or_gzip(struct source input, int64_t *offset, struct sink *sink)
{
    enum {
        EITHER_HEADER = 32
    };
    z_stream stream = {0};
    must_have(inflateInit2(&stream, MAX_WBITS + EITHER_HEADER) == Z_OK ? &stream : NULL);
    enum decoded status = drive(step_zlib, &stream, input, offset, sink);
    inflateEnd(&stream);
    return status;
}

static enum decoded step_brotli(void *state, struct step *step)
{
    const uint8_t *input = step->input;
    uint8_t *output = step->output;
    BrotliDecoderResult status = BrotliDecoderDecompressStream(
        state, &(size_t){step->input_size}, &input, &(size_t){OUTPUT_SIZE}, &output, NULL);
    step->taken = (size_t)(input - step->input);
    step->made = (size_t)(output - step->output);
    return status == BROTLI_DECODER_RESULT_SUCCESS ? DECODED_WHOLE
           : status == BROTLI_DECODER_RESULT_ERROR ? DECODED_DAMAGED
                                                   : DECODED_CUT_SHORT;
}

enum decoded decode_brotli(struct source input, int64_t *offset, struct sink *sink)
{
    BrotliDecoderState *state = must_have(BrotliDecoderCreateInstance(NULL, NULL, NULL));
    enum decoded status = drive(step_brotli, state, input, offset, sink);
    BrotliDecoderDestroyInstance(state);
    return status == DECODED_WHOLE && *offset < input.size ? DECODED_DAMAGED : status;
}

static enum decoded step_bzip2(void *state, struct step *step)
{
    bz_stream *stream = state;
    stream->next_in = (char *)step->input;
    stream->avail_in = (unsigned)step->input_size;
    stream->next_out = (char *)step->output;
    stream->avail_out = OUTPUT_SIZE;
    int status = BZ2_bzDecompress(stream);
    step->taken = step->input_size - stream->avail_in;
    step->made = OUTPUT_SIZE - stream->avail_out;
    return status == BZ_OK           ? DECODED_CUT_SHORT
           : status == BZ_STREAM_END ? DECODED_WHOLE
                                     : DECODED_DAMAGED;
}

enum decoded decode_bzip2(struct source input, int64_t *offset, struct sink *sink)
{
    bz_stream stream = {0};
    must_have(BZ2_bzDecompressInit(&stream, 0, 0) == BZ_OK ? &stream : NULL);
    enum decoded status = drive(step_bzip2, &stream, input, offset, sink);
    BZ2_bzDecompressEnd(&stream);
    return status;
}

static enum decoded step_lzma(void *state, struct step *step)
{
    lzma_stream *stream = state;
    stream->next_in = step->input;
    stream->avail_in = step->input_size;
    stream->next_out = step->output;
    stream->avail_out = OUTPUT_SIZE;
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    step->taken = step->input_size - stream->avail_in;
    step->made = OUTPUT_SIZE - stream->avail_out;
    switch (status) {
    case LZMA_OK:
    case LZMA_BUF_ERROR:
        return DECODED_CUT_SHORT;
    case LZMA_STREAM_END:
        return DECODED_WHOLE;
    case LZMA_MEM_ERROR:
    case LZMA_MEMLIMIT_ERROR:
    case LZMA_OPTIONS_ERROR:
        return DECODED_UNSUPPORTED;
    default:
        return DECODED_DAMAGED;
    }
}

#define LZMA_MEMORY_LIMIT ((UINT64_C(1) << LARGEST_WINDOW_LOG) + MIB)

enum decoded decode_xz(struct source input, int64_t *offset, struct sink *sink)
{
    CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
    must_have(lzma_stream_decoder(&stream, LZMA_MEMORY_LIMIT, 0) == LZMA_OK ? &stream : NULL);
    return drive(step_lzma, &stream, input, offset, sink);
}

enum decoded decode_lzma_with_header(const uint8_t header[LZMA_HEADER_SIZE], struct source input,
                                     int64_t *offset, struct sink *sink)
{
    CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
    must_have(lzma_alone_decoder(&stream, LZMA_MEMORY_LIMIT) == LZMA_OK ? &stream : NULL);

    uint8_t nothing = 0;
    struct step step = {(uint8_t *)header, LZMA_HEADER_SIZE, &nothing};
    enum decoded status = step_lzma(&stream, &step);
    return status == DECODED_CUT_SHORT ? drive(step_lzma, &stream, input, offset, sink) : status;
}

enum decoded decode_lzma(struct source input, int64_t *offset, struct sink *sink)
{
    uint8_t header[LZMA_HEADER_SIZE];
    if (!source_read_exact(input, *offset, header, sizeof(header))) {
        return DECODED_CUT_SHORT;
    }
    *offset += LZMA_HEADER_SIZE;
    return decode_lzma_with_header(header, input, offset, sink);
}

static enum decoded step_zstd(void *state, struct step *step)
{
    ZSTD_inBuffer input = {step->input, step->input_size};
    ZSTD_outBuffer output = {step->output, OUTPUT_SIZE};
    size_t status = ZSTD_decompressStream(state, &output, &input);
    step->taken = input.pos;
    step->made = output.pos;
    switch (ZSTD_getErrorCode(status)) {
    case ZSTD_error_no_error:
        return status == 0 ? DECODED_WHOLE : DECODED_CUT_SHORT;
    case ZSTD_error_frameParameter_windowTooLarge:
    case ZSTD_error_dictionary_wrong:
    case ZSTD_error_memory_allocation:
        return DECODED_UNSUPPORTED;
    default:
        return DECODED_DAMAGED;
    }
}

enum decoded decode_zstd(struct source input, int64_t *offset, struct sink *sink)
{
    ZSTD_DCtx *context = must_have(ZSTD_createDCtx());
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
    enum decoded status = drive(step_zstd, context, input, offset, sink);
    ZSTD_freeDCtx(context);
    return status;
}

static enum decoded step_lz4(void *state, struct step *step)
{
    step->taken = step->input_size;
    step->made = OUTPUT_SIZE;
    size_t status =
        LZ4F_decompress(state, step->output, &step->made, step->input, &step->taken, NULL);
    return LZ4F_isError(status) ? DECODED_DAMAGED : status == 0 ? DECODED_WHOLE : DECODED_CUT_SHORT;
}

enum decoded decode_lz4(struct source input, int64_t *offset, struct sink *sink)
{
    LZ4F_dctx *context = NULL;
    LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
    enum decoded status = drive(step_lz4, must_have(context), input, offset, sink);
    LZ4F_freeDecompressionContext(context);
    return status;
}

/* Blocks, each behind its size, and no end mark: it ends at whatever is not such a size. */
enum decoded decode_legacy_lz4(struct source input, int64_t *offset, struct sink *sink)
{
    enum {
        BLOCK_SIZE = 8 << 20,
        LARGEST_PACKED = LZ4_COMPRESSBOUND(BLOCK_SIZE)
    };
    AUTO_POOL pool = {0};
    char *output = pool_resize(&pool, NULL, BLOCK_SIZE + LARGEST_PACKED, 1);
    char *packed = output + BLOCK_SIZE;
    uint8_t field[4];
    for (*offset += 4; source_read_exact(input, *offset, field, sizeof(field));) {
        size_t size = little_endian(field, sizeof(field));
        /* Linux's build appends the unpacked size. */
        if (size == 0 || size > LARGEST_PACKED || (*offset + 4 == input.size && sink->size > 0)) {
            break;
        }
        if (!source_read_exact(input, *offset + 4, packed, size)) {
            return DECODED_CUT_SHORT;
        }
        int made = LZ4_decompress_safe(packed, output, (int)size, BLOCK_SIZE);
        if (made < 0 || !sink_write(sink, output, (size_t)made)) {
            return made < 0 ? DECODED_DAMAGED : DECODED_STOPPED;
        }
        *offset += 4 + (int64_t)size;
    }
    return DECODED_WHOLE;
}
