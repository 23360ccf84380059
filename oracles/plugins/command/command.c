/*
 * The command oracle: any program, given the artifacts' paths. It answers by its exit code, or by
 * JSON objects with a "verdict" that begin a line of its standard output.
 */
#include "mention.h"
#include "process.h"

#include <errno.h>
#include <holdgate/oracle.h>
#include <jansson.h>
#include <stdlib.h>
#include <sys/wait.h>

enum {
    EVIDENCE_SIZE = 16 * 1024
};

static const holdgate_option options[] = {
    {"run", HOLDGATE_OPTION_REQUIRED | HOLDGATE_OPTION_MAYBE_FILE,
     "the program and its first arguments; the artifacts' paths are appended"},
    {"fail_exit", 0, "the exit codes that mean FAIL; any other but 0 is UNKNOWN"},
    {"last_release", 0, "true to find the last release of the policy under $HOLDGATE_LAST_RELEASE"},
    {0},
};

static long exit_code_of(const holdgate_value *value)
{
    char *end = NULL;
    long code = value->text ? strtol(value->text, &end, 10) : 0;
    return end && *end == '\0' && code >= 1 && code <= 255 ? code : -1;
}

static bool means_fail(const holdgate_call *call, int exit_code)
{
    const holdgate_value *codes = holdgate_get(call->config, "fail_exit");
    for (size_t i = 0; i < holdgate_count(codes); i++) {
        if (exit_code_of(holdgate_item(codes, i)) == exit_code) {
            return true;
        }
    }
    return false;
}

static const char **build_argv(const holdgate_call *call)
{
    const holdgate_value *run = holdgate_get(call->config, "run");
    size_t words = holdgate_count(run);
    const char **argv = calloc(words + call->subjects->count + 1, sizeof(*argv));
    for (size_t i = 0; argv && i < words; i++) {
        const char *word = holdgate_item(run, i)->text;
        /* A file from outside the policy's folder has another name in the scratch folder. */
        const holdgate_file *file = holdgate_find(call->files, word);
        argv[i] = file && (i == 0 || strncmp(word, "../", 3) == 0) ? file->path : word;
    }
    for (size_t i = 0; argv && i < call->subjects->count; i++) {
        argv[words + i] = call->subjects->items[i]->path;
    }
    return argv;
}

static const char *last_line(struct output *output)
{
    while (output->size > 0 && strchr(" \r\n", output->text[output->size - 1])) {
        output->text[--output->size] = '\0';
    }
    const char *newline = strrchr(output->text, '\n');
    return newline ? newline + 1 : output->text;
}

