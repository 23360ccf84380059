/* Markdown for a job summary: the outcome on the first screen, and the rest folded away. */
#include "report/formats/writers.h"

#include "base/text/text.h"
#include "base/text/units.h"
#include "report/formats/markdown_text.h"
#include "report/formats/outline.h"

enum {
    MOST_GROUPS = 12,
    MOST_PLACES = 20, /* in one group */
    MOST_UNFOLDED = 5,
    MOST_ROWS = 50, /* in any other list */
};

/* GitHub drops a summary of over 1 MiB. A finding has three texts, and a row at most two. */
_Static_assert((MOST_GROUPS * (3 * MOST_PLACES + 2) + 6 * MOST_ROWS) *
                       (3 * MARKDOWN_LONGEST_TEXT + 50) <
                   MIB,
               "the longest summary fits");

static const char *const marks[] = {
    [VERDICT_PASS] = "✅",
    [VERDICT_FAIL] = "❌",
    [VERDICT_UNKNOWN] = "⚠️",
    [VERDICT_NOTE] = "ℹ️",
};

static void write_rest(size_t count, size_t most, const char *things, struct buffer *out)
{
    if (count > most) {
        buffer_format(out, "\n…and %zu more %s, which the JSON report lists.\n", count - most,
                      things);
    }
}

static void open_fold(const char *title, struct buffer *out)
{
    buffer_format(out, "\n<details><summary>%s</summary>\n\n", title);
}

static void close_fold(struct buffer *out)
{
    buffer_add_text(out, "\n</details>\n");
}

static void write_rows(struct pool *pool, const char *heading, const struct answer_rows *rows,
                       struct buffer *out)
{
    buffer_format(out, "| %s | Verdict | Detail |\n|---|---|---|\n", heading);
    for (size_t i = 0; i < MIN(rows->count, MOST_ROWS); i++) {
        const struct answer_row *row = &rows->items[i];
        buffer_format(out, "| %s | %s %s | %s |\n",
                      markdown_cell(pool, markdown_prose(pool, row->name)), marks[row->verdict],
                      verdict_names[row->verdict],
                      markdown_cell(pool, markdown_prose(pool, row->detail)));
    }
    write_rest(rows->count, MOST_ROWS, "checks", out);
}

static void write_head(struct pool *pool, const struct run *run, const struct outline *outline,
                       struct buffer *out)
{
    const struct recovery *recovery = &outline->summary.recovery;
    buffer_format(out, "## %s Holdgate: %s\n\n**%s** under the policy %s%s%s\n",
                  marks[outline->verdict], outline->headline, outline->state,
                  markdown_code(pool, run_policy(run)->name), outline->reason ? ": " : "",
                  markdown_prose(pool, outline->reason));
    if (outline->verdicts.count > 0) {
        buffer_add_char(out, '\n');
        write_rows(pool, "Question", &outline->verdicts, out);
    }
    if (recovery->action) {
        buffer_format(out, "\n**Next%s%s:** %s%s%s\n", recovery->owner ? ", for the " : "",
                      recovery->owner ? recovery->owner : "",
                      markdown_prose(pool, recovery->action), recovery->next_command ? "<br>" : "",
                      markdown_code(pool, recovery->next_command));
    }
}

static void write_finding(struct pool *pool, const struct finding *finding, struct buffer *out)
{
    const char *place = markdown_code(pool, finding_place(pool, finding));
    buffer_format(out, "- %s%s%s", place, place[0] ? ": " : "",
                  markdown_prose(pool, finding->message));
    if (finding->waiver) {
        buffer_format(out, "<br>Waived: %s", markdown_prose(pool, finding->waiver));
    }
    buffer_add_char(out, '\n');
}

