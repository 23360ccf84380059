/* One page that needs nothing else, runs nothing and loads nothing. */
#include "report/formats/writers.h"

#include "base/text/encode.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "report/formats/inert.h"
#include "report/formats/outline.h"

#include <openssl/sha.h>
#include <string.h>

/* A browser still opens the longest page at once. */
enum {
    MOST_GROUPS = 100,
    MOST_PLACES = 200, /* in one group */
    MOST_ROWS = 2000,  /* in any other list */
    MOST_UNFOLDED = 20,
};

/* The policy names the style sheet by its digest, so no other style applies. */
static void write_head(struct pool *pool, const struct run *run, const struct outline *outline,
                       struct buffer *out)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256((const uint8_t *)html_style, strlen(html_style), digest);
    markup_format(out,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "style-src 'sha256-%s'; base-uri 'none'; form-action 'none'\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>%s: %s · Holdgate</title>\n",
                  base64_encode(pool, digest, sizeof(digest)), outline->state,
                  run_policy(run)->name);
    buffer_format(out, "<style>%s</style>\n</head>\n", html_style);
}

static void write_badge(enum verdict verdict, const char *label, struct buffer *out)
{
    markup_format(out, "<span class=\"badge %s\">%s</span>", verdict_names[verdict],
                  label ? label : verdict_names[verdict]);
}

static void write_rest(size_t count, size_t most, struct buffer *out)
{
    if (count > most) {
        markup_format(out, "<p class=\"rest\">…and %zu more, which the JSON report lists.</p>\n",
                      count - most);
    }
}

static void write_banner(const struct run *run, const struct outline *outline, struct buffer *out)
{
    const struct recovery *recovery = &outline->summary.recovery;
    markup_format(
        out, "<p class=\"brand\"><b>Holdgate</b> <span>%s %s</span> <span>policy %s</span></p>\n",
        outline->is_scan ? "scan" : "run", outline->is_scan ? "" : run->request.attempt_id,
        run_policy(run)->name);
    markup_format(out, "<header class=\"%s\">\n<h1>%s</h1>\n<p>", verdict_names[outline->verdict],
                  outline->headline);
    write_badge(outline->verdict, outline->state, out);
    markup_format(out, " %s</p>\n", outline->reason);
    if (recovery->action) {
        markup_format(out, "<p class=\"next\"><b>Next%s%s:</b> %s</p>\n",
                      recovery->owner ? ", for the " : "", recovery->owner, recovery->action);
    }
    if (recovery->next_command) {
        markup_format(out, "<pre>%s</pre>\n", recovery->next_command);
    }
    markup_format(out, "</header>\n");
}

static void write_verdicts(const struct answer_rows *verdicts, struct buffer *out)
{
    markup_format(out, "<ul class=\"verdicts\">\n");
    LIST_EACH(row, verdicts) {
        markup_format(out, "<li><h3>%s</h3>", row->name);
        write_badge(row->verdict, NULL, out);
        markup_format(out, "<p>%s</p></li>\n", row->detail);
    }
    markup_format(out, "</ul>\n");
}

static void write_group(struct pool *pool, const struct finding_group *group, struct buffer *out)
{
    size_t count = group->findings.count;
    bool is_open = verdict_blocks(group->verdict);
    markup_format(out, "<details class=\"card\"%s><summary>", is_open ? " open" : "");
    write_badge(group->verdict, group->is_waived ? "waived" : NULL, out);
    markup_format(out, " <code>%s</code> <small>%zu finding%s</small></summary>\n", group->rule,
                  count, text_plural(count));
    markup_format(out, "<ul class=\"findings\">\n");
    for (size_t i = 0; i < MIN(count, MOST_PLACES); i++) {
        const struct finding *finding = &group->findings.items[i];
        markup_format(out, "<li><code>%s</code><p>%s</p>", finding_place(pool, finding),
                      finding->message);
        if (finding->waiver) {
            markup_format(out, "<p><b>Waived:</b> %s</p>", finding->waiver);
        }
        markup_format(out, "</li>\n");
    }
    markup_format(out, "</ul>\n");
    write_rest(count, MOST_PLACES, out);
    if (group->remedy) {
        markup_format(out, "<p class=\"remedy\"><b>Remedy:</b> %s</p>\n", group->remedy);
    }
    markup_format(out, "</details>\n");
}

