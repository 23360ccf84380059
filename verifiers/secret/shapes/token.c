#include "verifiers/secret/shapes/token.h"

#include "verifiers/secret/shapes/filler.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <pthread.h>
#include <string.h>
#include <zlib.h>

enum {
    LONGEST_REMAINDER = 2048
};

/* Not the middle of a word, or of base64. A URL escape or a terminal colour is no word. */
#define START "(?:(?<![[:alnum:]])|(?<=%[[:xdigit:]]{2}|\\[\\dm|[[;]\\d\\dm|\\[m))"
#define ALNUM(count) "([[:alnum:]]{" count "}+)(?![[:alnum:]])"
#define BASE64URL(count) "([\\w-]{" count "}+)(?![\\w-])"
/* A presigned URL shows its key's id by design. */
#define AWS_START START "(?<!Amz-Credential=)"
#define AWS_SECRET "[\"' \\t]{0,32}+[:=>]{1,2}+[\"' \\t]{0,32}+\\K([[:alnum:]/+]{40})(?![\\w/+=])"
#define GITHUB START "gh[pousr]_" ALNUM("36,251")
#define GITLAB START "gl(?:pat|dt|rt|ptt|cbt|ft|imt|agent|oas|soat)-" BASE64URL("20,300")
#define STRIPE START "[sr]k_live_" ALNUM("24,247")

/* The match is the token, and the one group its random part. Bounded repeats keep time linear. */
static const struct shape {
    const char *prefix;
    const char *kind;
    const char *pattern;
} shapes[] = {
    {"ghp_", "a GitHub token", GITHUB},
    {"gho_", "a GitHub token", GITHUB},
    {"ghu_", "a GitHub token", GITHUB},
    {"ghs_", "a GitHub token", GITHUB},
    {"ghr_", "a GitHub token", GITHUB},
    {"github_pat_", "a GitHub token", "github_pat_(\\w{82})"},
    {"glpat-", "a GitLab token", GITLAB},
    {"gldt-", "a GitLab token", GITLAB},
    {"glrt-", "a GitLab token", GITLAB},
    {"glptt-", "a GitLab token", GITLAB},
    {"glcbt-", "a GitLab token", GITLAB},
    {"glft-", "a GitLab token", GITLAB},
    {"glimt-", "a GitLab token", GITLAB},
    {"glagent-", "a GitLab token", GITLAB},
    {"gloas-", "a GitLab token", GITLAB},
    {"glsoat-", "a GitLab token", GITLAB},
    /* The look-aheads turn away peptides, and words. */
    {"AKIA", "an AWS access key",
     AWS_START "AKIA(?![AC-IK-NP-TVWY]{16})([A-Z0-9]{16})(?![[:alnum:]+])"},
    {"ASIA", "an AWS access key", AWS_START "ASIA(?![A-Z]{16})([A-Z2-7]{16})(?![[:alnum:]+])"},
    {"secret_access_key", "an AWS secret key", "secret_access_key" AWS_SECRET},
    {"SECRET_ACCESS_KEY", "an AWS secret key", "SECRET_ACCESS_KEY" AWS_SECRET},
    {"SecretAccessKey", "an AWS secret key", "SecretAccessKey" AWS_SECRET},
    {"secretAccessKey", "an AWS secret key", "secretAccessKey" AWS_SECRET},
    {"AIza", "a Google API key", START "(?<![+])AIza([\\w-]{35})(?![\\w+-]|/[[:alnum:]+/]{20})"},
    {"GOCSPX-", "a Google client secret", "GOCSPX-" BASE64URL("28")},
    {"ya29.", "a Google access token", START "ya29\\.(?:c\\.)?([\\w-]{64,256})"},
    {"xox", "a Slack token", "xox[abeprs]-(?:\\d{1,14}+-){1,4}([[:alnum:]]{24,256})"},
    {"xapp-", "a Slack token", "xapp-\\d-[A-Z0-9]{9,13}-\\d{10,14}-" ALNUM("32,128")},
    {"hooks.slack.com/", "a Slack webhook",
     "hooks\\.slack\\.com/services/T[A-Z0-9]{8,12}/B[A-Z0-9]{8,12}/" ALNUM("24")},
    {"sk_live_", "a Stripe live key", STRIPE},
    {"rk_live_", "a Stripe live key", STRIPE},
    {"npm_", "an npm token", START "npm_" ALNUM("36")},
    /* A macaroon: the name of the index, then an identifier that is random. */
    {"pypi-AgE", "a PyPI token",
     "pypi-AgE(?:IcHlwaS5vcmc|NdGVzdC5weXBpLm9yZw)([\\w-]{50})[\\w-]{0,1000}"},
    {"sk-ant-", "an Anthropic API key", "sk-ant-[a-z]{3,5}\\d\\d-([\\w-]{80,256})"},
    {"sk-", "an OpenAI API key", "sk-([[:alnum:]]{20}T3BlbkFJ[[:alnum:]]{20})"},
    /* Without the marker in its middle, only its length tells it from a piece of base64. */
    {"sk-", "an OpenAI API key", START "(?<![_-])sk-([[:alnum:]]{48})(?![\\w-])"},
    {"sk-", "an OpenAI API key", START "sk-(?:proj|svcacct|admin|None)-" BASE64URL("48,256")},
    /* As store/ledger/tokens.c issues them. */
    {"holdgate_", "a Holdgate token", START "holdgate_([0-9a-f]{48})(?![[:alnum:]])"},
};

