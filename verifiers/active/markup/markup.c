/* Decides whether a file is a picture, a page or other XML, and reports the script in it. */
#include "base/text/text.h"
#include "verifiers/active/documents.h"
#include "verifiers/active/markup/html.h"
#include "verifiers/active/markup/svg.h"
#include "verifiers/content/xml.h"

#include <string.h>

#define PAGE_EXTENSIONS "html htm xhtml xht shtml hta"
/* These may begin with any tag, `svg` included, without being a page or a picture. */
#define PROSE_EXTENSIONS "md markdown mdx rst"
#define TEMPLATE_EXTENSIONS "vue svelte astro jsx tsx php erb ejs hbs njk jinja j2 twig liquid"
#define PAGE_TAGS "html head body script iframe meta title link style div table h1 p a img form"

/* The first tag's name, for text that need not be well formed. A doctype can stand for it. */
static const char *first_tag(struct pool *pool, const struct sample *sample)
{
    AUTO_TEXT_READER reader = sample_text(sample);
    text_reader_next(&reader);
    const char *at = strchr(buffer_text(&reader.chunk), '<');
    while (at && (at[1] == '!' || at[1] == '?')) {
        if (strncasecmp(at, "<!doctype html", strlen("<!doctype html")) == 0) {
            return "html";
        }
        at = text_starts_with(at, "<!--") ? strstr(at, "-->") : at + 1;
        at = at ? strchr(at, '<') : NULL;
    }
    return at ? pool_bytes(pool, at + 1, strcspn(at + 1, " \t\r\n\f/>")) : "";
}

static void check_picture(struct sample *sample)
{
    struct script_search search = svg_search_sample(sample);
    if (search.found) {
        sample_report(sample, RULE_ACTIVE_SVG_SCRIPT, search.line, "this picture holds %s",
                      search.found);
    } else if (search.unread) {
        sample_report(sample, RULE_ACTIVE_UNREADABLE, NOT_OBSERVED,
                      "this picture could not be searched for script: %s", search.unread);
    }
}

/* Script in a page is open code, so assuming the worst of an unread page refuses nothing. */
static void report_page(struct sample *sample, struct script_search search)
{
    if (search.found) {
        sample_report(sample, RULE_ACTIVE_CODE, search.line, "this web page holds %s",
                      search.found);
    } else if (search.unread) {
        sample_report(sample, RULE_ACTIVE_CODE, NOT_OBSERVED, "this markup may hold script: %s",
                      search.unread);
    }
}

static void check_by_content(struct sample *sample)
{
    bool is_svg = false;
    struct script_search search = svg_search_other_xml(sample, &is_svg);
    AUTO_POOL pool = {0};
    const char *tag = first_tag(&pool, sample);
    bool is_page = sample_is_named(sample, PAGE_EXTENSIONS " " TEMPLATE_EXTENSIONS);
    bool is_prose = sample_is_named(sample, PROSE_EXTENSIONS);

    if (!is_page && (is_svg || text_is_one_of(tag, "svg"))) {
        check_picture(sample);
    } else if (!search.found && (is_page || text_is_one_of(tag, is_prose ? "html" : PAGE_TAGS))) {
        report_page(sample, html_search_sample(MARKUP_PAGE, sample));
    } else {
        report_page(sample, search);
    }
}

enum account markup_check(struct sample *sample)
{
    if (sample_is_named(sample, "svg svgz")) {
        check_picture(sample);
    } else if (sample->encoding != ENCODING_BINARY && xml_could_be(sample)) {
        check_by_content(sample);
    } else if (sample_is_named(sample, PAGE_EXTENSIONS)) {
        report_page(sample, html_search_sample(MARKUP_PAGE, sample));
    } else {
        return ACCOUNT_DOES_NOT_APPLY;
    }
    return ACCOUNT_READ;
}
