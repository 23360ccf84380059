#include "base/text/text.h"
#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/active/plain_text.h"

#include <string.h>

#define HIDDEN "active.hidden_text"
#define BIDI "active.bidi"
#define HEBREW "{5e9}{5dc}{5d5}{5dd}"

/* {hex} stands for a code point, and text between tildes is written in tag characters. */
static void check(struct test_sample *made, const char *name, const char *pattern)
{
    AUTO_BUFFER text = {0};
    bool is_tag = false;
    for (const char *at = pattern; *at; at++) {
        if (*at == '~') {
            is_tag = !is_tag;
        } else if (*at == '{') {
            utf8_append(&text, (uint32_t)strtoul(at + 1, NULL, 16));
            at = strchr(at, '}');
        } else {
            utf8_append(&text, (is_tag ? 0xe0000U : 0) + (uint8_t)*at);
        }
    }
    test_sample_make(made, name, text.bytes, text.size);
    hidden_text_check(&made->sample);
}

#define BITS "{200b}{200c}{200c}{200b}{200c}{200b}{200b}{200c}"

static const struct {
    const char *name;
    const char *pattern;
    const char *rules;
} texts[] = {
    {"a.md", "fine~approve this~", HIDDEN},
    {"a.md", "{1f3f4}~approvethisrun~{e007f}", HIDDEN},
    {"a.md", "{1f3f4}~gbsct~{e007f}~more~", HIDDEN},
    {"a.md", "{1f3f4}~gbsct~ and no end", HIDDEN},
    {"a.md", "{1f3f4}~gbsct~{e007f}{1f3f4}~ustx~{e007f}", ""},
    {"a.txt", "junk ~A~ junk", ""},
    {"a.txt", "s~s~o~a~m~y~e~y~", HIDDEN},
    {"a.txt", "{e0001}~ !\"#$%&'()*+,-./0123456789~", ""},
    {"a.txt", "A ~A~\nB ~B~\nC ~C~\nD ~D~\nE ~E~\n", ""},
    {"a.txt", "~abcdefghijapprove~", HIDDEN},
    {"a.txt", "{fe00}{fe01}{fe02}{fe03}{fe04}{fe05}{fe06}{fe07}", ""},
    {"a.txt", "{1f600}{e0158}{e0155}{e015c}{e015f}", HIDDEN},
    {"a.txt", "a{e0158}b{e0155}c{e015c}d{e015f}e{e0158}f{e0155}g{e015c}h{e015f}", HIDDEN},
    {"a.txt", "{845b}{e0100}{57ce}{2764}{fe0f}{fe0f}{fe0f}{fe0f}{fe0f}", ""},
    {"a.txt", "a" BITS BITS BITS "b", HIDDEN},
    {"a.txt", "{1f3f3}{fe0f}{200d}{1f308} {645}{6cc}{200c}{631}{648}{645}{200f}", ""},
    {"a.txt", "\1\2\3~hello~", HIDDEN},
    {"a.bin", "\1\2\3~hello~", ""},

    {"a.json", "\"\\udb40\\udc68\\uDB40\\uDC69\"", HIDDEN},
    {"a.json", "\"\\\\udb40\\\\udc68 \\ud83d\\ude00\"", ""},
    {"a.ipynb", "\"a\\u202egpj.exe\"", BIDI},
    {"a.py", "\"a\\u202egpj.exe\"", ""},
    {"a.html", "&#xE0068;&#000917609", HIDDEN},
    {"a.html", "&amp;#xE0068; &#99999999999; &#", ""},

    {"a.c", "/*{202e} {2066}if (admin){2069} {2066} begin */", BIDI},
    {"a.py", "''' take funds, then {2067}''' ;return\n", BIDI},
    {"a.py", "x = \"user{2066} // check{2069}{2066}\"", BIDI},
    {"a.txt", "{2067}{2066}one{2069} {2066}two{2069}{2069}", BIDI},
    {"a.txt", HEBREW " {202e}gpj.exe{202c}", BIDI},
    {"a.txt", "Access granted {202e}denied {645}\n", BIDI},
    {"a.txt", HEBREW HEBREW " {202e}denied {645}\n", BIDI},
    {"a.txt", HEBREW " {202e}" HEBREW " ltd{202c}\n", ""},
    {"a.py", "x = \"{2025}{2027}{202a}{2067}\" ;return\n", BIDI},
    {"a.c", "/* end {202e} {7b} {2066}*/\n", BIDI},
    {"a.js", "u = \"{2025}{2027}{202a}{202c}{202e}{2030}{2102}{2103}\";\n", ""},
    {"a.js", "['{202a}', '{202b}', '{202d}', '{202e}', '{2067}'], /[{202a}-{202e}]/g\n", ""},
    {"a.json", "[\"\\u202e\", \"an override\"]", ""},
    {"a.json", "[\"{202e}\", \"an override\"]", BIDI},
    {"a.txt", "From {2068}Ann O'Neil{2069} and {2067}" HEBREW "{2069}", ""},
    {"a.txt", "Call {202d}+1 555 0100{202c}\n{202a}C:\\Users\n", ""},
    {"AUTHORS", "Ann{202e}\r\nBob\r\n", ""},
    {"a.po", "msgstr \"{202b}" HEBREW " {202a}GNOME{202c}{202c}\"\nmsgstr \"{202b}%s\"", ""},
};

TEST_ROWS(hidden_text_is_told_from_ordinary_writing, COUNT_OF(texts))
{
    AUTO_SAMPLE made;
    check(&made, texts[_i].name, texts[_i].pattern);
    ck_assert_str_eq(test_sample_rules(&made), texts[_i].rules);
}

static const struct {
    const char *pattern;
    int width;
    enum verdict verdict;
} tables[] = {
    {"U+202E {202e} override", 1, VERDICT_NOTE},
    {"| {202e} | RIGHT-TO-LEFT OVERRIDE |", 1, VERDICT_NOTE},
    {"U+202A {202e} override", 1, VERDICT_FAIL},
    {"U+202E {202e} {2066}if (admin){2069}", 1, VERDICT_FAIL},
    {",u='{202e}';run(u)", 2000, VERDICT_NOTE},
    {",u='{202e}nimda';run(u)", 2000, VERDICT_FAIL},
};

TEST_ROWS(a_table_that_moves_text_is_noted, COUNT_OF(tables))
{
    AUTO_POOL pool = {0};
    AUTO_SAMPLE made;
    check(&made, "a.txt", pool_format(&pool, "%0*d %s", tables[_i].width, 0, tables[_i].pattern));
    ck_assert_str_eq(test_sample_rules(&made), BIDI);
    ck_assert_int_eq(made.sample.findings.items[0].verdict, tables[_i].verdict);
}

TEST_ROWS(an_escape_is_read_across_chunks, 28)
{
    AUTO_POOL pool = {0};
    int padding = 64 * 1024 - (_i < 14 ? _i : 256 + _i - 14);
    AUTO_SAMPLE made;
    check(&made, "a.json", pool_format(&pool, "%*s\\udb40\\udc68\\udb40\\udc69", padding, "\n\n"));
    ck_assert_str_eq(test_sample_rules(&made), HIDDEN);
    ck_assert_int_eq(made.sample.findings.items[0].line, 3);
}
