/* JUnit XML. It has a failure or an error exactly when the run may not be released. */
#include "report/formats/writers.h"

#include "base/text/text.h"
#include "report/formats/inert.h"
#include "report/formats/outline.h"

/* Together they keep one case's text below the 10 MB that libxml2 reads. */
enum {
    MOST_FINDINGS = 200,
    LONGEST_TEXT = 4096
};

enum result {
    RESULT_PASSED,
    RESULT_FAILURE,
    RESULT_ERROR,
    RESULT_SKIPPED,
    RESULT_COUNT,
};

static const char *const result_elements[] = {"system-out", "failure", "error", "skipped"};

struct test_case {
    const char *kind;
    const char *name; /* unique, since readers keep only one case of a name */
    enum result result;
    const char *type;
    const char *message;
    struct texts lines;
};

struct test_cases {
    LIST_OF(struct test_case);
};

static enum result result_of(enum verdict verdict, bool is_binding)
{
    return verdict == VERDICT_PASS   ? RESULT_PASSED
           : !is_binding             ? RESULT_SKIPPED
           : verdict == VERDICT_FAIL ? RESULT_FAILURE
                                     : RESULT_ERROR;
}

static struct test_case case_of_whole(struct pool *pool, const struct outline *outline)
{
    const struct recovery *recovery = &outline->summary.recovery;
    struct test_case test = {"gate", outline->is_scan ? "scan" : "release",
                             result_of(outline->verdict, true), outline->state,
                             pool_format(pool, "%s: %s", outline->state,
                                         outline->reason ? outline->reason : outline->headline)};
    LIST_ADD(pool, &test.lines, test.message);
    if (recovery->action) {
        LIST_ADD(pool, &test.lines, pool_format(pool, "next: %s", recovery->action));
    }
    if (recovery->next_command) {
        LIST_ADD(pool, &test.lines, pool_format(pool, "    %s", recovery->next_command));
    }
    return test;
}

static struct test_case case_of_row(struct pool *pool, const struct answer_row *row)
{
    const char *verdict = verdict_names[row->verdict];
    return (struct test_case){"gate", row->name, result_of(row->verdict, row->is_binding), verdict,
                              pool_format(pool, "%s: %s", verdict, row->detail)};
}

static const char *describe_finding(struct pool *pool, const struct finding *finding)
{
    return pool_format(pool, "%s %s%s%s: %s%s", verdict_names[finding->verdict], finding->rule,
                       finding->path.count > 0 ? " in " : "", finding_place(pool, finding),
                       finding->message,
                       finding->waiver ? pool_format(pool, " (waived: %s)", finding->waiver) : "");
}

/* Those that block come first, so that notes never crowd them out. */
static void list_findings(struct pool *pool, const struct findings *findings, struct texts *lines)
{
    static const enum verdict order[] = {VERDICT_FAIL, VERDICT_UNKNOWN, VERDICT_NOTE};
    struct texts remedies = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        LIST_EACH(finding, findings) {
            if (finding->verdict != order[i] || lines->count == MOST_FINDINGS) {
                continue;
            }
            LIST_ADD(pool, lines, describe_finding(pool, finding));
            if (verdict_blocks(finding->verdict) && finding->remedy) {
                texts_add_once(pool, &remedies, finding->remedy);
            }
        }
    }
    if (findings->count > lines->count) {
        const char *more = pool_format(pool, "and %zu more", findings->count - lines->count);
        LIST_ADD(pool, lines, more);
    }
    LIST_EACH(remedy, &remedies) {
        LIST_ADD(pool, lines, pool_format(pool, "remedy: %s", *remedy));
    }
}

static struct test_case case_of_check(struct pool *pool, const struct answer_row *row)
{
    const struct verification *check = row->verification;
    struct test_case test = case_of_row(pool, row);
    test.kind = check->kind == CHECK_ORACLE ? "oracles" : "verifiers";
    if (check->kind == CHECK_ORACLE) {
        test.name = pool_format(pool, "%s on %s, by %s", row->name, row->detail, check->entry);
    }
    list_findings(pool, &check->findings, &test.lines);
    if (test.lines.count > 0 && verdict_blocks(findings_verdict(&check->findings))) {
        test.message = test.lines.items[0];
    }
    return test;
}

static struct test_cases gather_cases(struct pool *pool, const struct outline *outline)
{
    struct test_cases cases = {0};
    LIST_ADD(pool, &cases, case_of_whole(pool, outline));
    LIST_EACH(row, &outline->verdicts) {
        LIST_ADD(pool, &cases, case_of_row(pool, row));
    }
    LIST_EACH(row, &outline->checks) {
        LIST_ADD(pool, &cases, case_of_check(pool, row));
    }
    LIST_EACH(gap, &outline->summary.not_covered) {
        LIST_ADD(pool, &cases,
                 (struct test_case){"not_covered", *gap, RESULT_SKIPPED, .message = "not covered"});
    }
    return cases;
}

static void write_case(struct pool *pool, const struct test_case *test, struct buffer *out)
{
    const char *element = result_elements[test->result];
    markup_format(out, "    <testcase classname=\"holdgate.%s\" name=\"%s\" time=\"0\">",
                  test->kind, test->name);
    if (test->result != RESULT_PASSED || test->lines.count > 0) {
        markup_format(out, "\n      <%s", element);
        if (test->result == RESULT_FAILURE || test->result == RESULT_ERROR) {
            markup_format(out, " type=\"%s\"", test->type);
        }
        if (test->result != RESULT_PASSED) {
            markup_format(out, " message=\"%s\"", inert_text(pool, test->message, LONGEST_TEXT));
        }
        markup_format(out, ">");
        LIST_EACH(line, &test->lines) {
            markup_format(out, "%s\n", inert_text(pool, *line, LONGEST_TEXT));
        }
        /* Some readers show only the text, and others only the message. */
        markup_format(out, "%s</%s>\n    ", test->lines.count > 0 ? "" : test->message, element);
    }
    markup_format(out, "</testcase>\n");
}

void junit_write(const struct report_subject *subject, struct buffer *out)
{
    struct pool *pool = subject->pool;
    const struct run *run = subject->run;
    struct outline outline = outline_of(pool, run);
    struct test_cases cases = gather_cases(pool, &outline);
    size_t counts[RESULT_COUNT] = {0};
    LIST_EACH(test, &cases) {
        counts[test->result]++;
    }
    markup_format(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<testsuites name=\"holdgate\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
                  cases.count, counts[RESULT_FAILURE], counts[RESULT_ERROR]);
    markup_format(out,
                  "  <testsuite name=\"holdgate: %s\" tests=\"%zu\" failures=\"%zu\" "
                  "errors=\"%zu\" skipped=\"%zu\" time=\"0\">\n    <properties>\n",
                  run_policy(run)->name, cases.count, counts[RESULT_FAILURE], counts[RESULT_ERROR],
                  counts[RESULT_SKIPPED]);
    LIST_EACH(fact, &outline.facts) {
        markup_format(out, "      <property name=\"%s\" value=\"%s\"/>\n", fact->key,
                      inert_text(pool, fact->value, LONGEST_TEXT));
    }
    markup_format(out, "    </properties>\n");
    LIST_EACH(test, &cases) {
        write_case(pool, test, out);
    }
    markup_format(out, "  </testsuite>\n</testsuites>\n");
}
