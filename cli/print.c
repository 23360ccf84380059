#include "cli/print.h"

#include "base/data/json_writer.h"
#include "base/text/text.h"
#include "report/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool wants_colour(void)
{
    const char *refusal = getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && !(refusal && *refusal) && !text_equal(getenv("TERM"), "dumb");
}

enum style style_of_verdict(enum verdict verdict)
{
    static const enum style styles[] = {
        [VERDICT_UNKNOWN] = STYLE_DOUBTFUL,
        [VERDICT_PASS] = STYLE_GOOD,
        [VERDICT_FAIL] = STYLE_BAD,
        [VERDICT_NOTE] = STYLE_FAINT,
    };
    return styles[verdict];
}

void print_safe(enum style style, const char *format, ...)
{
    static const char *const codes[] = {"0", "1", "2", "1;32", "1;31", "1;33"};
    AUTO_POOL pool = {0};
    va_list args;
    va_start(args, format);
    const char *text = text_escape(&pool, pool_vformat(&pool, format, args));
    va_end(args);
    if (style != STYLE_PLAIN && wants_colour()) {
        printf("\x1b[%sm%s\x1b[0m", codes[style], text);
    } else {
        fputs(text, stdout);
    }
}

void print_json(json_t *document)
{
    json_write_file(document, JSON_STYLE_INDENTED, stdout); /* print_finish sees a failure */
    json_decref(document);
}

void print_json_under(const char *key, json_t *value)
{
    print_json(json_pack("{s:i, s:o}", "format", REPORT_FORMAT, key, value));
}

void print_error(const struct error *err)
{
    AUTO_POOL pool = {0};
    fprintf(stderr, "holdgate: %s%s%s\n", text_escape(&pool, err->message),
            err->remedy[0] ? "; " : "", text_escape(&pool, err->remedy));
}

bool print_finish(void)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE) {
        return true;
    }
    fprintf(stderr, "holdgate: cannot write the report: %s\n", strerror(errno));
    return false;
}
