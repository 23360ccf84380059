#include "cli/text_report.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "cli/print.h"
#include "quarantine/report/json.h"
#include "quarantine/report/summary.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_RULES_SHOWN = 4,
    MOST_PLACES_SHOWN = 2,
    WIDEST_POLICY = 40
};

static enum style style_of_state(enum state state)
{
    enum exit_code code = exit_code_for_state(state);
    return code == EXIT_DONE                                  ? STYLE_GOOD
           : code == EXIT_REJECTED || code == EXIT_JOB_FAILED ? STYLE_BAD
                                                              : STYLE_DOUBTFUL;
}

static void print_row(const char *label, const char *text)
{
    if (text) {
        print_safe(STYLE_FAINT, "%-12s ", label);
        print_safe(STYLE_PLAIN, "%s", text);
        putchar('\n');
    }
}

static void print_verdict(const char *label, enum verdict verdict, const char *detail)
{
    printf("  %-12s ", label);
    print_safe(style_of_verdict(verdict), "%-*s", detail ? 8 : 0, verdict_names[verdict]);
    print_safe(STYLE_PLAIN, "%s%s", detail ? " " : "", detail ? detail : "");
    putchar('\n');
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

static bool is_alike(const struct finding *left, const struct finding *right)
{
    return left->verdict == right->verdict && text_equal(left->rule, right->rule) &&
           !left->waiver == !right->waiver;
}

/* Prints the findings that are like `first`, or only a few of them and their number. */
static void print_group(const struct invocation *call, const struct findings *findings,
                        const struct finding *first)
{
    size_t limit = call->arguments.wants_all ? SIZE_MAX : MOST_PLACES_SHOWN;
    size_t count = 0;
    LIST_EACH(finding, findings) {
        if (is_alike(finding, first) && count++ < limit) {
            print_finding(call->pool, finding);
        }
    }
    if (count > limit) {
        printf("    and %zu more of this rule\n", count - limit);
    }
    if (verdict_blocks(first->verdict) && first->remedy) {
        print_safe(STYLE_FAINT, "    remedy: %s", first->remedy);
        putchar('\n');
    }
}

static void print_findings(const struct invocation *call, const struct findings *findings)
{
    struct findings groups = {0};
    struct texts folded = {0};
    size_t shown = 0;
    LIST_EACH(finding, findings) {
        bool is_new = true;
        LIST_EACH(group, &groups) {
            is_new = is_new && !is_alike(group, finding);
        }
        if (is_new) {
            LIST_ADD(call->pool, &groups, *finding);
        }
    }
    LIST_EACH(group, &groups) {
        bool matters = verdict_blocks(group->verdict) || group->waiver;
        if (call->arguments.wants_all || (matters && shown < MOST_RULES_SHOWN)) {
            fputs(shown++ == 0 ? "\n" : "", stdout);
            print_group(call, findings, group);
        } else {
            texts_add_once(call->pool, &folded, group->rule);
        }
    }
    putchar('\n');
    if (folded.count > 0) {
        print_row("also noted", pool_format(call->pool, "%s (--all lists them)",
                                            texts_join(call->pool, &folded, ", ")));
    }
}

static void print_not_covered(const struct summary *summary)
{
    LIST_EACH(gap, &summary->not_covered) {
        print_row(gap == summary->not_covered.items ? "not covered" : "", *gap);
    }
}

static const char *describe_artifacts(struct pool *pool, const struct run *run)
{
    int64_t bytes = 0;
    LIST_EACH(artifact, &run->artifacts) {
        bytes += artifact->size;
    }
    return pool_format(pool, "%zu artifact%s, %s%s", run->artifacts.count,
                       text_plural(run->artifacts.count), size_format(bytes).text,
                       run->intake.ignored > 0
                           ? pool_format(pool, " (%" PRId64 " ignored)", run->intake.ignored)
                           : "");
}

static const char *describe_execution(struct pool *pool, const struct run *run)
{
    const struct usage *usage = &run->receipt.usage;
    if (run->receipt.source == SOURCE_REPORTED) {
        return run->receipt.cause;
    }
    if (run->receipt.started_at == 0 || usage->cpu_ms == NOT_OBSERVED) {
        return run->request.route == ROUTE_LOCAL_RUN ? NULL : "not observed";
    }
    return pool_format(pool, "%s after %s (CPU %s, memory %s)", run->receipt.cause,
                       duration_format(usage->wall_ms).text, duration_format(usage->cpu_ms).text,
                       size_format(usage->peak_memory_bytes).text);
}

static const char *describe_conduct(struct pool *pool, const struct run *run,
                                    const struct judgement *judgement)
{
    struct texts weaker = {0};
    LIST_EACH(control, &run->receipt.controls) {
        if (text_equal(control->value, "weaker")) {
            LIST_ADD(pool, &weaker, control->key);
        }
    }
    if (judgement->breach || weaker.count == 0) {
        return judgement->breach                       ? judgement->breach
               : run->request.route == ROUTE_LOCAL_RUN ? NULL
                                                       : "not observed";
    }
    return pool_format(pool, "weaker without a cgroup: %s", texts_join(pool, &weaker, ", "));
}

static const char *describe_oracles(struct pool *pool, const struct run *run)
{
    struct texts names = {0};
    LIST_EACH(verification, &run->verifications) {
        if (verification->kind == CHECK_ORACLE && verification->round == run_round(run)) {
            texts_add_once(pool, &names, verification->check);
        }
    }
    return names.count > 0 ? pool_format(pool, "asked: %s", texts_join(pool, &names, ", "))
                           : "no oracle was asked";
}

static void print_details(struct pool *pool, const struct run *run)
{
    putchar('\n');
    LIST_EACH(artifact, &run->artifacts) {
        const char *media_type = run_media_type(run, artifact);
        const char *what = artifact->target   ? pool_format(pool, "link to %s", artifact->target)
                           : artifact->purged ? "purged"
                           : artifact->kind == ARTIFACT_FOLDER ? "empty folder"
                                                               : media_type;
        print_safe(STYLE_PLAIN, "  %-12.12s %10s  %s", artifact->sha256.hex,
                   size_format(artifact->size).text, artifact->path);
        print_safe(STYLE_FAINT, "  %s", what ? what : "");
        putchar('\n');
    }
    putchar('\n');
    LIST_EACH(verification, &run->verifications) {
        if (verification->round == run_round(run)) {
            print_verdict(text_escape(pool, verification->check), verification->verdict,
                          verification->covered);
        }
    }
}

static void print_what_follows(struct pool *pool, const struct run *run,
                               const struct summary *summary)
{
    const struct receipt *receipt = &run->receipt;
    if (receipt->denied_syscalls.count > 0) {
        print_row("denied calls", texts_join(pool, &receipt->denied_syscalls, ", "));
    }
    print_not_covered(summary);
    LIST_EACH(outcome, &run->outcomes) {
        const char *what = outcome->destination
                               ? pool_format(pool, "released to %s", outcome->destination)
                               : outcome->reason;
        print_row(decision_names[outcome->decision],
                  pool_format(pool, "%s (by %s)", what, outcome->actor));
    }
    print_row(summary->recovery.owner ? summary->recovery.owner : "",
              summary->recovery.owner ? summary->recovery.action : NULL);
    print_row("next", summary->recovery.next_command);
}

static void print_run(const struct invocation *call, const struct run *run)
{
    struct pool *pool = call->pool;
    struct summary summary = summarise(pool, run);
    const struct verdicts *verdicts = &summary.judgement.verdicts;
    const struct transition *now = LIST_LAST(&run->history);
    print_safe(style_of_state(now->state), "%s", state_names[now->state]);
    print_safe(STYLE_PLAIN, "%s%s", now->reason ? ": " : "", now->reason ? now->reason : "");
    putchar('\n');
    print_safe(STYLE_FAINT, "run %s, attempt %" PRId64 ", policy %s", run->request.run_id,
               run->request.attempt, run_policy(run)->name);
    puts("\n");

    print_verdict("execution", verdicts->execution, describe_execution(pool, run));
    print_verdict("policy", verdicts->policy, describe_conduct(pool, run, &summary.judgement));
    print_verdict("validity", verdicts->validity, describe_artifacts(pool, run));
    print_verdict("correctness", verdicts->correctness, describe_oracles(pool, run));
    if (call->arguments.wants_all) {
        print_details(pool, run);
    }
    print_findings(call, &summary.findings);
    print_what_follows(pool, run, &summary);
}

void show_run(struct invocation *call, const struct run *run)
{
    call->shown = *run;
    if (call->arguments.wants_json) {
        print_json(report_run(&call->gate, run));
    } else if (!call->arguments.is_quiet) {
        print_run(call, run);
    }
}

static void print_scan(const struct invocation *call, const struct run *run)
{
    struct summary summary = summarise(call->pool, run);
    enum verdict verdict = summary.judgement.verdicts.validity;
    print_safe(style_of_verdict(verdict), "%s", verdict_names[verdict]);
    printf(": %s, %zu checks\n", describe_artifacts(call->pool, run), run->verifications.count);
    if (call->arguments.wants_all) {
        print_details(call->pool, run);
    }
    if (summary.findings.count > 0) {
        print_findings(call, &summary.findings);
    }
    print_not_covered(&summary);
}

void show_scan(struct invocation *call, const struct run *run)
{
    call->shown = *run;
    if (call->arguments.wants_json) {
        print_json(report_scan(call->pool, run));
    } else if (!call->arguments.is_quiet) {
        print_scan(call, run);
    }
}

void show_list(const struct invocation *call, const struct run_page *page)
{
    if (call->arguments.wants_json) {
        print_json(report_list(page));
        return;
    }
    if (page->count == 0) {
        puts("No runs.");
        return;
    }
    int width = (int)strlen("POLICY");
    LIST_EACH(run, page) {
        width = MAX(width, (int)strnlen(run->policy ? run->policy : "", WIDEST_POLICY));
    }
    print_safe(STYLE_FAINT, "%-16s  %-20s  %-16s  %-*s  %s", "RUN", "STATE", "CREATED (UTC)", width,
               "POLICY", "CAUSE");
    putchar('\n');
    LIST_EACH(run, page) {
        int state = MAX(0, names_find(state_names, run->state));
        print_safe(STYLE_PLAIN, "%-16s  ", run->run_id);
        print_safe(style_of_state((enum state)state), "%-20s", state_names[state]);
        print_safe(STYLE_PLAIN, "  %.10s %.5s  %-*s%s%s", run->created_at,
                   run->created_at + strcspn(run->created_at, "T") + 1, run->reason ? width : 0,
                   run->policy, run->reason ? "  " : "", run->reason ? run->reason : "");
        putchar('\n');
    }
    if (page->next) {
        print_row("more with", pool_format(call->pool, "--before %s", page->next));
    }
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

void show_log(const char *inert_text, const struct log_record *log, FILE *stream)
{
    fputs(inert_text, stream);
    fflush(stream);
    if (log->dropped_bytes > 0) {
        fprintf(stderr, "\nholdgate: the log limit was reached, and %s more were dropped\n",
                size_format(log->dropped_bytes).text);
    }
}
