#include "judge.h"

#include "answers.h"
#include "base/text/text.h"
#include "kept.h"
#include "places.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/wait.h>
#include <unistd.h>

static holdgate_verdict report_denial(const holdgate_call *call, const char *program, int code,
                                      const char *denial)
{
    return holdgate_report(call, HOLDGATE_UNKNOWN, "confinement", NULL, 0,
                           "%s exited with %d after its confinement denied it something, since no "
                           "sandbox can be made here: %.*s",
                           program, code, (int)strcspn(denial, "\n"), denial);
}

static holdgate_verdict judge_exit(const holdgate_call *call, const struct settings *settings,
                                   struct process *process)
{
    const char *program = settings->program;
    int code = WEXITSTATUS(process->wait_status);
    if (code == 0) {
        return HOLDGATE_PASS;
    }
    const char *said = process_last_line(process);
    const char *denial = process_find_denial(process, "");
    if (denial) {
        return report_denial(call, program, code, denial);
    }
    if (settings->means_fail[code]) {
        return *said ? holdgate_fail(call, NULL, 0, "%s", said)
                     : holdgate_fail(call, NULL, 0, "%s exited with %d", program, code);
    }
    return holdgate_unknown(call, NULL, 0, "%s exited with %d, %s%s%s", program, code,
                            settings->read ? "and no result says why" : "which is not in fail_exit",
                            *said ? ": " : "", said);
}

static void add_doubt(struct results *results, const char *rule, const char *message)
{
    LIST_ADD(results->pool, results, (struct result){HOLDGATE_UNKNOWN, rule, message});
}

static void doubt_source(struct results *results, const char *source, const char *problem)
{
    if (problem) {
        add_doubt(results, "results", pool_format(results->pool, "%s: %s", source, problem));
    }
}

static void read_files(const struct settings *settings, const char *folder, struct results *results)
{
    struct kept kept;
    if (!kept_find(results->pool, folder, &settings->results, &kept)) {
        doubt_source(results, "the program's folder", strerror(errno));
    }
    LIST_EACH(glob, &settings->results) {
        doubt_source(results, glob->text,
                     kept_has(&kept, glob) ? NULL : "no such file was written");
    }
    LIST_EACH(name, &kept.names) {
        AUTO_BUFFER text = {0};
        doubt_source(results, *name,
                     kept_read(&kept, *name, LARGEST_RESULTS, &text)
                         ? settings->read(results, buffer_text(&text), text.size)
                         : strerror(errno));
    }
}

static void read_output(const struct settings *settings, const struct output *output,
                        struct results *results)
{
    doubt_source(results, "standard output",
                 output->was_cut ? "it is too long"
                 : text_is_blank(output->text)
                     ? "it is empty"
                     : settings->read(results, output->text, output->size));
}

static bool has_verdict(const struct results *results, holdgate_verdict verdict)
{
    LIST_EACH(result, results) {
        if (result->verdict == verdict) {
            return true;
        }
    }
    return false;
}

static void count_tests(const holdgate_call *call, uint64_t least, struct results *results)
{
    struct pool *pool = results->pool;
    call->add_evidence(call, "tests_run", pool_format(pool, "%" PRIu64, results->tests_run));
    call->add_evidence(call, "tests_skipped",
                       pool_format(pool, "%" PRIu64, results->tests_skipped));
    if (results->tests_run < least && !has_verdict(results, HOLDGATE_UNKNOWN)) {
        add_doubt(results, "min_tests",
                  pool_format(pool, "%" PRIu64 " test%s ran, and at least %" PRIu64 " must",
                              results->tests_run, text_plural(results->tests_run), least));
    }
}

/* A test that the weaker confinement may have broken says nothing of the artifact. */
static const char *excuse_denied_tests(const struct process *process, struct results *results)
{
    AUTO_BUFFER said = {0};
    LIST_EACH(result, results) {
        if (result->trace && !process->was_sandboxed) {
            buffer_format(&said, "%s\n", result->trace);
        }
    }
    const char *denial = said.size > 0 ? process_find_denial(process, said.bytes) : NULL;
    LIST_EACH(result, results) {
        result->verdict = denial ? HOLDGATE_UNKNOWN : result->verdict;
    }
    return pool_text(results->pool, denial);
}

static void report_result(const struct places *places, const struct result *result)
{
    uint64_t line = result->line;
    const holdgate_file *file =
        result->trace ? places_find_in_trace(places, result->trace, &line) : NULL;
    file = file || !result->path ? file : places_find(places, result->path);
    AUTO_BUFFER message = {0};
    if (!file && result->path) {
        buffer_format(&message, line > 0 ? "%s:%" PRIu64 ": " : "%s: ", result->path, line);
    }
    buffer_add_text(&message, result->message);
    places->call->add_finding(places->call, result->verdict, result->rule, file, file ? line : 0,
                              buffer_text(&message));
}

/* The worst go first, since the host lists only so many. */
static void report_results(const holdgate_call *call, const struct process *process,
                           const struct results *results)
{
    static const holdgate_verdict order[] = {HOLDGATE_FAIL, HOLDGATE_UNKNOWN, HOLDGATE_NOTE};
    char here[PATH_MAX];
    bool is_here = !process->was_sandboxed && getcwd(here, sizeof(here));
    struct places places = places_index(call, results->pool, is_here ? here : "/out");
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        LIST_EACH(result, results) {
            if (result->verdict == order[i]) {
                report_result(&places, result);
            }
        }
    }
}

static holdgate_verdict judge_results(const holdgate_call *call, const struct settings *settings,
                                      struct process *process)
{
    AUTO_POOL pool = {0};
    struct results results = {&pool, settings->threshold};
    if (settings->results.count > 0) {
        read_files(settings, process->folder, &results);
    } else {
        read_output(settings, &process->out, &results);
    }
    if (settings->read == junit_read) {
        count_tests(call, settings->min_tests, &results);
    } else if (results.tools.count > 0) {
        call->add_evidence(call, "tools", texts_join(&pool, &results.tools, ", "));
    }

    /* What explains the results comes before them. */
    const char *denial = excuse_denied_tests(process, &results);
    holdgate_verdict verdict =
        denial ? report_denial(call, settings->program, WEXITSTATUS(process->wait_status), denial)
        : has_verdict(&results, HOLDGATE_FAIL) ? HOLDGATE_FAIL
                                               : judge_exit(call, settings, process);
    report_results(call, process, &results);
    return verdict == HOLDGATE_PASS && has_verdict(&results, HOLDGATE_UNKNOWN) ? HOLDGATE_UNKNOWN
                                                                               : verdict;
}

holdgate_verdict judge_process(const holdgate_call *call, const struct settings *settings,
                               struct process *process)
{
    if (!WIFEXITED(process->wait_status)) {
        return holdgate_unknown(call, NULL, 0, "%s was ended by a signal (%s)", settings->program,
                                strsignal(WTERMSIG(process->wait_status)));
    }
    char code[16];
    snprintf(code, sizeof(code), "%d", WEXITSTATUS(process->wait_status));
    call->add_evidence(call, "exit_code", code);
    if (settings->read) {
        return judge_results(call, settings, process);
    }
    holdgate_verdict verdict = answers_relay(call, &process->out);
    /* An answer of PASS from a program that then failed is not to be believed. */
    return verdict == HOLDGATE_PASS ? judge_exit(call, settings, process) : verdict;
}
