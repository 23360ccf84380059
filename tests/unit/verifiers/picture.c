#include "verifiers/type/picture.h"
#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"

#include <string.h>

#define BYTES(literal) literal, sizeof(literal) - 1
#define ZERO "\0\0\0\0"
#define ONE "\1\0\0\0"

/* Each holds its own end marker as data, where a search for that would stop too early. */
static const struct {
    const char *bytes;
    size_t size;
} pictures[] = {
    {BYTES("\x89PNG\r\n\x1a\n\0\0\0\4IDATIEND" ZERO ZERO "IEND" ZERO)},
    {BYTES("\xff\xd8\xff\xe1\0\4\xff\xd9\xff\xda\0\2a\xff\0b\xff\xd0z\xff\xff\xd9")},
    {BYTES("GIF89a\1\0\1\0\x80\0\0;;;;;;!\xfe\1;\0," ZERO "\1\0\1\0\0\2\2;;\0;")},
    {BYTES("RIFF\x0e\0\0\0WEBPVP8L\2\0\0\0xy")},
    {BYTES("BM\xff\xff\0\0" ZERO "\x36\0\0\0\x28\0\0\0" ONE
           "\xff\xff\xff\xff\1\0\x18\0" ZERO ZERO ZERO ZERO ZERO ZERO "rgb\0")},
    {BYTES("BM" ZERO ZERO "\x1a\0\0\0\x0c\0\0\0\1\0\1\0\1\0\x18\0rgb\0")},
};

static int64_t end_of(const void *bytes, size_t size)
{
    AUTO_SAMPLE made;
    test_sample_make(&made, "", bytes, size);
    return picture_end(made.sample.bytes);
}

TEST_ROWS(picture_ends_where_its_structure_does, COUNT_OF(pictures))
{
    AUTO_BUFFER bytes = {0};
    for (int copies = 0; copies < 2; copies++) {
        buffer_add(&bytes, pictures[_i].bytes, pictures[_i].size);
        ck_assert_int_eq(end_of(bytes.bytes, bytes.size), (int64_t)pictures[_i].size);
    }
}

TEST_ROWS(picture_cut_short_has_no_end, COUNT_OF(pictures))
{
    bool may_lack_trailer = pictures[_i].bytes[0] == 'G';
    size_t shortest = pictures[_i].size - may_lack_trailer;
    ck_assert_int_eq(end_of(pictures[_i].bytes, shortest), (int64_t)shortest);
    for (size_t size = 0; size < shortest; size++) {
        ck_assert_int_eq(end_of(pictures[_i].bytes, size), -1);
    }
}

TEST_ROWS(picture_marker_may_straddle_two_reads, 16)
{
    AUTO_BUFFER bytes = {0};
    size_t pixels = 16 * 1024 - 12 + (size_t)_i;
    buffer_add(&bytes, BYTES("\xff\xd8\xff\xda\0\2"));
    memset(buffer_extend(&bytes, pixels), 'x', pixels);
    buffer_add_text(&bytes, "\xff\xd9");
    ck_assert_int_eq(end_of(bytes.bytes, bytes.size), (int64_t)bytes.size);
}

TEST(picture_signature_alone_is_no_picture)
{
    ck_assert_int_eq(end_of(BYTES("BMW sales rose in the third quarter of the year")), -1);
    ck_assert_int_eq(end_of(BYTES("GIF89a is a format;")), -1);
    ck_assert_int_eq(end_of(BYTES("RIFF\x0e\0\0\0WAVEdata\2\0\0\0xy")), -1);
}
