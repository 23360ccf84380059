#include "cli/text_report.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "cli/operations.h"
#include "cli/print.h"
#include "quarantine/policy/policy.h"
#include "report/extent.h"
#include "report/formats/outline.h"
#include "report/json.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_RULES_SHOWN = 4,
    MOST_PLACES_SHOWN = 2
};

enum style style_of_state(enum state state)
{
    enum exit_code code = exit_code_for_state(state);
    return code == EXIT_DONE                                  ? STYLE_GOOD
           : code == EXIT_REJECTED || code == EXIT_JOB_FAILED ? STYLE_BAD
                                                              : STYLE_DOUBTFUL;
}

void print_row(const char *label, const char *text)
{
    if (text) {
        print_safe(STYLE_FAINT, "%-12s ", label);
        print_safe(STYLE_PLAIN, "%s", text);
        putchar('\n');
    }
}

static void print_answers(const struct answer_rows *rows)
{
    LIST_EACH(row, rows) {
        print_safe(STYLE_PLAIN, "  %-12s ", row->name);
        print_safe(style_of_verdict(row->verdict), "%-8s", verdict_names[row->verdict]);
        print_safe(STYLE_PLAIN, " %s", row->detail ? row->detail : "");
        putchar('\n');
    }
}

static void print_finding(struct pool *pool, const struct finding *finding)
{
    print_safe(style_of_verdict(finding->verdict), "%s", verdict_names[finding->verdict]);
    print_safe(STYLE_STRONG, " %s", finding->rule);
    print_safe(STYLE_PLAIN, "%s%s", finding->path.count > 0 ? "  " : "",
               finding_place(pool, finding));
    fputs("\n    ", stdout);
    print_safe(STYLE_PLAIN, "%s", finding->message);
    if (finding->waiver) {
        print_safe(STYLE_FAINT, " (waived: %s)", finding->waiver);
    }
    putchar('\n');
}

/* A few of its findings and their number, unless all are wanted. */
static void print_group(const struct invocation *call, const struct finding_group *group)
{
    size_t count = group->findings.count;
    size_t shown = call->arguments.wants_all ? count : MIN(count, MOST_PLACES_SHOWN);
    for (size_t i = 0; i < shown; i++) {
        print_finding(call->pool, &group->findings.items[i]);
    }
    if (shown < count) {
        printf("    and %zu more of this rule\n", count - shown);
    }
    if (group->remedy) {
        print_safe(STYLE_FAINT, "    remedy: %s", group->remedy);
        putchar('\n');
    }
}

static void print_folded(struct pool *pool, const char *label, const struct texts *names)
{
    if (names->count > 0) {
        print_row(label, pool_format(pool, "%s (--all lists them)", texts_join(pool, names, ", ")));
    }
}

static void print_findings(const struct invocation *call, const struct outline *outline)
{
    struct texts folded[VERDICT_NOTE + 1] = {0};
    size_t shown = 0;
    LIST_EACH(group, &outline->groups) {
        bool matters = verdict_blocks(group->verdict) || group->is_waived;
        if (call->arguments.wants_all || (matters && shown < MOST_RULES_SHOWN)) {
            fputs(shown++ == 0 ? "\n" : "", stdout);
            print_group(call, group);
        } else {
            texts_add_once(call->pool, &folded[group->verdict], group->rule);
        }
    }
    putchar('\n');
    print_folded(call->pool, "also FAIL", &folded[VERDICT_FAIL]);
    print_folded(call->pool, "also UNKNOWN", &folded[VERDICT_UNKNOWN]);
    print_folded(call->pool, "also noted", &folded[VERDICT_NOTE]);
}

static void print_coverage(struct pool *pool, const struct run *run, const struct summary *summary)
{
    print_row("read", extent_describe(pool, run));
    LIST_EACH(gap, &summary->not_covered) {
        print_row(gap == summary->not_covered.items ? "not covered" : "", *gap);
    }
}

