#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/content/byte_count.h"

#include <string.h>

static const struct pair extensions[] = {
    {"a/Report.PDF", "pdf"}, {"a.png. .", "png"}, {"a.tar.gz", "gz"},
    {"a.png/b", ""},         {".png", ""},        {"a.pngpngpngpngpngpng", ""},
};

TEST_ROWS(the_extension_is_the_one_that_windows_sees, COUNT_OF(extensions))
{
    AUTO_SAMPLE made;
    test_sample_make(&made, extensions[_i].key, "x", 1);
    ck_assert_str_eq(made.sample.extension, extensions[_i].value);
}

TEST_ROWS(the_last_byte_is_read_whether_or_not_the_head_holds_it, 3)
{
    AUTO_POOL pool = {0};
    size_t size = SAMPLE_HEAD_SIZE - 1 + (size_t)_i;
    char *bytes = pool_array(&pool, size, 1);
    bytes[size - 1] = 'z';
    AUTO_SAMPLE made;
    test_sample_make(&made, "a", bytes, size);

    char end[4] = "";
    struct source part = source_part(sample_source(&made.sample), (int64_t)size - 2, 100);
    ck_assert_uint_eq(source_read(part, 1, end, sizeof(end)), 1);
    ck_assert_str_eq(end, "z");
}

TEST(bytes_are_counted_in_whole_blocks_and_after_them)
{
    uint8_t bytes[3 * 256 + 11];
    for (size_t i = 0; i < sizeof(bytes); i++) {
        bytes[i] = (uint8_t)i;
    }
    ck_assert_uint_eq(bytes_count(bytes, sizeof(bytes), '\n'), 4);
    ck_assert_uint_eq(bytes_count_stray_controls(bytes, sizeof(bytes)), 3 * 24 + 7);
    memset(bytes, '\n', sizeof(bytes));
    ck_assert_uint_eq(bytes_count(bytes, sizeof(bytes), '\n'), sizeof(bytes));
}
