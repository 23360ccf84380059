#include "base/text/text.h"
#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/secret/secret.h"

#include <string.h>
#include <zlib.h>

static const char base62[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/* Replaces {N} by N made-up letters and digits, {NU} by as many of base32, and {NX} of hex. */
static char *make_up(struct pool *pool, const char *pattern)
{
    AUTO_BUFFER text = {0};
    uint32_t state = 7;
    for (const char *at = pattern; *at; at++) {
        if (*at != '{') {
            buffer_add_char(&text, *at);
            continue;
        }
        char *end = NULL;
        long count = strtol(at + 1, &end, 10);
        const char *alphabet = *end == 'U'   ? "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567234567"
                               : *end == 'X' ? "0123456789abcdef"
                                             : base62;
        while (count-- > 0) {
            state = state * 1664525 + 1013904223;
            buffer_add_char(&text, alphabet[(state >> 16) % strlen(alphabet)]);
        }
        at = strchr(at, '}');
    }
    return pool_text(pool, buffer_text(&text));
}

static void check(struct test_sample *made, const void *bytes, size_t size)
{
    test_sample_make(made, "file", bytes, size);
    secret_check(&made->sample);
}

static const struct {
    const char *pattern;
    const char *kind;
} texts[] = {
    {"token=ghp_{36}", "GitHub"},
    {"https://ghs_{36}@host", "GitHub"},
    {"token%3Dgho_{36}", "GitHub"},
    {"\x1b[0mghp_{36}", "GitHub"},
    {"\"line\\nghp_{36}\\n\"", "GitHub"},
    {"\"\\u0067hp\\u005F{36}\"", "GitHub"},
    {"github_pat_{22}_{59}", "GitHub"},
    {"glpat-{20}", "GitLab"},
    {"id = AKIA{16U}", "AWS access"},
    {"aws_secret_access_key = {20}\\/{19}", "AWS secret"},
    {"?key=AIza{35}&", "Google"},
    {"xoxb-2718281828-31415926535-{24}", "Slack"},
    {"https:\\/\\/hooks.slack.com\\/services\\/T{8U}\\/B{8U}\\/{24}", "Slack"},
    {"sk_live_{24}", "Stripe"},
    {"_authToken=npm_{36}", "npm"},
    {"pypi-AgEIcHlwaS5vcmc{120}", "PyPI"},
    {"sk-{20}T3BlbkFJ{20}", "OpenAI"},
    {"OPENAI_API_KEY=sk-{48}", "OpenAI"},
    {"sk-proj-{100}", "OpenAI"},
    {"sk-ant-api03-{93}AA", "Anthropic"},
    {"Authorization: Bearer holdgate_{48X}", "Holdgate"},
    {"Cookie: holdgate_8470=holdgate_{48X};", "Holdgate"},

    {"ghp_{20}", NULL},
    {"ghp_{10}xxxxxxxxxxxxxxxxxxxxxxxxxx", NULL},
    {"ghp_{10}abcdefghijklmnopqrstuvwxyz", NULL},
    {"AKIA{9U}EXAMPLE", NULL},
    {"{40}AKIA{16U}{40}", NULL},
    {"?X-Amz-Credential=AKIA{16U}%2F", NULL},
    {"{40}AIza{35}", NULL},
    {"glpat-{0}put-your-own-value-in-here", NULL},
    {"task-{48}", NULL},
    {"{40}-sk-{48}", NULL},
    {"sk-{64}", NULL},
    {"sk_test_{24}", NULL},
    {"task_live_{24}", NULL},
    {"npm_config_user_agent_and_other_long_names", NULL},
    {"holdgate_{47X} ", NULL},
    {"holdgate_{64X}", NULL},
    {"holdgate_{48}", NULL},
    {"holdgate_000000000000000000000000000000000000000000000000", NULL},
    {"holdgate_webhook_failures_total 0", NULL},
    {"", NULL},
};

TEST_ROWS(tokens_are_known_by_their_shape, COUNT_OF(texts))
{
    AUTO_POOL pool = {0};
    const char *text = make_up(&pool, texts[_i].pattern);
    AUTO_SAMPLE made;
    check(&made, text, strlen(text));
    ck_assert_str_eq(test_sample_rules(&made), texts[_i].kind ? "secret.token" : "");
    LIST_EACH(finding, &made.sample.findings) {
        ck_assert_ptr_nonnull(strstr(finding->message, texts[_i].kind));
        ck_assert_int_eq(finding->line, 1);
    }
}

/* The search looks at every other place, a group at a time. */
TEST_ROWS(a_token_is_found_at_every_alignment, 17)
{
    for (size_t i = 0; texts[i].kind; i++) {
        AUTO_POOL pool = {0};
        const char *text = pool_format(&pool, "%*s%s", _i, "", make_up(&pool, texts[i].pattern));
        AUTO_SAMPLE made;
        check(&made, text, strlen(text));
        ck_assert_str_eq(test_sample_rules(&made), "secret.token");
    }
}

TEST_ROWS(only_a_checksum_vouches_for_a_token_without_boundaries, 2)
{
    AUTO_POOL pool = {0};
    char *text = make_up(&pool, "packedghp_{36}strings");
    char *random = strchr(text, '_') + 1;
    uLong checksum = crc32(0, (const Bytef *)random, 30) + (uLong)_i;
    for (size_t i = 35; i >= 30; i--, checksum /= 62) {
        random[i] = base62[checksum % 62];
    }
    AUTO_SAMPLE made;
    check(&made, text, strlen(text));
    ck_assert_str_eq(test_sample_rules(&made), _i == 0 ? "secret.token" : "");
}

static void assert_only_finding(const struct test_sample *made, const char *token, int64_t line)
{
    ck_assert_uint_eq(made->sample.findings.count, 1);
    const struct finding *finding = made->sample.findings.items;
    AUTO_POOL pool = {0};
    ck_assert_str_eq(finding->message,
                     pool_format(&pool, "this holds a GitHub token (fingerprint %.8s)",
                                 digest_of(token, strlen(token)).hex));
    ck_assert_int_eq(finding->line, line);
}

TEST_ROWS(a_token_is_found_across_every_edge, 5)
{
    AUTO_POOL pool = {0};
    const char *token = make_up(&pool, "ghp_{36}");
    for (size_t back = 0; back < 56; back += 5) {
        AUTO_BUFFER text = {0};
        size_t lines = (size_t)(_i + 1) * 64 * KIB - back;
        memset(buffer_extend(&text, lines), '\n', lines);
        buffer_format(&text, "\\u0067%s%*s", token + 1, 300000, "");
        AUTO_SAMPLE made;
        check(&made, text.bytes, text.size);
        assert_only_finding(&made, token, (int64_t)lines + 1);
    }
}

static void add_utf16(struct buffer *out, const char *text, bool is_big_endian)
{
    for (; *text; text++) {
        char unit[2] = {0};
        unit[is_big_endian] = *text;
        buffer_add(out, unit, sizeof(unit));
    }
}

TEST_ROWS(a_token_is_found_in_utf16_text, 2)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER text = {0};
    add_utf16(&text, make_up(&pool, "first\r\nghp_{36}"), _i);
    AUTO_SAMPLE made;
    check(&made, text.bytes, text.size);
    assert_only_finding(&made, make_up(&pool, "ghp_{36}"), 2);
}

