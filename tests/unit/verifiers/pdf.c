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
