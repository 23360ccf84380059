#include "base/text/encoding.h"

#include "base/text/text.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    LONGEST_CHARACTER = 4,
    MARK_COUNT = 5
};

/* The marks, then the zeros around a first ASCII character. UTF-32LE begins like UTF-16LE. */
static const struct start {
    const char *bytes; /* a dot is any byte */
    size_t size;
    const char *encoding;
} starts[] = {
    {BYTE_ORDER_MARK, 3, "utf-8"},   {"\xff\xfe\0\0", 4, "utf-32le"},
    {"\0\0\xfe\xff", 4, "utf-32be"}, {"\xff\xfe", 2, "utf-16le"},
    {"\xfe\xff", 2, "utf-16be"},     {".\0\0\0", 4, "utf-32le"},
    {"\0\0\0.", 4, "utf-32be"},      {".\0", 2, "utf-16le"},
    {"\0.", 2, "utf-16be"},          {"", 0, "utf-8"},
};

static const struct start *find_start(const char *head, size_t size)
{
    for (const struct start *start = starts;; start++) {
        bool matches = start->size <= size;
        for (size_t i = 0; matches && i < start->size; i++) {
            matches = start->bytes[i] == '.' || start->bytes[i] == head[i];
        }
        if (matches) {
            return start;
        }
    }
}

const char *encoding_of_mark(const void *head, size_t size)
{
    const struct start *start = find_start(head, size);
    return start < starts + MARK_COUNT ? start->encoding : NULL;
}

const char *encoding_of_document(const void *head, size_t size)
{
    return find_start(head, size)->encoding;
}

bool decoder_open(struct decoder *decoder, const char *encoding, const char *replacement)
{
    iconv_t converter = strcasecmp(encoding, "utf-8") == 0 ? NULL : iconv_open("UTF-8", encoding);
    bool ok = (intptr_t)converter != -1;
    *decoder = (struct decoder){replacement, encoding, ok ? converter : NULL};
    return ok;
}

void decoder_close(struct decoder *decoder)
{
    if (decoder->converter) {
        iconv_close(decoder->converter);
    }
    decoder->converter = NULL;
}

/* iconv would be slower here, and would let code points beyond U+10FFFF through. */
static size_t copy_utf8(const struct decoder *decoder, const char *bytes, size_t size, bool is_last,
                        struct buffer *out)
{
    size_t used = decoder->replacement ? size : utf8_span(bytes, size);
    for (size_t back = 1; !is_last && used == size && back < MIN(size, LONGEST_CHARACTER); back++) {
        used -= (uint8_t)bytes[size - back] >= 0xc0 ? back : 0;
    }
    buffer_add(out, bytes, used);
    return used;
}

static size_t convert(iconv_t converter, const char *bytes, size_t size, struct buffer *out)
{
    char *in = (char *)bytes;
    size_t room = 2 * size + 64;
    char *end = buffer_extend(out, room);
    iconv(converter, size > 0 ? &in : NULL, &size, &end, &room);
    buffer_truncate(out, out->size - room);
    return (size_t)(in - bytes);
}

static size_t convert_and_replace(const struct decoder *decoder, const char *bytes, size_t size,
                                  bool is_last, struct buffer *out)
{
    size_t unit_size = text_starts_with(decoder->encoding, "utf-32") ? 4 : 2;
    size_t used = convert(decoder->converter, bytes, size, out);
    while (decoder->replacement && size - used >= (is_last ? 1 : LONGEST_CHARACTER)) {
        buffer_add_text(out, decoder->replacement);
        used += MIN(unit_size, size - used);
        used += convert(decoder->converter, bytes + used, size - used, out);
    }
    return used;
}

size_t decoder_convert(struct decoder *decoder, const char *bytes, size_t size, bool is_last,
                       struct buffer *out)
{
    buffer_truncate(out, 0);
    size_t used = decoder->converter ? convert_and_replace(decoder, bytes, size, is_last, out)
                                     : copy_utf8(decoder, bytes, size, is_last, out);
    if (!decoder->keeps_mark && text_starts_with(buffer_text(out), BYTE_ORDER_MARK)) {
        buffer_drop_front(out, strlen(BYTE_ORDER_MARK));
    }
    decoder->keeps_mark = true;
    return used;
}
