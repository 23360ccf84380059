#include "verifiers/active/notebook/markdown.h"

#include "base/text/text.h"
#include "verifiers/active/markup/html.h"

#include <string.h>

/* Where the code that opens at `start` ends, or NULL unless it is a plain fence or span. */
static char *end_of_code(const char *text, char *start)
{
    size_t ticks = strspn(start, "`");
    char *line_end = start + ticks + strcspn(start + ticks, "`\r\n");
    if (*line_end == '`') {
        return strspn(line_end, "`") == ticks ? line_end + ticks : NULL;
    }
    bool is_fence = ticks >= 3 && (start == text || start[-1] == '\n');
    char *close = is_fence ? strstr(line_end, "```") : NULL;
    bool is_closed =
        close && close[-1] == '\n' && strspn(close, "`") == ticks && strchr("\r\n", close[ticks]);
    return is_closed ? close + ticks : NULL;
}

/* Backticks may quote nothing in raw HTML or another fence, so this stops at the first doubt. */
static void blank_quoted_code(char *text)
{
    char *at = text;
    while (at && *at && *at != '<' && !text_starts_with(at, "~~~")) {
        if (*at == '`') {
            char *end = end_of_code(text, at);
            memset(at, ' ', end ? (size_t)(end - at) : 0);
            at = end;
        } else {
            at += *at == '\\' && at[1] ? 2 : 1;
        }
    }
}

static bool has_script_link(const char *text)
{
    for (const char *at = text; (at = strchr(at, ']'));) {
        at++;
        if (*at == '(' || *at == ':') {
            const char *url = at + 1 + strspn(at + 1, " <");
            if (strncasecmp(url, "data:image/", strlen("data:image/")) != 0 &&
                markup_link_runs_script(url)) {
                return true;
            }
        }
    }
    return false;
}

struct script_search markdown_search_text(struct buffer *text)
{
    if (text->size > 0) {
        blank_quoted_code(text->bytes);
    }
    if (has_script_link(buffer_text(text))) {
        return (struct script_search){.found = "a script link"};
    }
    return html_search_text(MARKUP_PAGE, text);
}
