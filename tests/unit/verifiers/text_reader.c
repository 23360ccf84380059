#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static const struct {
    const char *bytes;
    size_t size;
    enum text_encoding encoding;
    const char *text;
} encodings[] = {
    {BYTES("plain\n"), ENCODING_BYTES, "plain\n"},
    {BYTES("\xef\xbb\xbfK\xc3\xb6ln"), ENCODING_BYTES, "K\xc3\xb6ln"},
    {BYTES("\xff\xfeK\0\xf6\0"), ENCODING_UTF16LE, "K\xc3\xb6"},
    {BYTES("\0K\0\xf6\0l\0n"), ENCODING_UTF16BE, "K\xc3\xb6ln"},
    {BYTES("\xff\xfe\x3d\xd8\x00\xde"), ENCODING_UTF16LE, "\xf0\x9f\x98\x80"},
    {BYTES("\xff\xfe\0\0K\0\0\0"), ENCODING_UTF32LE, "K"},
    {BYTES("\xff\xfe\x3d\xd8K\0\x3d\xd8!"), ENCODING_UTF16LE, "\xef\xbf\xbdK\xef\xbf\xbd"},
    {BYTES("\0\0\xfe\xff\0\x11\0\0\0\0\xd8\0\0\0\0K"), ENCODING_UTF32BE,
     "\xef\xbf\xbd\xef\xbf\xbdK"},
};

TEST_ROWS(text_is_read_as_utf8, COUNT_OF(encodings))
{
    AUTO_SAMPLE made;
    test_sample_make(&made, "a.txt", encodings[_i].bytes, encodings[_i].size);
    ck_assert_int_eq(made.sample.encoding, encodings[_i].encoding);

    AUTO_TEXT_READER reader = sample_text(&made.sample);
    ck_assert(text_reader_next(&reader));
    ck_assert_str_eq(reader.chunk.bytes, encodings[_i].text);
    ck_assert(!text_reader_next(&reader));
}

TEST_ROWS(a_character_is_never_split_between_chunks, 4)
{
    AUTO_BUFFER text = {0};
    buffer_add(&text, "abc", (size_t)_i);
    while (text.size < 200000) {
        buffer_add_text(&text, "\xf0\x9f\x98\x80");
    }
    AUTO_SAMPLE made;
    test_sample_make(&made, "a.txt", text.bytes, text.size);

    size_t total = 0;
    AUTO_TEXT_READER reader = sample_text(&made.sample);
    while (text_reader_next(&reader)) {
        ck_assert_int_eq(reader.chunk.bytes[reader.chunk.size - 1], '\x80');
        total += reader.chunk.size;
    }
    ck_assert_uint_eq(total, text.size);
}

TEST_ROWS(a_surrogate_pair_is_never_split_between_chunks, 2)
{
    AUTO_BUFFER wide = {0};
    AUTO_BUFFER wanted = {0};
    buffer_add(&wide, "\xff\xfeK\0", 2 + 2 * (size_t)_i);
    buffer_add(&wanted, "K", (size_t)_i);
    while (wide.size < 200000) {
        buffer_add(&wide, BYTES("\x3d\xd8\x00\xde"));
        buffer_add_text(&wanted, "\xf0\x9f\x98\x80");
    }
    AUTO_BUFFER text = {0};
    AUTO_TEXT_READER reader = {source_in_memory(wide.bytes, wide.size), ENCODING_UTF16LE};
    while (text_reader_next(&reader)) {
        buffer_add(&text, reader.chunk.bytes, reader.chunk.size);
    }
    ck_assert_uint_eq(text.size, wanted.size);
    ck_assert_mem_eq(text.bytes, wanted.bytes, wanted.size);
}
