/* Showing how two runs differ. */
#include "cli/command.h"

#include "base/text/text.h"
#include "cli/operations.h"
#include "cli/print.h"
#include "report/json.h"

#include <inttypes.h>
#include <string.h>

/* Highlights of each kind. One file's many dependencies must not crowd out another's. */
enum {
    USUAL_FILES = 20,
    USUAL_FOR_A_FILE = 10,
};

static const char *const headings[HIGHLIGHT_KIND_COUNT] = {
    "New findings", "Install scripts", "New executables", "Dependencies", "Not compared",
};

static void print_highlight(const struct highlight *highlight, bool is_first_of_file)
{
    if (highlight->path && is_first_of_file) {
        print_safe(STYLE_PLAIN, "  %s", highlight->path);
        putchar('\n');
    }
    print_safe(STYLE_DOUBTFUL, "%s%s", highlight->path ? "    " : "  ", highlight->text);
    if (highlight->line > 0) {
        print_safe(STYLE_FAINT, " (line %" PRId64 ")", highlight->line);
    }
    putchar('\n');
}

static void print_highlights(const struct highlights *highlights, enum highlight_kind kind,
                             bool wants_all)
{
    size_t files = 0;
    size_t in_file = 0;
    size_t left_out = 0;
    const struct highlight *last = NULL;
    LIST_EACH(highlight, highlights) {
        if (highlight->kind != kind) {
            continue;
        }
        if (!last) {
            print_safe(STYLE_STRONG, "%s", headings[kind]);
            putchar('\n');
        }
        in_file = last && text_equal(last->path, highlight->path) ? in_file + 1 : 1;
        files += in_file == 1;
        if (wants_all || (files <= USUAL_FILES && in_file <= USUAL_FOR_A_FILE)) {
            print_highlight(highlight, in_file == 1);
        } else {
            left_out++;
        }
        last = highlight;
    }
    if (left_out > 0) {
        printf("  and %zu more; --all lists them\n", left_out);
    }
    if (last) {
        putchar('\n');
    }
}

static void print_side(const char *label, const struct artifact *side)
{
    if (!side->path) {
        return;
    }
    printf("  %s ", label);
    if (side->kind == ARTIFACT_LINK) {
        print_safe(STYLE_FAINT, "a link to %s", side->target ? side->target : "nothing");
    } else if (side->kind == ARTIFACT_FOLDER || side->purged) {
        print_safe(STYLE_FAINT, side->purged ? "purged" : "a folder");
    } else {
        print_safe(STYLE_FAINT, "%" PRId64 " bytes%s%s%s", side->size,
                   side->executable ? ", executable" : "",
                   digest_is_set(&side->sha256) ? ", sha256 " : "", side->sha256.hex);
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

static void print_heading(struct pool *pool, const struct change *change)
{
    const char *aspects = texts_join(pool, &change->aspects, ", ");
    const char *form = change_has(change, "unknown") ? "not compared"
                       : change->before.path && change->after.path
                           ? pool_format(pool, "changed (%s)", aspects)
                           : aspects;
    print_safe(STYLE_STRONG, "%s %s", form, change->path);
    if (change->lines_added + change->lines_removed > 0) {
        print_safe(STYLE_FAINT, "  +%" PRId64 " -%" PRId64, change->lines_added,
                   change->lines_removed);
    }
    putchar('\n');
    if (change->before.path && change_has(change, "name")) {
        print_safe(STYLE_FAINT, "  from %s", change->before.path);
        putchar('\n');
    }
}

/* Where lines tell the whole story, a member's sizes and digests would only be in the way. */
static void print_change(const struct change *change, bool is_member)
{
    AUTO_POOL pool = {0};
    bool has_lines = change->lines_added + change->lines_removed > 0;
    bool is_only_renamed = change->aspects.count == 1 && change_has(change, "name");
    print_heading(&pool, change);
    if (!is_only_renamed && (!is_member || !has_lines || change_has(change, "mode"))) {
        print_side("was", &change->before);
        print_side("now", &change->after);
    }
    LIST_EACH(note, &change->notes) {
        print_safe(STYLE_DOUBTFUL, "  %s", *note);
        putchar('\n');
    }
    /* An archive's patch only lists the members that follow. */
    if (change->patch && (has_lines || !change->archive)) {
        const char *old_path = change->before.path ? change->before.path : change->path;
        printf("--- a/%s\n+++ b/%s\n", text_escape(&pool, old_path),
               text_escape(&pool, change->path));
        print_patch(change->patch);
    }
    putchar('\n');
}

static void print_totals(const struct comparison *comparison, bool wants_all)
{
    size_t members = 0;
    int64_t members_unchanged = 0;
    LIST_EACH(artifact, &comparison->changes) {
        LIST_EACH(member, &artifact->members) {
            members += !(*member)->archive && (*member)->after.kind != ARTIFACT_FOLDER;
        }
        members_unchanged += artifact->change->members_unchanged;
    }
    print_safe(STYLE_PLAIN, "From %s to %s: %zu changed, %" PRId64 " unchanged.",
               comparison->before, comparison->after, comparison->changes.count,
               comparison->unchanged);
    if (members > 0 || members_unchanged > 0) {
        printf(" In archives: %zu changed, %" PRId64 " unchanged.", members, members_unchanged);
    }
    if (comparison->is_cut) {
        printf(" The lines were cut; %s shows the rest.", wants_all ? "`holdgate cat`" : "--all");
    }
    putchar('\n');
}

static void print_comparison(const struct comparison *comparison, bool wants_all)
{
    for (enum highlight_kind kind = 0; kind < HIGHLIGHT_KIND_COUNT; kind++) {
        print_highlights(&comparison->highlights, kind, wants_all);
    }
    LIST_EACH(artifact, &comparison->changes) {
        print_change(artifact->change, false);
        LIST_EACH(member, &artifact->members) {
            print_change(*member, true);
        }
    }
    print_totals(comparison, wants_all);
}

static void show_comparison(const struct invocation *call, const struct comparison *comparison)
{
    if (call->arguments.wants_json) {
        print_json(report_comparison(comparison));
    } else if (!call->arguments.is_quiet) {
        print_comparison(comparison, call->arguments.wants_all);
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
    if (call->arguments.wants_exit_code && comparison.changes.count > 0) {
        call->exit_code = EXIT_REJECTED; /* 1, as with diff(1) */
    }
    return true;
}
