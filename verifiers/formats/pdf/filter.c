#include "verifiers/formats/pdf/filter.h"

#include "base/text/encode.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    ZLIB_HEADER_SIZE = 2,
    PREDICTOR_NONE = 1,
    PREDICTOR_TIFF = 2,
    PREDICTOR_PNG = 10,
    BASE85_GROUP = 5,
};

enum png_filter {
    PNG_NONE,
    PNG_SUB,
    PNG_UP,
    PNG_AVERAGE,
    PNG_PAETH,
};

/* As raw deflate, since viewers do not mind a wrong or missing checksum. */
static bool decode_flate(const struct buffer *in, struct buffer *out)
{
    z_stream stream = {0};
    if (in->size < ZLIB_HEADER_SIZE || inflateInit2(&stream, -MAX_WBITS) != Z_OK) {
        return in->size == 0;
    }
    stream.next_in = (const uint8_t *)in->bytes + ZLIB_HEADER_SIZE;
    stream.avail_in = (uInt)(in->size - ZLIB_HEADER_SIZE);
    int status = Z_OK;
    while (status == Z_OK && out->size < PDF_MAX_STREAM_SIZE) {
        uint8_t chunk[16 * 1024];
        stream.next_out = chunk;
        stream.avail_out = sizeof(chunk);
        status = inflate(&stream, Z_NO_FLUSH);
        buffer_add(out, chunk, sizeof(chunk) - stream.avail_out);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

static bool decode_hex(const struct buffer *in, struct buffer *out)
{
    bool is_high = true;
    for (size_t i = 0; i < in->size && in->bytes[i] != '>'; i++) {
        int digit = hex_digit_value(in->bytes[i]);
        if (digit < 0) {
            continue;
        }
        if (is_high) {
            buffer_add_char(out, (char)(digit * 16));
        } else {
            out->bytes[out->size - 1] = (char)(out->bytes[out->size - 1] | digit);
        }
        is_high = !is_high;
    }
    return true;
}

static void add_base85_group(uint32_t value, int digits, struct buffer *out)
{
    for (int missing = BASE85_GROUP - digits; missing > 0; missing--) {
        value = value * 85 + 84;
    }
    for (int i = 0; i < digits - 1; i++) {
        buffer_add_char(out, (char)(value >> (24 - 8 * i)));
    }
}

static bool decode_base85(const struct buffer *in, struct buffer *out)
{
    uint32_t value = 0;
    int digits = 0;
    for (size_t i = 0; i < in->size && in->bytes[i] != '~'; i++) {
        int byte = (uint8_t)in->bytes[i];
        if (byte == 'z' && digits == 0) {
            digits = BASE85_GROUP;
        } else if (byte >= '!' && byte <= 'u') {
            value = value * 85 + (uint32_t)(byte - '!');
            digits++;
        } else if (!pdf_is_space(byte)) {
            return false;
        }
        if (digits == BASE85_GROUP) {
            add_base85_group(value, digits, out);
            value = 0;
            digits = 0;
        }
        if (out->size > PDF_MAX_STREAM_SIZE) {
            return false;
        }
    }
    add_base85_group(value, digits, out);
    return true;
}

static int predict(int filter, int left, int up, int corner)
{
    int to_left = abs(up - corner);
    int to_up = abs(left - corner);
    int to_corner = abs(left + up - 2 * corner);
    switch (filter) {
    case PNG_SUB:
        return left;
    case PNG_UP:
        return up;
    case PNG_AVERAGE:
        return (left + up) / 2;
    case PNG_PAETH:
        return to_left <= MIN(to_up, to_corner) ? left : to_up <= to_corner ? up : corner;
    default:
        return PNG_NONE;
    }
}

/* In place. A PNG row begins with its filter's number; a TIFF row is always like PNG_SUB. */
static void undo_rows(struct buffer *data, bool is_png, size_t row_size, size_t pixel_size)
{
    uint8_t *bytes = (uint8_t *)data->bytes;
    size_t to = 0;
    for (size_t from = 0; from < data->size;) {
        int filter = is_png ? bytes[from++] : PNG_SUB;
        for (size_t column = 0; column < row_size && from < data->size; column++, to++) {
            bool has_left = column >= pixel_size;
            bool has_up = to >= row_size;
            int left = has_left ? bytes[to - pixel_size] : 0;
            int up = has_up ? bytes[to - row_size] : 0;
            int corner = has_left && has_up ? bytes[to - row_size - pixel_size] : 0;
            bytes[to] = (uint8_t)(bytes[from++] + predict(filter, left, up, corner));
        }
    }
    buffer_truncate(data, to);
}

/* -1 for a value that is there, but is no small, positive and direct number. */
static int64_t parameter(const struct pdf_value *parameters, const char *key, int64_t otherwise)
{
    const struct pdf_value *value = pdf_get(parameters, key);
    int64_t number = value->type == PDF_NULL ? otherwise : pdf_number_or(value, -1);
    return number > 0 && number <= MIB ? number : -1;
}

static bool undo_predictor(const struct pdf_value *parameters, struct buffer *data)
{
    int64_t predictor = parameter(parameters, "Predictor", PREDICTOR_NONE);
    int64_t colors = parameter(parameters, "Colors", 1);
    int64_t bits = parameter(parameters, "BitsPerComponent", 8);
    int64_t columns = parameter(parameters, "Columns", 1);
    if (predictor == PREDICTOR_NONE) {
        return true;
    }
    bool is_png = predictor >= PREDICTOR_PNG;
    if (colors < 0 || bits < 0 || columns < 0 ||
        !(is_png || (predictor == PREDICTOR_TIFF && bits == 8))) {
        return false;
    }
    undo_rows(data, is_png, (size_t)(columns * colors * bits + 7) / 8,
              (size_t)(colors * bits + 7) / 8);
    return true;
}

static const struct {
    const char *names;
    bool (*decode)(const struct buffer *in, struct buffer *out);
    bool has_predictor;
} filters[] = {
    {"FlateDecode Fl", decode_flate, true},
    {"ASCIIHexDecode AHx", decode_hex},
    {"ASCII85Decode A85", decode_base85},
};

bool pdf_filter_apply(const struct pdf_value *name, const struct pdf_value *parameters,
                      struct buffer *data)
{
    AUTO_BUFFER encoded = *data;
    *data = (struct buffer){0};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        if (pdf_is_name(name, filters[i].names)) {
            bool is_whole = filters[i].decode(&encoded, data);
            return (!filters[i].has_predictor || undo_predictor(parameters, data)) && is_whole;
        }
    }
    return false;
}
