#include "base/text/text.h"
#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/secret/secret.h"
#include "verifiers/secret/shapes/token_shapes.h"

#include <ctype.h>
#include <string.h>
#include <zlib.h>

static const char base62[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/* Replaces {N} by N made-up letters and digits, {NU} by as many of base32, and {NX} of hex. */
static char *make_up(struct pool *pool, const char *pattern)
{
    AUTO_BUFFER text = {0};
    uint32_t state = 7;
    for (const char *at = pattern; *at; at++) {
        if (*at != '{' || !isdigit((uint8_t)at[1])) {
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
    {"hooks.slack.com/services/T{8U}/B{8U}/{24}", "Slack"},
    {"sk_live_{24}", "Stripe"},
    {"_authToken=npm_{36}", "npm"},
    {"pypi-AgEIcHlwaS5vcmc{120}", "PyPI"},
    {"sk-{20}T3BlbkFJ{20}", "OpenAI"},
    {"OPENAI_API_KEY=sk-{48}", "OpenAI"},
    {"sk-proj-{100}", "OpenAI"},
    {"sk-ant-api03-{93}AA", "Anthropic"},
    {"Authorization: Bearer holdgate_{48X}", "Holdgate"},
    {"Cookie: holdgate_8470=holdgate_{48X};", "Holdgate"},
    {"GR1348941{20}", "GitLab"},
    {"_gitlab_session={32X}", "GitLab session"},
    {"ATATT3xFfGF0{171}={8X}", "Atlassian"},
    {"bkua_{40X}", "Buildkite"},
    {"CCIPAT_{22}_{40X}", "CircleCI"},
    {"pat.{22}.{24X}.{20}", "Harness"},
    {"API-{26U}", "Octopus"},
    {"squ_{40X}", "SonarQube"},
    {"sgp_{16X}_{40X}", "Sourcegraph"},
    {"AKCp{69}", "Artifactory key"},
    {"cmVmdGtuOjAxOj{50}", "Artifactory token"},
    {"CLOJARS_{60X}", "Clojars"},
    {"dckr_pat_{27}", "Docker Hub"},
    {"//registry.npmjs.org/:_authToken={8X}-{4X}-{4X}-{4X}-{12X}", "npm"},
    {"npmAuthToken: \"{40}\"", "npm"},
    {"_authToken={40}==", "npm"},
    {"//npm.pkg.github.com/:_authToken=ghp_{36}", "GitHub"},
    {"rubygems_{48X}", "RubyGems"},
    {"ASIA{16U}", "AWS access"},
    {"ABSKQmVkcm9ja0FQSUtleS{109}=", "Bedrock"},
    {"LTAI{20}", "Alibaba"},
    {"AccountName=a;AccountKey={40}+{45}==;", "Azure storage"},
    {"SharedAccessKey={43}=", "Azure shared"},
    {"key: {52}JQQJ99{26}", "Azure service"},
    {"secret={3}8Q~{34}", "Azure client"},
    {"v1.0-{24X}-{146X}", "Cloudflare"},
    {"dapi{32X}-2", "Databricks"},
    {"dop_v1_{64X}", "DigitalOcean"},
    {"fo1_{43}", "Fly.io"},
    {"FlyV1 fm2_lJPECAAAAAAA{300}", "Fly.io"},
    {"GOCSPX-{28}", "Google client"},
    {"ya29.{120}", "Google access"},
    {"HRKU-AA{58}", "Heroku"},
    {"HRKU-{8X}-{4X}-{4X}-{4X}-{12X}", "Heroku"},
    {"nfp_{36}", "Netlify"},
    {"sha256~{43}", "OpenShift"},
    {"pscale_pw_{43}", "PlanetScale"},
    {"tk-us-{48}", "Scalingo"},
    {"sbp_{40X}", "Supabase"},
    {"key=AQVN{36}", "Yandex"},
    {"A3-{6U}-{6U}-{5U}-{5U}-{5U}-{5U}", "1Password secret"},
    {"ops_eyJ{600}", "1Password token"},
    {"AGE-SECRET-KEY-1{58U}", "age"},
    {"dnkey-{26U}-{52U}", "Defined"},
    {"dp.st.prd.{43}", "Doppler"},
    {"ico-{32}", "Infracost"},
    {"pul-{40X}", "Pulumi"},
    {"tskey-auth-{12}-{32}", "Tailscale"},
    {"{14}.atlasv1.{67}", "Terraform"},
    {"hvs.{24}", "Vault"},
    {"hvs.CAESI{90}", "Vault"},
    {"hvb.AAAAAQ{140}", "Vault"},
    {"VAULT_TOKEN=s.{24}", "Vault"},
    {"gsk_{52}", "Groq"},
    {"https://user:hf_{34}@host", "Hugging Face"},
    {"lsv2_pt_{32X}_{10X}", "LangSmith"},
    {"sk-or-v1-{64X}", "OpenRouter"},
    {"pplx-{48}", "Perplexity"},
    {"pnu_{36}", "Prefect"},
    {"r8_{37}", "Replicate"},
    {"xai-{80}", "xAI"},
    {"dt0c01.{24U}.{64U}", "Dynatrace"},
    {"eyJrIjoi{43}iLCJuIjoi{20}", "Grafana"},
    {"glc_{120}=", "Grafana"},
    {"glsa_{32}_{8X}", "Grafana"},
    {"NRAK-{27U}", "New Relic"},
    {"NRII-{32}", "New Relic"},
    {"sntrys_eyJ{130}=_{43}", "Sentry"},
    {"sntryu_{64X}", "Sentry"},
    {"xkeysib-{64X}-{16}", "Brevo"},
    {"discord.com/api/webhooks/271828182845904523/{68}", "Discord"},
    {"EAAM{180}", "Facebook"},
    {"{32X}-us14", "Mailchimp"},
    {"MAILGUN_API_KEY=key-{32X}", "Mailgun"},
    {"SG.{22}.{43}", "SendGrid"},
    {"xapp-1-A{10U}-2718281828459-{64X}", "Slack"},
    {"hooks.slack.com/triggers/T{9U}/2718281828459/{32X}", "Slack"},
    {"/IncomingWebhook/{32X}/{8X}-{4X}-{4X}-{4X}-{12X}", "Teams"},
    {"duffel_live_{43}", "Duffel"},
    {"EZAK{54}", "EasyPost"},
    {"FLWSECK-{32X}-X", "Flutterwave"},
    {"access-production-{8X}-{4X}-{4X}-{4X}-{12X}", "Plaid"},
    {"shippo_live_{40X}", "Shippo"},
    {"shpat_{32X}", "Shopify"},
    {"sq0atp-{22}", "Square"},
    {"p8e-{32}", "Adobe"},
    {"fio-u-{64}", "Frame.io"},
    {"s-s4t2ud-{64X}", "Intra"},
    {"lin_api_{40}", "Linear"},
    {"{6}_{29}_mmk", "MaxMind"},
    {"ntn_27182818284{35}", "Notion"},
    {"PMAK-{24X}-{34X}", "Postman"},
    {"rdme_{70}", "ReadMe"},
    {"sm_pat_{16}", "SettleMint"},
    {"tfp_{44}_{14}", "Typeform"},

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
    {"hf_{0}downloadEveryShardAndModelFromDisk(", NULL},
    {"hvs.{0}readTheNextBlockFromDisk()", NULL},
    {"{40}-hf_{34}-{40}", NULL},
    {"{40}/AKCp{69}+{40}", NULL},
    {"AccountKey=Eby8vdM02xNO{74}==", NULL},
    {"//host/:_authToken=$NPM_CREDENTIAL_FOR_THE_REGISTRY_2", NULL},
    {"//host/:_authToken=00000000-0000-0000-0000-000000000000", NULL},
    {"this._authToken={40}", NULL},
    {"https://{32X}-us1.host/", NULL},
    {"view?r=eyJrIjoi{120}", NULL},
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

TEST(every_shape_has_a_sample)
{
    for (const struct token_shape *shape = token_shapes; shape->kind; shape++) {
        AUTO_POOL pool = {0};
        bool has_sample = false;
        for (char *marks = pool_text(&pool, shape->marks); marks;) {
            const char *mark = strsep(&marks, " ");
            for (size_t i = 0; texts[i].kind; i++) {
                has_sample |= strstr(shape->kind, texts[i].kind) && strstr(texts[i].pattern, mark);
            }
        }
        ck_assert_msg(has_sample, "%s: %s", shape->kind, shape->marks);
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

/* Each @ is a Google API key. */
static const struct {
    const char *text;
    enum verdict verdict;
} google_keys[] = {
    {"c = {\n  apiKey: '@',\n  authDomain: 'shop.test',\n}", VERDICT_NOTE},
    {"i({projectId:\"shop\",appId:\"1:27:web:e1\",apiKey:\"@\"})", VERDICT_NOTE},
    {"\"{\\\"apiKey\\\":\\\"@\\\",\\\"messagingSenderId\\\":\\\"27\\\"}\"", VERDICT_NOTE},
    {"\"api_key\": [\n {\n \"current_key\": \"@\"\n }\n]", VERDICT_NOTE},
    {"<key>API_KEY</key>\n\t<string>@</string>\n\t<key>GCM_SENDER_ID</key>", VERDICT_NOTE},
    {"NEXT_PUBLIC_FIREBASE_API_KEY=@", VERDICT_NOTE},
    {"apiKey: env.VITE_FIREBASE_API_KEY || '@',", VERDICT_NOTE},
    {"APP_API_KEY=@\nAPP_AUTH_DOMAIN=shop.test", VERDICT_NOTE},

    {"new Translate({projectId: 'shop', apiKey: '@'})", VERDICT_FAIL},
    {"i({authDomain:'shop.test'});new Model({apiKey:'@'})", VERDICT_FAIL},
    {"{apiKey: '@', authDomain: 'shop.test', mapsApiKey: '@'}", VERDICT_FAIL},
    {"firebase:\n  authDomain: shop.test\nmodel:\n  apiKey: @", VERDICT_FAIL},
    {"FIREBASE_API_KEY=@\nFIREBASE_AUTH_DOMAIN=shop.test\nGEMINI_API_KEY=@", VERDICT_FAIL},
    {"FIREBASE_SERVER_KEY=@", VERDICT_FAIL},
};

TEST_ROWS(only_the_key_of_a_firebase_client_is_public, COUNT_OF(google_keys))
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER pattern = {0};
    for (const char *at = google_keys[_i].text; *at; at++) {
        buffer_add_text(&pattern, *at == '@' ? "AIza{35}" : (char[]){*at, '\0'});
    }
    const char *text = make_up(&pool, pattern.bytes);
    AUTO_SAMPLE made;
    check(&made, text, strlen(text));
    ck_assert_str_eq(test_sample_rules(&made), "secret.token");
    ck_assert_int_eq(LIST_LAST(&made.sample.findings)->verdict, google_keys[_i].verdict);
}

TEST(secrets_beyond_those_listed_have_no_fingerprint_to_be_waived_by)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER pattern = {0};
    for (int i = 0; i < 30; i++) {
        buffer_add_text(&pattern, "ghp_{36}\n");
    }
    const char *text = make_up(&pool, pattern.bytes);
    AUTO_SAMPLE made;
    check(&made, text, strlen(text));
    ck_assert_uint_eq(made.sample.findings.count, 21);
    ck_assert_ptr_null(LIST_LAST(&made.sample.findings)->subject);
    ck_assert_int_eq(LIST_LAST(&made.sample.findings)->verdict, VERDICT_FAIL);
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