static pcre2_code *compiled[COUNT_OF(shapes)];

static void compile_shapes(void)
{
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        int error = 0;
        PCRE2_SIZE error_at = 0;
        compiled[i] = must_have(pcre2_compile((PCRE2_SPTR)shapes[i].pattern, PCRE2_ZERO_TERMINATED,
                                              PCRE2_ANCHORED | PCRE2_NO_START_OPTIMIZE, &error,
                                              &error_at, NULL));
    }
}

const char *token_prefix(size_t index)
{
    return index < COUNT_OF(shapes) ? shapes[index].prefix : NULL;
}

/*
 * GitHub and npm end a token with the CRC-32 of its random part, in base 62. That vouches for one
 * without boundaries, as in a program whose strings are packed end to end.
 */
static size_t checksummed_size(const char *text, size_t size)
{
    enum {
        PREFIX = 4,
        RANDOM = 30,
        TOTAL = 40
    };
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    if (size < TOTAL || text[PREFIX - 1] != '_') {
        return 0;
    }
    uLong checksum = crc32(0, (const Bytef *)text + PREFIX, RANDOM);
    for (size_t i = TOTAL - 1; i >= PREFIX + RANDOM; i--, checksum /= 62) {
        if (text[i] != digits[checksum % 62]) {
            return 0;
        }
    }
    return filler_is(text + PREFIX, RANDOM) ? 0 : TOTAL;
}

/* A token can be longer than the part of it that its pattern looks at. */
static const char *end_of_word(const char *at, const char *end)
{
    const char *stop = at + MIN(end - at, LONGEST_REMAINDER);
    while (at < stop && (isalnum((uint8_t)*at) || *at == '_' || *at == '-')) {
        at++;
    }
    return at;
}

static bool match_shape(size_t index, const char *text, size_t at, size_t end, struct secret *out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_shapes);

    size_t size = checksummed_size(text + at, end - at);
    if (size > 0) {
        out->digest = digest_of(text + at, size);
        out->start = text + at;
        out->end = text + at + size;
        return true;
    }
    pcre2_match_data *match = must_have(pcre2_match_data_create(2, NULL));
    const PCRE2_SIZE *edges = pcre2_get_ovector_pointer(match);
    bool is_token = pcre2_match(compiled[index], (PCRE2_SPTR)text, end, at, 0, match, NULL) > 0 &&
                    !filler_is(text + edges[2], edges[3] - edges[2]);
    if (is_token) {
        out->digest = digest_of(text + edges[0], edges[1] - edges[0]);
        out->start = text + edges[0];
        out->end = end_of_word(text + edges[1], text + end);
    }
    pcre2_match_data_free(match);
    return is_token;
}

bool token_parse(const char *text, size_t at, size_t end, struct secret *out)
{
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const char *prefix = shapes[i].prefix;
        if (memcmp(text + at, prefix, 2) == 0 && end - at > strlen(prefix) &&
            memcmp(text + at, prefix, strlen(prefix)) == 0 && match_shape(i, text, at, end, out)) {
            out->rule = RULE_SECRET_TOKEN;
            out->kind = shapes[i].kind;
            return true;
        }
    }
    return false;
}