TEST_ROWS(a_token_is_found_in_utf16_inside_a_binary, 2)
{
    AUTO_POOL pool = {0};
    const char *token = make_up(&pool, "ghp_{36}");
    for (size_t offset = 64 * KIB - 90; offset < 64 * KIB + 2; offset++) {
        AUTO_BUFFER bytes = {0};
        memset(buffer_extend(&bytes, offset), 0, offset);
        memset(bytes.bytes + offset - 2, 'Q', 2);
        add_utf16(&bytes, token, _i);
        buffer_add_text(&bytes, "narrow");
        AUTO_SAMPLE made;
        check(&made, bytes.bytes, bytes.size);
        assert_only_finding(&made, token, NOT_OBSERVED);
    }
}

TEST(each_declared_secret_is_reported_by_name)
{
    AUTO_POOL pool = {0};
    struct pairs secrets = {0};
    pairs_set(&pool, &secrets, "FIRST", "hunter");
    pairs_set(&pool, &secrets, "ABSENT", "farmer");
    pairs_set(&pool, &secrets, "SECOND", "gatherer");
    AUTO_BUFFER text = {0};
    add_utf16(&text, "gatherer, and in base64 aHVudGVy", false);

    AUTO_SAMPLE made;
    test_sample_make(&made, "a.txt", text.bytes, text.size);
    declared_secret_check(&made.sample, redactor_new(&pool, &secrets));
    ck_assert_str_eq(test_sample_rules(&made), "secret.declared");
    ck_assert_uint_eq(made.sample.findings.count, 2);
    ck_assert(text_ends_with(made.sample.findings.items[0].message, "SECOND"));
    ck_assert(text_ends_with(made.sample.findings.items[1].message, "FIRST"));
}
