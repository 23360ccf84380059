/* Showing how two runs differ. */
#include "cli/command.h"

#include "base/text/text.h"
#include "cli/operations.h"
#include "cli/print.h"
#include "report/json.h"

#include <inttypes.h>
#include <string.h>

static void print_side(const char *label, const struct artifact *artifact)
{
    if (!artifact) {
        return;
    }
    printf("  %s ", label);
    if (artifact->kind == ARTIFACT_LINK) {
        print_safe(STYLE_FAINT, "a link to %s", artifact->target);
    } else if (artifact->kind == ARTIFACT_FOLDER || artifact->purged) {
        print_safe(STYLE_FAINT, artifact->purged ? "purged" : "an empty folder");
    } else {
        print_safe(STYLE_FAINT, "%" PRId64 " bytes%s, sha256 %s", artifact->size,
                   artifact->executable ? ", executable" : "", artifact->sha256.hex);
    }
    putchar('\n');
}

/* Tabs pass. A carriage return is spelled out, or a change of line ends could not be seen. */
static void print_patch(const char *patch)
{
    AUTO_POOL pool = {0};
    for (char *rest = pool_text(&pool, patch); rest && *rest;) {
        char *line = strsep(&rest, "\n");
        enum style style = line[0] == '+' ? STYLE_GOOD : line[0] == '-' ? STYLE_BAD : STYLE_PLAIN;
        while (line) {
            print_safe(style, "%s", strsep(&line, "\t"));
            putchar(line ? '\t' : '\n');
        }
    }
}

static void print_change(struct pool *pool, const struct change *change)
{
    const char *aspects = texts_join(pool, &change->aspects, ", ");
    print_safe(STYLE_STRONG, change->before && change->after ? "changed (%s) %s" : "%s %s", aspects,
               change->path);
    putchar('\n');
    print_side("was", change->before);
    print_side("now", change->after);
    LIST_EACH(note, &change->notes) {
        print_safe(STYLE_DOUBTFUL, "  %s", *note);
        putchar('\n');
    }
    if (change->patch) {
        const char *path = text_escape(pool, change->path);
        printf("--- a/%s\n+++ b/%s\n", path, path);
        print_patch(change->patch);
    }
    putchar('\n');
}

static void print_comparison(struct pool *pool, const struct comparison *comparison)
{
    LIST_EACH(change, &comparison->changes) {
        print_change(pool, change);
    }
    print_safe(STYLE_PLAIN, "From %s to %s: %zu changed, %" PRId64 " unchanged.%s",
               comparison->before, comparison->after, comparison->changes.count,
               comparison->unchanged,
               comparison->is_cut ? " The lines were cut; --all shows the rest." : "");
    putchar('\n');
}

static void show_comparison(const struct invocation *call, const struct comparison *comparison)
{
    if (call->arguments.wants_json) {
        print_json(report_comparison(comparison));
    } else if (!call->arguments.is_quiet) {
        print_comparison(call->pool, comparison);
    }
}

bool command_diff(struct invocation *call, struct error *err)
{
    const struct texts *runs = &call->arguments.operands;
    struct comparison comparison;
    if (!call->operations->diff(call, runs->count > 1 ? runs->items[0] : NULL, *LIST_LAST(runs),
                                &comparison, err)) {
        return false;
    }
    show_comparison(call, &comparison);
    return true;
}