static void write_group(struct pool *pool, const struct finding_group *group, struct buffer *out)
{
    size_t count = group->findings.count;
    buffer_format(out, "\n%s **%s** %s%s\n\n", marks[group->verdict],
                  group->is_waived ? "Waived" : verdict_names[group->verdict],
                  markdown_code(pool, group->rule),
                  count > 1 ? pool_format(pool, " × %zu", count) : "");
    for (size_t i = 0; i < MIN(count, MOST_PLACES); i++) {
        if (i == MOST_UNFOLDED) {
            open_fold(pool_format(pool, "%zu more", count - i), out);
        }
        write_finding(pool, &group->findings.items[i], out);
    }
    write_rest(count, MOST_PLACES, "of this rule", out);
    if (count > MOST_UNFOLDED) {
        close_fold(out);
    }
    if (group->remedy) {
        buffer_format(out, "\nRemedy: %s\n", markdown_prose(pool, group->remedy));
    }
}

static void write_groups(struct pool *pool, const struct finding_group *groups, size_t count,
                         size_t most, struct buffer *out)
{
    for (size_t i = 0; i < MIN(count, most); i++) {
        write_group(pool, &groups[i], out);
    }
    write_rest(count, most, "rules", out);
}

static void write_findings(struct pool *pool, const struct outline *outline, struct buffer *out)
{
    size_t blocking = 0;
    size_t notes = 0;
    LIST_EACH(group, &outline->groups) {
        blocking += verdict_blocks(group->verdict);
        notes += verdict_blocks(group->verdict) ? 0 : group->findings.count;
    }
    if (blocking > 0) {
        buffer_add_text(out, "\n### Findings\n");
        write_groups(pool, outline->groups.items, blocking, MOST_GROUPS, out);
    }
    if (notes > 0) {
        open_fold(pool_format(pool, "%zu note%s, blocking nothing", notes, text_plural(notes)),
                  out);
        write_groups(pool, outline->groups.items + blocking, outline->groups.count - blocking,
                     MOST_GROUPS - MIN(blocking, MOST_GROUPS), out);
        close_fold(out);
    }
}

static void write_not_covered(struct pool *pool, const struct texts *gaps, struct buffer *out)
{
    if (gaps->count > 0) {
        buffer_add_text(out, "\n### Not covered\n\n");
    }
    for (size_t i = 0; i < MIN(gaps->count, MOST_ROWS); i++) {
        buffer_format(out, "- %s\n", markdown_prose(pool, gaps->items[i]));
    }
    write_rest(gaps->count, MOST_ROWS, "gaps", out);
}

static void write_artifacts(struct pool *pool, const struct run *run, struct buffer *out)
{
    open_fold(outline_artifacts(pool, run), out);
    buffer_add_text(out, "| Artifact | Size | Type | SHA-256 |\n|---|--:|---|---|\n");
    for (size_t i = 0; i < MIN(run->artifacts.count, MOST_ROWS); i++) {
        const struct artifact *artifact = &run->artifacts.items[i];
        const char *type = outline_artifact_type(pool, run, artifact);
        buffer_format(out, "| %s | %s | %s | %s |\n",
                      markdown_cell(pool, markdown_code(pool, artifact->path)),
                      size_format(artifact->size).text,
                      markdown_cell(pool, markdown_code(pool, type)),
                      markdown_code(pool, artifact->sha256.hex));
    }
    write_rest(run->artifacts.count, MOST_ROWS, "artifacts", out);
    close_fold(out);
}

void markdown_write(const struct report_subject *subject, struct buffer *out)
{
    struct pool *pool = subject->pool;
    const struct run *run = subject->run;
    struct outline outline = outline_of(pool, run);
    size_t check_count = outline.checks.count;
    write_head(pool, run, &outline, out);
    write_findings(pool, &outline, out);
    write_not_covered(pool, &outline.summary.not_covered, out);
    buffer_add_text(out, "\n### Evidence\n");
    if (check_count > 0) {
        open_fold(pool_format(pool, "%zu check%s", check_count, text_plural(check_count)), out);
        write_rows(pool, "Check", &outline.checks, out);
        close_fold(out);
    }
    if (run->artifacts.count > 0) {
        write_artifacts(pool, run, out);
    }
    open_fold("Record", out);
    LIST_EACH(fact, &outline.facts) {
        buffer_format(out, "- %s: %s\n", fact->key, markdown_code(pool, fact->value));
    }
    close_fold(out);
    buffer_add_char(out, '\n'); /* or what is appended next would be taken for HTML */
}
