#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/active/plain_text.h"

#include <string.h>

static void check(struct test_sample *made, const char *name, const char *text)
{
    test_sample_make(made, name, text, strlen(text));
    formula_check(&made->sample);
}

static const char *const formulas[] = {
    "a,b\n1,\"=HYPERLINK(\"\"https://example.org/\"\"&A1,\"\"open\"\")\"\n",
    "a;b\r\n1;=SUMME(A1:A2)",
    "a\tb\n1\t+SUM(1,2)\n",
    "a|b\n1|@SUM(A1)\n",
    "sep=^\n1^=NOW()\n",
    "a,b\n1,x;=NOW()\n",
    "a,b\r1,2\r-sum(1)",
    "=cmd|' /C true'!A0",
    "a|b\n-2+3+cmd|' /C true'!A0",
    "+MSEXCEL|'x'!''",
    "=[book.xlsx]Sheet1!A1",
    "='file:///data'#$Sheet.A1",
    "='\\\\host\\share\\book'!A1",
    "a, \t=sum (A1)",
    "a, \"=NOW()\"",
    "a,\"\n=NOW()\"",
    "a,\"\"=NOW()",
    "\xef\xbb\xbf\xe3\x80\x80\xef\xbc\x9dNOW()",
    "- two words+WEBSERVICE(A1)",
    "=_xlfn.IMAGE(\"x\")",
};

TEST_ROWS(a_formula_that_calls_or_links_is_reported, COUNT_OF(formulas))
{
    AUTO_SAMPLE made;
    check(&made, "table.CSV", formulas[_i]);
    ck_assert_str_eq(test_sample_rules(&made), "active.formula");
}

static const char *const data[] = {
    "-1,+2.5e3,-,--,-inf,+1 (555) 123,+1(555)123",
    "- first (of two),-item(s),- hyperlink (broken),- Count (total)",
    "@handle,@handle (Name),@ann see f(x)",
    "=1+1,=====,=A1*2,=\"007\",== Title(x) ==,=> f(x),=Sheet1!A1",
    "-log10(p),-CH(CH3)2,(+)-catechin,-0.52(0.03)",
    "- yes|no!,- [x] done!,-5 | it's fine!Really",
    "a,b\n1,\"x,=NOW()\"",
    "a,b\n1,\"code:\n-sum(1)\"",
    "a,b\n1,x|=NOW()",
    "id,name\n=\"007\",Widget(s)",
    "total =SUM(A1),'=SUM(A1)",
    "",
};

TEST_ROWS(signs_alone_make_no_formula, COUNT_OF(data))
{
    AUTO_SAMPLE made;
    check(&made, "table.csv", data[_i]);
    ck_assert_str_eq(test_sample_rules(&made), "");
}

TEST(a_table_is_known_by_its_name_or_declared_type)
{
    AUTO_SAMPLE made;
    check(&made, "notes.txt", "=NOW()");
    ck_assert_str_eq(test_sample_rules(&made), "");
    made.sample.declared_type = "text/csv";
    formula_check(&made.sample);
    ck_assert_str_eq(test_sample_rules(&made), "active.formula");
}

TEST(a_table_may_be_utf16)
{
    static const char text[] = "\xff\xfe\n\0=\0P\0I\0(\0)\0";
    AUTO_SAMPLE made;
    test_sample_make(&made, "a.tsv", text, sizeof(text) - 1);
    formula_check(&made.sample);
    ck_assert_str_eq(test_sample_rules(&made), "active.formula");
    ck_assert_int_eq(made.sample.findings.items[0].line, 2);
}

TEST_ROWS(padding_does_not_hide_a_formula, 2)
{
    AUTO_POOL pool = {0};
    AUTO_SAMPLE made;
    check(&made, "a.csv", pool_format(&pool, "=1+%*sNOW()", _i ? 2000000 : 65531, ""));
    ck_assert_str_eq(test_sample_rules(&made), _i ? "active.unreadable" : "active.formula");
}