static void write_findings(struct pool *pool, const struct outline *outline, struct buffer *out)
{
    markup_format(out, "<h2>Findings</h2>\n");
    for (size_t i = 0; i < MIN(outline->groups.count, MOST_GROUPS); i++) {
        write_group(pool, &outline->groups.items[i], out);
    }
    write_rest(outline->groups.count, MOST_GROUPS, out);
}

static void write_not_covered(const struct texts *gaps, struct buffer *out)
{
    markup_format(out, "<h2>Not covered</h2>\n<div class=\"card\"><ul class=\"gaps\">\n");
    for (size_t i = 0; i < MIN(gaps->count, MOST_ROWS); i++) {
        markup_format(out, "<li>%s</li>\n", gaps->items[i]);
    }
    markup_format(out, "</ul>\n");
    write_rest(gaps->count, MOST_ROWS, out);
    markup_format(out, "</div>\n");
}

static void open_table(const char *title, size_t count, struct buffer *out)
{
    markup_format(out, "<details class=\"card\"%s><summary>%s</summary>\n<table>\n",
                  count <= MOST_UNFOLDED ? " open" : "", title);
}

static void close_table(size_t count, struct buffer *out)
{
    markup_format(out, "</table>\n");
    write_rest(count, MOST_ROWS, out);
    markup_format(out, "</details>\n");
}

static void write_checks(struct pool *pool, const struct answer_rows *checks, struct buffer *out)
{
    open_table(pool_format(pool, "%zu check%s", checks->count, text_plural(checks->count)),
               checks->count, out);
    markup_format(out, "<tr><th>Check</th><th>Verdict</th><th>Covered</th></tr>\n");
    for (size_t i = 0; i < MIN(checks->count, MOST_ROWS); i++) {
        const struct answer_row *row = &checks->items[i];
        markup_format(out, "<tr><td class=\"check\">%s <small>%s</small></td><td class=\"tight\">",
                      row->name, row->verification->kind == CHECK_ORACLE ? "oracle" : "");
        write_badge(row->verdict, NULL, out);
        markup_format(out, "</td><td>%s</td></tr>\n", row->detail);
    }
    close_table(checks->count, out);
}

static void write_artifacts(struct pool *pool, const struct run *run, struct buffer *out)
{
    open_table(outline_artifacts(pool, run), run->artifacts.count, out);
    markup_format(out, "<tr><th>Artifact and its SHA-256</th><th>Type</th>"
                       "<th class=\"number\">Size</th></tr>\n");
    for (size_t i = 0; i < MIN(run->artifacts.count, MOST_ROWS); i++) {
        const struct artifact *artifact = &run->artifacts.items[i];
        markup_format(out,
                      "<tr><td><code>%s</code><small class=\"digest\">%s</small></td>"
                      "<td class=\"type\">%s</td><td class=\"tight number\">%s</td></tr>\n",
                      artifact->path, artifact->sha256.hex,
                      outline_artifact_type(pool, run, artifact), size_format(artifact->size).text);
    }
    close_table(run->artifacts.count, out);
}

static void write_facts(const struct pairs *facts, struct buffer *out)
{
    open_table("Record", facts->count, out);
    LIST_EACH(fact, facts) {
        markup_format(
            out, "<tr><th class=\"tight\" scope=\"row\">%s</th><td><code>%s</code></td></tr>\n",
            fact->key, fact->value);
    }
    close_table(facts->count, out);
}

void html_write(const struct report_subject *subject, struct buffer *out)
{
    struct pool *pool = subject->pool;
    const struct run *run = subject->run;
    struct outline outline = outline_of(pool, run);
    write_head(pool, run, &outline, out);
    markup_format(out, "<body>\n<main>\n");
    write_banner(run, &outline, out);
    if (outline.verdicts.count > 0) {
        write_verdicts(&outline.verdicts, out);
    }
    if (outline.groups.count > 0) {
        write_findings(pool, &outline, out);
    }
    if (outline.summary.not_covered.count > 0) {
        write_not_covered(&outline.summary.not_covered, out);
    }
    markup_format(out, "<h2>Evidence</h2>\n");
    if (outline.checks.count > 0) {
        write_checks(pool, &outline.checks, out);
    }
    if (run->artifacts.count > 0) {
        write_artifacts(pool, run, out);
    }
    write_facts(&outline.facts, out);
    markup_format(out, "</main>\n</body>\n</html>\n");
}