static const char *text_at(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

static holdgate_verdict verdict_named(const char *name)
{
    return strcasecmp(name, "PASS") == 0   ? HOLDGATE_PASS
           : strcasecmp(name, "FAIL") == 0 ? HOLDGATE_FAIL
           : strcasecmp(name, "NOTE") == 0 ? HOLDGATE_NOTE
                                           : HOLDGATE_UNKNOWN;
}

static const holdgate_file *artifact_named(const holdgate_call *call, const char *name)
{
    for (size_t i = 0; i < call->artifacts->count; i++) {
        const holdgate_file *file = call->artifacts->items[i];
        if (strcmp(file->name, name) == 0 || strcmp(file->path, name) == 0) {
            return file;
        }
    }
    return NULL;
}

static void relay_finding(const holdgate_call *call, const json_t *finding, const char *verdict)
{
    json_int_t line = json_integer_value(json_object_get(finding, "line"));
    const char *message =
        json_is_string(finding) ? json_string_value(finding) : text_at(finding, "message", "");
    call->add_finding(
        call, verdict_named(text_at(finding, "verdict", verdict)), text_at(finding, "rule", NULL),
        artifact_named(call, text_at(finding, "path", "")), line > 0 ? (uint64_t)line : 0, message);
}

static holdgate_verdict relay_answer(const holdgate_call *call, json_t *answer)
{
    const char *verdict = text_at(answer, "verdict", "");
    const char *key = NULL;
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach(json_object_get(answer, "findings"), index, item) {
        relay_finding(call, item, verdict);
    }
    if (json_object_get(answer, "message")) {
        relay_finding(call, answer, verdict);
    }
    json_object_foreach(json_object_get(answer, "evidence"), key, item) {
        char *json = json_dumps(item, JSON_ENCODE_ANY);
        call->add_evidence(call, key, json_is_string(item) ? json_string_value(item) : json);
        free(json);
    }
    const json_t *findings = json_object_get(answer, "findings");
    if (findings && !json_is_array(findings) && !json_is_null(findings)) {
        return holdgate_unknown(call, NULL, 0, "the answer's \"findings\" is not a list");
    }
    return verdict_named(verdict);
}

static holdgate_verdict worse_of(holdgate_verdict left, holdgate_verdict right)
{
    if (left == HOLDGATE_FAIL || right == HOLDGATE_FAIL) {
        return HOLDGATE_FAIL;
    }
    return left == HOLDGATE_PASS && right == HOLDGATE_PASS ? HOLDGATE_PASS : HOLDGATE_UNKNOWN;
}

/* The worst of its answers counts. An unreadable one may have been a FAIL, so it is no PASS. */
static holdgate_verdict relay_answers(const holdgate_call *call, const struct output *output)
{
    holdgate_verdict verdict = HOLDGATE_PASS;
    bool has_unread = output->dropped_a_verdict;
    for (const char *at = output->text; *(at += strspn(at, " \t\r\n"));) {
        json_error_t progress;
        json_t *json =
            *at == '{' ? json_loads(at, JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK, &progress)
                       : NULL;
        size_t length = json ? (size_t)progress.position : strcspn(at, "\n");
        if (json_object_get(json, "verdict")) {
            verdict = worse_of(verdict, relay_answer(call, json));
        } else {
            has_unread |= mentions_verdict(at, length);
        }
        json_decref(json);
        at += length;
    }
    if (has_unread && verdict == HOLDGATE_PASS) {
        return holdgate_unknown(
            call, NULL, 0,
            "it printed a \"verdict\" that is not in a JSON object at the start of a line");
    }
    return verdict;
}

/* Landlock tells nobody of its denials, so all that shows one is what the program printed. */
static const char *find_denial(const struct process *process)
{
    static const char *const signs[] = {
        "Permission denied",
        "permission denied",
        "not permitted",
        "Function not implemented",
        "Read-only file system",
        "EACCES",
        "EPERM",
        "ENOSYS",
        "out of pty devices",
    };
    const char *const texts[] = {process->err.text, process->out.text};
    for (size_t i = 0; i < 2 * sizeof(signs) / sizeof(*signs); i++) {
        const char *line = strstr(texts[i % 2], signs[i / 2]);
        while (line && line > texts[i % 2] && line[-1] != '\n') {
            line--;
        }
        if (line) {
            return line;
        }
    }
    return NULL;
}

static holdgate_verdict judge_exit(const holdgate_call *call, const char *program,
                                   struct process *process)
{
    int code = WEXITSTATUS(process->wait_status);
    const char *said = last_line(process->err.size > 0 ? &process->err : &process->out);
    if (code == 0) {
        return HOLDGATE_PASS;
    }
    const char *denial = process->was_sandboxed ? NULL : find_denial(process);
    if (denial) {
        return holdgate_report(
            call, HOLDGATE_UNKNOWN, "confinement", NULL, 0,
            "%s exited with %d after its confinement denied it something, since no "
            "sandbox can be made here: %.*s",
            program, code, (int)strcspn(denial, "\n"), denial);
    }
    if (means_fail(call, code)) {
        return *said ? holdgate_fail(call, NULL, 0, "%s", said)
                     : holdgate_fail(call, NULL, 0, "%s exited with %d", program, code);
    }
    return holdgate_unknown(call, NULL, 0, "%s exited with %d, which is not in fail_exit%s%s",
                            program, code, *said ? ": " : "", said);
}

static holdgate_verdict judge(const holdgate_call *call, const char *program,
                              struct process *process)
{
    if (!WIFEXITED(process->wait_status)) {
        return holdgate_unknown(call, NULL, 0, "%s was ended by a signal (%s)", program,
                                strsignal(WTERMSIG(process->wait_status)));
    }
    char code[16];
    snprintf(code, sizeof(code), "%d", WEXITSTATUS(process->wait_status));
    call->add_evidence(call, "exit_code", code);

    holdgate_verdict verdict = relay_answers(call, &process->out);
    /* An answer of PASS from a program that then failed is not to be believed. */
    return verdict == HOLDGATE_PASS ? judge_exit(call, program, process) : verdict;
}

static void keep_output(const holdgate_call *call, const char *key, const struct output *output)
{
    if (output->size > 0) {
        call->add_evidence(call, key,
                           output->text +
                               (output->size > EVIDENCE_SIZE ? output->size - EVIDENCE_SIZE : 0));
    }
}

static holdgate_verdict check(const holdgate_call *call)
{
    __attribute__((cleanup(process_free))) struct process process = {0};
    const char *program = holdgate_item(holdgate_get(call->config, "run"), 0)->text;
    const char **argv = build_argv(call);
    bool has_run = argv && process_run(call, argv, NULL, &process);
    int problem = errno;
    free(argv);
    if (!has_run) {
        return holdgate_unknown(
            call, NULL, 0, "%s could not be started: %s%s", program, strerror(problem),
            problem == E2BIG ? "" : " (an oracle sees /usr, its `files` and its `mounts`)");
    }
    keep_output(call, "stdout", &process.out);
    keep_output(call, "stderr", &process.err);
    return judge(call, program, &process);
}

static holdgate_verdict validate(const holdgate_call *call)
{
    const holdgate_value *run = holdgate_get(call->config, "run");
    const holdgate_value *codes = holdgate_get(call->config, "fail_exit");
    if (strcmp(holdgate_text(call->config, "last_release", ""), "true") == 0) {
        call->want_last_release(call);
    }
    bool is_words = holdgate_count(run) > 0 && !(run->text && strchr(run->text, ' '));
    for (size_t i = 0; i < holdgate_count(run); i++) {
        is_words = is_words && holdgate_item(run, i)->text;
    }
    if (!is_words) {
        return holdgate_fail(call, NULL, 0,
                             "run must be a list of words, such as [python3, check.py]");
    }
    for (size_t i = 0; i < holdgate_count(codes); i++) {
        if (exit_code_of(holdgate_item(codes, i)) < 0) {
            return holdgate_fail(call, NULL, 0, "fail_exit takes exit codes from 1 to 255, not %s",
                                 holdgate_item(codes, i)->json);
        }
    }
    return HOLDGATE_PASS;
}

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD,
    "command",
    HOLDGATE_VERSION,
    "A program of your own accepts the file",
    check,
    options,
    validate,
};