static void print_details(struct pool *pool, const struct run *run, const struct outline *outline)
{
    putchar('\n');
    LIST_EACH(artifact, &run->artifacts) {
        const char *type = outline_artifact_type(pool, run, artifact);
        print_safe(STYLE_PLAIN, "  %-12.12s %10s  %s", artifact->sha256.hex,
                   size_format(artifact->size).text, artifact->path);
        print_safe(STYLE_FAINT, "  %s", type ? type : "");
        putchar('\n');
    }
    putchar('\n');
    print_answers(&outline->checks);
}

static void print_what_follows(struct pool *pool, const struct run *run,
                               const struct summary *summary)
{
    const struct receipt *receipt = &run->receipt;
    if (receipt->denied_syscalls.count > 0) {
        print_row("denied calls", texts_join(pool, &receipt->denied_syscalls, ", "));
    }
    print_coverage(pool, run, summary);
    const struct approval *approval = &run->approval;
    if (approval->id) {
        print_row(approval->is_granted ? "approved" : "refused",
                  pool_format(pool, "%s (by %s)",
                              approval->reason ? approval->reason : "no reason given",
                              approval->approver));
    }
    LIST_EACH(outcome, &run->outcomes) {
        const char *what = outcome_describe(pool, outcome);
        print_row(decision_names[outcome->decision],
                  pool_format(pool, "%s (by %s)", what, outcome->actor));
    }
    print_row(summary->recovery.owner ? summary->recovery.owner : "",
              summary->recovery.owner ? summary->recovery.action : NULL);
    print_row("next", summary->recovery.next_command);
}

static void print_way_out(const struct run *run, const struct summary *summary, const char *how)
{
    LIST_EACH(finding, &summary->findings) {
        if (waivers_can_draft(run, finding)) {
            print_row("if harmless", how);
            return;
        }
    }
}

static void print_run(const struct invocation *call, const struct run *run)
{
    struct pool *pool = call->pool;
    struct outline outline = outline_of(pool, run);
    print_safe(style_of_verdict(outline.verdict), "%s", outline.state);
    print_safe(STYLE_PLAIN, "%s%s", outline.reason ? ": " : "",
               outline.reason ? outline.reason : "");
    putchar('\n');
    print_safe(STYLE_FAINT, "run %s, attempt %" PRId64 ", policy %s", run->request.run_id,
               run->request.attempt, run_policy(run)->name);
    puts("\n");

    print_answers(&outline.verdicts);
    if (call->arguments.wants_all) {
        print_details(pool, run, &outline);
    }
    print_findings(call, &outline);
    struct texts warnings = call->operations->warnings(call, run);
    LIST_EACH(warning, &warnings) {
        print_row("warning", *warning);
    }
    print_what_follows(pool, run, &outline.summary);
    if (!run_ended_badly(run) && !state_is_releasable(run_state(run))) {
        print_way_out(
            run, &outline.summary,
            pool_format(pool, "holdgate waivers %s --reason TEXT >> POLICY", run->request.run_id));
    }
}

void show_run(struct invocation *call, const struct run *run)
{
    call->shown = *run;
    if (call->arguments.wants_json) {
        print_json(call->operations->report(call, run));
    } else if (wants_text(call)) {
        print_run(call, run);
    }
}

static void print_scan(const struct invocation *call, const struct run *run)
{
    struct outline outline = outline_of(call->pool, run);
    print_safe(style_of_verdict(outline.verdict), "%s", outline.state);
    printf(": %s, %zu check%s\n", outline_artifacts(call->pool, run), outline.checks.count,
           text_plural(outline.checks.count));
    if (call->arguments.wants_all) {
        print_details(call->pool, run, &outline);
    }
    if (outline.groups.count > 0) {
        print_findings(call, &outline);
    }
    print_coverage(call->pool, run, &outline.summary);
    print_way_out(run, &outline.summary, "scan again with --waivers --reason TEXT >> POLICY");
}

void show_scan(struct invocation *call, const struct run *run)
{
    call->shown = *run;
    if (call->arguments.wants_json) {
        print_json(report_scan(call->pool, run));
    } else if (wants_text(call)) {
        print_scan(call, run);
    }
}

