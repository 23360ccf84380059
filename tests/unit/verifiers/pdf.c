#include "base/text/encode.h"
#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/active/documents.h"

#include <string.h>
#include <zlib.h>

#define OBJECT(number, value) #number " 0 obj\n" value "\nendobj\n"
#define STREAM(number, keys, data) OBJECT(number, "<<" keys ">>stream\n" data "\nendstream")
#define ACTION "active.pdf_action"
#define UNREADABLE "active.unreadable"

static void expect(const void *body, size_t size, const char *wanted)
{
    AUTO_BUFFER file = {0};
    buffer_add_text(&file, "junk\n%PDF-1.7\n");
    buffer_add(&file, body, size);
    AUTO_SAMPLE made;
    test_sample_make(&made, "a", file.bytes, file.size);
    pdf_check(&made.sample);
    ck_assert_str_eq(test_sample_rules(&made), wanted);
}

static const struct {
    const char *body;
    const char *rules;
} documents[] = {
    {OBJECT(1, "<</OpenAction<</S/J#61vaScript/#4aS 2 0 R>>>>"), ACTION},
    {OBJECT(1, "<</OpenAction[3 0 R/Fit]/Font<</JS 2 0 R>>>>"), ""},
    {OBJECT(1, "<</T(a(b)\\)/S/Launch)%/S/Launch\n>>"), ""},
    {OBJECT(1, "<</S 2 0 R>>") OBJECT(2, "/Launch"), ACTION},
    {OBJECT(1, "<</S/Launch>>") "%%EOF\n" OBJECT(1, "<<>>"), ACTION},
    {"1 0 %\nobj<</S/Launch>>", ACTION},
    {"trailer<</Root<</OpenAction<</JS(0)>>>>>>", ACTION},
    {STREAM(1, "", "(\n" OBJECT(2, "<</S/Launch>>")), ACTION},
    {STREAM(1, "", "<</S/JavaScript/JS(0)>>"), ""},
    {OBJECT(1, "<</URI(\\152ava\\\nscript:0)>>"), ACTION},
    {OBJECT(1, "<</URI<feff 0076 0062 0073 0063 0072 0069 0070 0074 003a>>>"), ACTION},
    {OBJECT(1, "<</S/URI/URI(https://example.org/)>>"), ""},
    {OBJECT(1, "<</Subtype/RichMedia>>"), ACTION},
    {OBJECT(1, "<</OpenAction 2 0 R>>") OBJECT(2, "<</Next[2 0 R<</S/SubmitForm>>]>>"), ACTION},
    {OBJECT(1, "<</AA<</O<</S/ImportData>>>>>>"), ACTION},
    {OBJECT(1, "<</A<</S/SubmitForm>>/AA<</U<</S/SubmitForm>>>>>>"), ""},
    {OBJECT(1, "<</XFA 2 0 R>>") STREAM(2, "", "<event><script>0</script></event>"), ACTION},
    {OBJECT(1, "<</XFA[(a)2 0 R]>>") STREAM(2, "", "<scriptModel/>"), ""},
    {STREAM(1, "/N 1/First 4", "2 0 <</JS(0)>>"), ACTION},
    {STREAM(1, "/N 1/First 4", "2 0 <</T(JS)>>"), ""},
    {STREAM(1, "/N 1/First 4/Filter/A85", "1*A7n4?P8h;^a=K5!A~>"), ACTION},
    {STREAM(1, "/N 1/First 4/Filter/Other", "2 0 <<>>"), UNREADABLE},
    {STREAM(1, "/N 2/First 4", "2 0 <<>>"), UNREADABLE},
    {STREAM(1, "/Filter/Other", "picture"), ""},
    {"trailer<</Encrypt<</Filter/Standard/V 2/R 3/O(a)/U(b)>>>>", UNREADABLE},
};

TEST_ROWS(pdf_objects_are_judged, COUNT_OF(documents))
{
    expect(documents[_i].body, strlen(documents[_i].body), documents[_i].rules);
}

