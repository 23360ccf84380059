#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/active/documents.h"

#include <string.h>

/* Apostrophes stand for the quotes of JSON. */
#define OUTPUT(data) "{'cells':[{'cell_type':'code','outputs':[{'data':{" data "}}]}]}"
#define SCRIPT "active.notebook_script"

static void expect(const char *name, const char *text, const char *wanted)
{
    AUTO_BUFFER json = {0};
    for (; *text; text++) {
        buffer_add_char(&json, (char)(*text == '\'' ? '"' : *text));
    }
    AUTO_SAMPLE made;
    test_sample_make(&made, name, json.bytes, json.size);
    notebook_check(&made.sample);
    ck_assert_str_eq(test_sample_rules(&made), wanted);
}

static const struct {
    const char *text;
    const char *rules;
} notebooks[] = {
    {OUTPUT("'text/html':['<scr','ipt>0</script>']"), SCRIPT},
    {OUTPUT("'text\\/html':'\\u003cimg src=x onerror=0>'"), SCRIPT},
    {OUTPUT("'text/html':'<style scoped></style><table></table>','text/plain':'<script>'"), ""},
    {OUTPUT("'image/svg+xml':'<svg onload=0>'"), SCRIPT},
    {OUTPUT("'image/svg+xml':'<svg/>','image/png':'AAAA'"), ""},
    {OUTPUT("'application/javascript':'0'"), SCRIPT},
    {OUTPUT("'application/javascript':[]"), ""},
    {OUTPUT("'application/json':{'text/html':'<script>','a':[NaN,-Infinity,1e999]}"), ""},
    {OUTPUT("'text/markdown':'`a` <script>0</script>'"), SCRIPT},
    {OUTPUT("'text/markdown':'[a](javascript:0)'"), SCRIPT},
    {OUTPUT("'text/markdown':'<div>\\n```\\n<script>0</script>\\n```'"), SCRIPT},
    {OUTPUT("'text/markdown':'`<script>`\\n```html\\n<script>0</script>\\n```'"), ""},
    {"{'worksheets':[{'cells':[{'outputs':[{'html':['<script>']}]}]}]}", SCRIPT},
    {"{'cells':[{'source':['<script>'],'outputs':[{'text':'<script>'}]}]}", ""},
    {"{'cells':[{'outputs':[", "active.unreadable"},
};

TEST_ROWS(notebook_outputs_are_searched, COUNT_OF(notebooks))
{
    expect("a.ipynb", notebooks[_i].text, notebooks[_i].rules);
}

TEST(notebook_is_known_by_content)
{
    expect("a.json", OUTPUT("'text/html':'<script>'"), SCRIPT);
    expect("a.json", "{'html':'<script>'", "");
}

TEST(notebook_output_may_span_chunks)
{
    AUTO_BUFFER text = {0};
    buffer_format(&text, OUTPUT("'text/html':'%300000s<script>'"), ",");
    expect("a.ipynb", text.bytes, SCRIPT);
}
