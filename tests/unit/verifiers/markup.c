#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/active/documents.h"

#include <string.h>

#define SVG(body) "<svg xmlns='http://www.w3.org/2000/svg'>" body "</svg>"
#define SCRIPT "active.svg_script"
#define CODE "active.code"
#define UNREADABLE "active.unreadable"

static void expect(const char *name, const void *bytes, size_t size, const char *wanted)
{
    AUTO_SAMPLE made;
    test_sample_make(&made, name, bytes, size);
    markup_check(&made.sample);
    ck_assert_str_eq(test_sample_rules(&made), wanted);
}

static const struct {
    const char *name;
    const char *text;
    const char *rules;
} files[] = {
    {"a.svg", SVG("<script>0</script>"), SCRIPT},
    {"a.svg", SVG("<!-- <script>0</script> --><text>&lt;script&gt;</text>"), ""},
    {"a.txt", "<!-- x -->" SVG("<s:script xmlns:s='http://www.w3.org/2000/svg'/>"), SCRIPT},
    {"a.txt", "Write <script> in an <svg>.", ""},
    {"a.svg", SVG("<script TYPE='application/json'>0</script>"), SCRIPT},
    {"a.svg", SVG("<script type='application/json'>0</script>"), ""},
    {"a.svg", SVG("<g onload='0'/>"), SCRIPT},
    {"a.svg", SVG("<g xmlns:i='urn:i' i:onscreen='0' only='1'/>"), ""},
    {"a.svg", SVG("<a xmlns:q='urn:q' q:href=' Java&#9;Script:0'/>"), SCRIPT},
    {"a.svg", SVG("<a href='https://example.org/javascript:'/>"), ""},
    {"a.svg", SVG("<use href='data:image/svg+xml,x'/>"), SCRIPT},
    {"a.svg", SVG("<image href='data:image/svg+xml,x'/><image href='data:image/png,x'/>"), ""},
    {"a.svg", SVG("<animate attributeName='href' values='#a;javascript:0'/>"), SCRIPT},
    {"a.svg", SVG("<set attributeName='onclick' to='0'/>"), SCRIPT},
    {"a.svg", SVG("<animate attributeName='href' values='#a;#b'/>"), ""},
    {"a.svg", SVG("<foreignObject><iframe src='a'/></foreignObject>"), SCRIPT},
    {"a.svg", SVG("<metadata><r:object xmlns:r='urn:r'/></metadata>"), ""},
    {"a.svg", SVG("<foreignObject><div>a<br/></div></foreignObject>"), ""},
    {"a.svg", "<?xml-stylesheet type='text/xsl' href='#a'?>" SVG(""), SCRIPT},
    {"a.svg", "<?xml-stylesheet type='text/css' href='a.css'?>" SVG(""), ""},
    {"a.svg", "<!DOCTYPE svg [<!ENTITY e '&#60;script/>'>]>" SVG("&e;"), SCRIPT},
    {"a.svg", "<!DOCTYPE svg [<!ATTLIST svg onload CDATA '0'>]>" SVG(""), SCRIPT},
    {"a.svg", "<!DOCTYPE svg [<!ENTITY e 'x'><!ENTITY f SYSTEM 'f'>]>" SVG("&e;&f;"), ""},
    {"a.svg", "<!DOCTYPE svg [<!ENTITY e 'x'>]>" SVG("<g>"), UNREADABLE},
    {"a.svg", "<?xml version='1.0' encoding='ISO-2022-JP'?>" SVG(""), UNREADABLE},
    {"a.svg", "<?xml version='1.0' encoding='windows-1252'?>" SVG("\x93"), ""},
    {"a.svg", "<svg/onload=0>", SCRIPT},
    {"a.svg", "<svg><a href=java&#115cript&colon;0>", SCRIPT},
    {"a.svg", "<svg width=1><g>&nbsp;", ""},
    {"a.svg", SVG("<desc><![CDATA[]]></desc><?x ><img src=x onerror=0>?>"), SCRIPT},
    {"a.html", "text <script>0</script>", CODE},
    {"a.html", "<script type=application/ld+json>{}</script><textarea><script>", ""},
    {"a", "<!DOCTYPE html><body onload = 0>", CODE},
    {"a.html", "<iframe srcdoc=x>", CODE},
    {"a.html", "<iframe src=b.html></iframe><p>onload=0", ""},
    {"a.html", "<noscript><p title='</noscript><img src=x onerror=0>'>", CODE},
    {"a.html", "<p onclick=0><table><math><th><mo><select></table>", CODE},
    {"a.xml", "<a><script xmlns='http://www.w3.org/1999/xhtml'/></a>", CODE},
    {"a.xml", "<project><script>0</script></project>", ""},
    {"a.md", "<div>logo</div>\n\n    <script src=a.js></script>", ""},
};

TEST_ROWS(markup_is_judged_as_a_browser_reads_it, COUNT_OF(files))
{
    expect(files[_i].name, files[_i].text, strlen(files[_i].text), files[_i].rules);
}

TEST(markup_is_read_in_utf16)
{
    AUTO_BUFFER wide = {0};
    buffer_add_text(&wide, "\xff\xfe");
    for (const char *at = "<?xml version='1.0' encoding='UTF-16'?>" SVG("<script/>"); *at; at++) {
        buffer_add(&wide, (char[]){*at, 0}, 2);
    }
    expect("a", wide.bytes, wide.size, SCRIPT);
}

TEST(markup_entity_bomb_is_unreadable)
{
    AUTO_BUFFER text = {0};
    buffer_add_text(&text, "<!DOCTYPE svg [");
    buffer_format(&text, "<!ENTITY e0 '%1000s'>", "");
    for (int i = 0; i < 30; i++) {
        buffer_format(&text, "<!ENTITY e%d '&e%d;&e%d;'>", i + 1, i, i);
    }
    buffer_add_text(&text, "]>" SVG("&e30;"));
    expect("a.svg", text.bytes, text.size, UNREADABLE);
}

TEST(markup_deep_page_is_never_refused)
{
    AUTO_BUFFER text = {0};
    for (int i = 0; i < 50 * 1000; i++) {
        buffer_add_text(&text, "<div>");
    }
    expect("a.html", text.bytes, text.size, "");
    buffer_add_text(&text, "<script>0</script>");
    expect("a.html", text.bytes, text.size, CODE);
}
