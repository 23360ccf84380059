#include "base/text/redactor.h"

#include "base/text/encode.h"
#include "tests/unit/harness.h"

#include <string.h>

#define VALUE "a b/c?~%41\"\xc3\xa9>>>"

static const struct redactor *make_redactor(struct pool *pool)
{
    struct pairs secrets = {0};
    pairs_set(pool, &secrets, "ODD", VALUE);
    pairs_set(pool, &secrets, "SHORT", "hunter");
    pairs_set(pool, &secrets, "LONG", "hunter2000");
    pairs_set(pool, &secrets, "INNER", "ter2");
    pairs_set(pool, &secrets, "NEXT", "000-zz");
    return redactor_new(pool, &secrets);
}

#define BYTES(literal) literal, sizeof(literal) - 1

static const struct {
    const char *bytes;
    size_t size;
    const char *redacted;
} spellings[] = {
    {BYTES("nothing to hunt for"), "nothing to hunt for"},
    {BYTES("<" VALUE ">"), "<[redacted:ODD]>"},
    {BYTES("a+b%2Fc%3f~%2541%22%C3%a9%3E>>"), "[redacted:ODD]"},
    {BYTES("a%20b/c?~%41%22\xc3\xa9>>>"), "[redacted:ODD]"},
    {BYTES("a b\\/c?~%41\\\"\\u00e9\\u003E>>"), "[redacted:ODD]"},
    {BYTES("68756e746572 68756E74\n6572"), "[redacted:SHORT] [redacted:SHORT]"},
    {BYTES("YSBiL2M/fiU0MSLDqT4+Pg==."), "[redacted:ODD]."},
    {BYTES("YSBiL2M_fiU0MSLDqT4-Pg."), "[redacted:ODD]."},
    {BYTES("YSBiL2M%2FfiU0MSLDqT4%2BPg%3D%3D"), "[redacted:ODD]"},
    {BYTES("h\0u\0n\0t\0e\0r\0"), "[redacted:SHORT]"},
    {BYTES("\0h\0u\0n\0t\0e\0r"), "[redacted:SHORT]"},
    {BYTES("\0h\0u\0n\0t\0e\0r\0"), "[redacted:SHORT]"},
    {BYTES("hunhunterhunter"), "hun[redacted:SHORT][redacted:SHORT]"},
    {BYTES("hunter2000!"), "[redacted:LONG]!"},
    {BYTES("hunter20"), "[redacted:SHORT][redacted:INNER]0"},
    {BYTES("hunter2000-zz"), "[redacted:LONG][redacted:NEXT]"},
};

TEST_ROWS(each_spelling_is_redacted_however_it_is_split, COUNT_OF(spellings))
{
    AUTO_POOL pool = {0};
    const struct redactor *redactor = make_redactor(&pool);
    size_t size = spellings[_i].size;
    for (size_t step = 1; step <= size; step++) {
        AUTO_BUFFER out = {0};
        struct redaction redaction = {.redactor = redactor};
        for (size_t at = 0; at < size; at += step) {
            redaction_feed(&redaction, spellings[_i].bytes + at, MIN(step, size - at), &out);
        }
        redaction_finish(&redaction, &out);
        ck_assert_str_eq(buffer_text(&out), spellings[_i].redacted);
    }
}

TEST_ROWS(wrapped_base64_is_redacted_at_any_alignment, 60)
{
    AUTO_POOL pool = {0};
    const char *plain = pool_format(&pool, "%*s%s and more", _i, "", VALUE);
    const char *digits = base64_encode(&pool, plain, strlen(plain));
    const char *wrapped = pool_format(&pool, "%.76s\n%s", digits, digits + MIN(strlen(digits), 76));
    ck_assert_ptr_nonnull(
        strstr(redactor_apply(make_redactor(&pool), &pool, wrapped), "[redacted:ODD]"));
}

TEST(only_the_start_of_a_secret_is_held_back)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER out = {0};
    struct redaction redaction = {.redactor = make_redactor(&pool)};
    redaction_feed(&redaction, BYTES("ready!\nthe hun"), &out);
    ck_assert_str_eq(out.bytes, "ready!\nthe ");
    redaction_feed(&redaction, BYTES("gry!\n"), &out);
    ck_assert_str_eq(out.bytes, "ready!\nthe hungry!\n");
    redaction_finish(&redaction, &out);
    ck_assert_int_eq(redaction.count, 0);
}

TEST(occurrences_can_be_counted_without_output)
{
    AUTO_POOL pool = {0};
    struct redaction redaction = {.redactor = make_redactor(&pool)};
    redaction_feed(&redaction, BYTES("ter2, hunter"), NULL);
    redaction_finish(&redaction, NULL);
    ck_assert_int_eq(redaction.count, 2);
    ck_assert_str_eq(redaction.first_name, "INNER");
}

TEST(without_secrets_nothing_changes)
{
    AUTO_POOL pool = {0};
    const struct redactor *redactor = redactor_new(&pool, &(struct pairs){0});
    ck_assert(redactor_is_empty(redactor));
    ck_assert_str_eq(redactor_apply(redactor, &pool, "hunter"), "hunter");
    ck_assert_str_eq(redactor_apply(redactor, &pool, ""), "");
}