/* Each byte is a row of its own, given as its difference from the one above. */
static void expect_of_filter_chain(const char *content, const char *wanted)
{
    AUTO_BUFFER rows = {0};
    for (size_t i = 0; content[i]; i++) {
        buffer_add(&rows, (char[]){2, (char)(content[i] - (i > 0 ? content[i - 1] : 0))}, 2);
    }
    uint8_t packed[128];
    uLongf size = sizeof(packed);
    ck_assert_int_eq(compress(packed, &size, (const uint8_t *)rows.bytes, rows.size), Z_OK);
    char hex[2 * sizeof(packed) + 1];
    hex_encode(packed, size, hex);
    AUTO_BUFFER body = {0};
    buffer_format(&body,
                  STREAM(1, "/N 1/First 4/Length 3 0 R/Filter 4 0 R/DecodeParms[null 5 0 R]", "%s")
                      OBJECT(3, "%lu") OBJECT(4, "[/AHx/Fl]") OBJECT(5, "<</Predictor 12>>"),
                  hex, 2 * size);
    expect(body.bytes, body.size, wanted);
}

TEST(pdf_object_streams_are_read_through_filter_chains)
{
    expect_of_filter_chain("2 0 <</S/Launch>>", ACTION);
    expect_of_filter_chain("2 0 <</S/GoTo>>", "");
}

TEST(pdf_deep_nesting_is_unreadable)
{
    AUTO_BUFFER body = {0};
    buffer_add_text(&body, "1 0 obj");
    memset(buffer_extend(&body, 10000), '[', 10000);
    expect(body.bytes, body.size, UNREADABLE);
}

/* The link javascript:0, as qpdf encrypts it for the empty password: RC4 twice, then AES twice. */
static const struct {
    const char *body;
} encrypted[] = {
    {"1 0 obj<</URI<34da8fbfaa5deac86060eb08>>> endobj trailer<</ID[<fe2efcfbcf7998b66e542420212"
     "6f272>]/Encrypt<</Filter/Standard/Length 40/O<59aebc0b228d02a1dd1afd7be52ad249afdc6fd71ef9"
     "234a49bfa56eb72c801a>/P -4/R 2/U<e762d50be4094a03abeb80aebc06bf8eefd2f08bb346d25fe55fcc155"
     "fca2dea>/V 1>>>>"},
    {"1 0 obj<</URI<95f4d14923576f8153d03562>>> endobj trailer<</ID[<26fa2896983dfb4599f887a6c2f"
     "1c9e2>]/Encrypt<</Filter/Standard/Length 128/O<65fbeeb76e4691b7dc4babe5b911ce87196f39d0cfd"
     "a0f00920838327413a714>/P -4/R 3/U<b716a27a6ebbcba2ed3362aa5df415f30021446990b9e4114071a4d9"
     "104984c1>/V 2>>>>"},
    {"1 0 obj<</URI<2d1915dc8c6c9610f094df5f87574342d97d9afbb73e83aa9d48bccd74d012a0>>> endobj t"
     "railer<</ID[<8b67b69faee7bb19dface73885ff986e>]/Encrypt<</CF<</StdCF<</CFM/AESV2/Length 16"
     ">>>>/EncryptMetadata false/Filter/Standard/Length 128/O<65fbeeb76e4691b7dc4babe5b911ce8719"
     "6f39d0cfda0f00920838327413a714>/OE<>/P -4/R 4/StmF/StdCF/StrF/StdCF/U<675fc49bd199df51ba50"
     "27880a5307f80021446990b9e4114071a4d9104984c1>/UE<>/V 4>>>>"},
    {"1 0 obj<</URI<f5bfe5c0ccb2ce2e2bc0ba9b73bfb621a3da5a81a69c2418651c662be1046998>>> endobj t"
     "railer<</ID[<939344cba5e9a52a5d7fee98e365d7d0>]/Encrypt<</CF<</StdCF<</CFM/AESV3/Length 32"
     ">>>>/Filter/Standard/Length 256/P -4/R 6/StmF/StdCF/StrF/StdCF/U<a68b46b4c5e54f171359b4c26"
     "3604fc011ecdce09de1f64c2d75b0f7434e811fdec3ebf27e95ecc1e10067823ea8dff4>/UE<fcf45678381fbd"
     "d9cc519043272d6430d2b9d65becaab5df161ec3b96bb46b2e>/V 5>>>>"},
};

TEST_ROWS(pdf_without_a_password_is_decrypted, COUNT_OF(encrypted))
{
    AUTO_BUFFER body = {0};
    buffer_add_text(&body, encrypted[_i].body);
    expect(body.bytes, body.size, ACTION);
    body.bytes[strcspn(body.bytes, "U")] = 'X'; /* no longer a link */
    expect(body.bytes, body.size, "");
}
