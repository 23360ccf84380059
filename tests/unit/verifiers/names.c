#include "verifiers/tree/names.h"

#include "tests/unit/harness.h"

#define LONG "0123456789012345678901234567890123456789012345678901234567890123456789"

static const struct {
    const char *name;
    const char *other;
    bool agrees;
} spellings[] = {
    {"a/b.txt", "./a\\b.txt", true},
    {"a/b.txt", "a/c.txt", false},
    {"a/", "a", true},
    {"caf\xc3\xa9/men\xc3\xbc.txt", "caf\x82/men\x81.txt", true},
    {"caf\xc3\xa9/men\xc3\xbc.txt", "caf?/men?.txt", true},
    {"caf\xc3\xa9.txt", "cafe\xcc\x81.txt", true},
    {"caf\xc3\xa9.txt", "caf#U00e9.txt", true},
    {"\xe8\xa1\xa8/a", "\x95\\/a", true},
    {"caf\xc3\xa9.txt", "caf\xc3\xbc.txt", false},
    {"caf\xc3\xa9.txt", "caf\x82.exe", false},
    {"\xc3\xa9", "bin/run", false},
    {"\xc3\xa9-notes-\xc3\xa9", "setup.py", false},
};

TEST_ROWS(a_name_may_differ_only_by_encoding, COUNT_OF(spellings))
{
    ck_assert_int_eq(names_agree(spellings[_i].name, spellings[_i].other), spellings[_i].agrees);
}

static const struct {
    const char *name;
    const char *fallback;
    bool is_shortened;
} fallbacks[] = {
    {LONG "/" LONG "/a.txt", LONG "/0123", true},
    {LONG "/" LONG "/a.txt", "a.txt", true},
    {LONG "/" LONG "/a.txt", "././@LongSymLink", true},
    {LONG "/" LONG "/..a", LONG "/" LONG "/..", true},
    {LONG "/" LONG "/a.txt", "b.txt", false},
    {LONG "/" LONG "/a.txt", "../a.txt", false},
    {"short/a.txt", "a.txt", false},
};

TEST_ROWS(only_a_long_name_has_a_fallback, COUNT_OF(fallbacks))
{
    ck_assert_int_eq(name_shortens_to(fallbacks[_i].name, fallbacks[_i].fallback),
                     fallbacks[_i].is_shortened);
}