void warn_of_unwaived(struct pool *pool, const struct waiver_draft *draft)
{
    struct error warning;
    struct texts commented = {0};
    LIST_EACH(waiver, draft) {
        if (!waiver->reason) {
            texts_add_once(pool, &commented, waiver->rule);
        }
    }
    if (commented.count > 0) {
        error_record(&warning, ERROR_INPUT,
                     "it would be held for %s, whose waivers are commented out",
                     texts_join(pool, &commented, ", "));
        error_record_remedy(&warning, draft->reason
                                          ? "enable those by hand, or draft them with --rule"
                                          : "if they are harmless, give --reason");
        print_error(&warning);
    }
    LIST_EACH(finding, &draft->undrafted) {
        error_record(&warning, ERROR_INPUT, "it would be held for %s, which gets no waiver: %s",
                     finding->rule, finding->message);
        print_error(&warning);
    }
}

bool show_waivers(struct invocation *call, const struct run *run, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct waiver_draft draft = {arguments->reason, arguments->rule};
    if (draft.rule && !rule_find(draft.rule)) {
        error_record(err, ERROR_USAGE, "unknown rule \"%s\"", draft.rule);
        return error_advise(err, "`holdgate explain` lists the rules");
    }
    struct findings findings = summarise(call->pool, run).findings;
    waivers_draft(call->pool, run, &findings, &draft);
    AUTO_BUFFER yaml = {0};
    bool needs_a_policy = arguments->wants_waivers && !arguments->order.policy_path;
    buffer_add_text(&yaml, needs_a_policy ? default_policy_text : "");
    waivers_write(&draft, &yaml);
    call->shown = *run;
    if (arguments->wants_json) {
        print_json(json_pack("{s:i, s:s, s:o, s:o}", "format", REPORT_FORMAT, "yaml",
                             buffer_text(&yaml), "waivers", waivers_encode(&draft, true),
                             "commented_out", waivers_encode(&draft, false)));
    } else if (!call->has_report_on_output) {
        fputs(buffer_text(&yaml), stdout);
    }
    warn_of_unwaived(call->pool, &draft);
    if (draft.count + draft.undrafted.count == 0 && wants_text(call)) {
        fputs("holdgate: there is no finding to waive\n", stderr);
    }
    return true;
}

void show_oracle_logs(struct pool *pool, const struct run *run)
{
    LIST_EACH(verification, &run->verifications) {
        const char *const texts[] = {verification->log,
                                     pairs_get(&verification->evidence, "stdout"),
                                     pairs_get(&verification->evidence, "stderr")};
        AUTO_BUFFER safe = {0};
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            text_escape_into(&safe, texts[i], texts[i] ? strlen(texts[i]) : 0, ESCAPE_KEEP_LINES);
        }
        if (safe.size > 0 && verification->round == run_round(run)) {
            fprintf(stderr, "--- oracle %s on %s\n%s%s", text_escape(pool, verification->check),
                    text_escape(pool, verification->covered), safe.bytes,
                    safe.bytes[safe.size - 1] == '\n' ? "" : "\n");
        }
    }
}

static bool show_log(const json_t *log, const struct log_record *record, FILE *stream,
                     struct error *err)
{
    const char *problem = json_string_value(json_object_get(log, "problem"));
    const json_t *text = json_object_get(log, "text");
    AUTO_BUFFER inert = {0};
    text_escape_into(&inert, json_string_value(text), json_string_length(text), ESCAPE_KEEP_LINES);
    fputs(buffer_text(&inert), stream);
    fflush(stream);
    if (record->dropped_bytes > 0) {
        fprintf(stderr, "\nholdgate: the log limit was reached, and %s more were dropped\n",
                size_format(record->dropped_bytes).text);
    }
    return !problem || error_set(err, ERROR_SYSTEM, "%s", problem);
}

bool show_logs(const json_t *report, const struct receipt *receipt, FILE *for_stdout,
               struct error *err)
{
    const json_t *logs = json_object_get(report, "logs");
    return show_log(json_object_get(logs, "stdout"), &receipt->stdout_log, for_stdout, err) &&
           show_log(json_object_get(logs, "stderr"), &receipt->stderr_log, stderr, err);
}
