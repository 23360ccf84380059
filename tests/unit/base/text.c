#include "base/text/text.h"
#include "base/os/clock.h"
#include "base/text/glob.h"
#include "base/text/path.h"
#include "base/text/units.h"
#include "tests/unit/harness.h"

static const struct {
    const char *glob;
    const char *name;
    bool matches;
} globs[] = {
    {"*.txt", "a.txt", true},
    {"*.txt", ".hidden.txt", true},
    {"*.txt", "d/a.txt", false},
    {"a.txt", "a.txt.bak", false},
    {"**/*.txt", "a.txt", true},
    {"**/*.txt", "d/e/a.txt", true},
    {"**/a.txt", "da.txt", false},
    {"d/**", "d/e/f", true},
    {"d/**/f", "d/f", true},
    {"*.{txt,p{ng,df}}", "a.pdf", true},
    {"*.{txt,png}", "a.jpg", false},
    {"?.c", "\xc3\xa4.c", true},
    {"?.c", "ab.c", false},
    {"\\*.c", "a.c", false},
    {"[id].js", "[id].js", true},
    {"*.tar.gz!/**/tests/server.key", "x.tar.gz!/a/tests/server.key", true},
    {"*a*a*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", false},
};

TEST_ROWS(a_glob_matches_the_whole_name, COUNT_OF(globs))
{
    AUTO_POOL pool = {0};
    struct error err;
    struct glob glob;
    ck_assert(glob_compile(&pool, globs[_i].glob, &glob, &err));
    ck_assert_int_eq(glob_matches(&glob, globs[_i].name), globs[_i].matches);
}

static const struct {
    bool (*parse)(const char *, int64_t *);
    const char *text;
    int64_t value; /* -1: refused */
} quantities[] = {
    {size_parse, "512", 512},
    {size_parse, "10MB", 10000000},
    {size_parse, "10 MiB", 10 * MIB},
    {size_parse, "1.5g", 3 * GIB / 2},
    {size_parse, "-1", -1},
    {size_parse, "1e3", -1},
    {size_parse, "0x10", -1},
    {size_parse, "10 MiBs", -1},
    {size_parse, "99999999999TiB", -1},
    {size_parse, "", -1},
    {duration_parse, "1h30m", 90 * MINUTE_MS},
    {duration_parse, "7 days", 7 * DAY_MS},
    {duration_parse, "250ms", 250},
    {duration_parse, "30", 30 * SECOND_MS},
    {duration_parse, "1h30", -1},
    {count_parse, "1_000", 1000},
    {count_parse, "", -1},
    {count_parse, "99999999999999999999", -1},
    {time_parse, "1970-01-02", DAY_MS},
    {time_parse, "1970-01-01T00:00:01.500Z", 1500},
    {time_parse, "1970-01-01T01:00:01.25+01:00", 1250},
    {time_parse, "2027-02-30", -1},
};

TEST_ROWS(quantities_take_the_usual_spellings, COUNT_OF(quantities))
{
    int64_t value = -1;
    bool parsed = quantities[_i].parse(quantities[_i].text, &value);
    ck_assert_int_eq(parsed, quantities[_i].value >= 0);
    ck_assert_int_eq(value, quantities[_i].value);
}

TEST(escaped_text_cannot_drive_a_terminal)
{
    AUTO_POOL pool = {0};
    ck_assert_str_eq(text_escape(&pool, "a\x1b[2K\r\xff"), "a\\x1b[2K\\x0d\\xff");
    ck_assert_str_eq(text_escape(&pool, "\xc2\x9b\xe2\x80\x8b\xf3\xa0\x81\xa1"),
                     "\\u{009b}\\u{200b}\\u{e0061}");
    ck_assert_str_eq(text_escape(&pool, "K\xc3\xb6ln"), "K\xc3\xb6ln");
}

TEST(paths_are_normalised_as_text)
{
    AUTO_POOL pool = {0};
    ck_assert_str_eq(path_normalize(&pool, "./a//b/../c/"), "a/c");
    ck_assert_str_eq(path_normalize(&pool, "a/../../b"), "../b");
    ck_assert_str_eq(path_normalize(&pool, "/../a"), "/a");
    ck_assert(path_is_plain("a/..b/.c"));
    ck_assert(!path_is_plain("a/../b") && !path_is_plain("/a") && !path_is_plain(""));
    ck_assert(path_is_within("/a/b", "/a") && !path_is_within("/ab", "/a"));
}
