/*
 * The command oracle: any program. It answers by its exit code, by JSON objects of Holdgate's own,
 * or in SARIF or JUnit XML.
 */
#include "judge.h"
#include "kept.h"

#include <errno.h>

enum {
    EVIDENCE_SIZE = 16 * 1024
};

static const char *const *build_argv(const holdgate_call *call, struct pool *pool,
                                     const struct settings *settings)
{
    const holdgate_value *run = holdgate_get(call->config, "run");
    struct texts argv = {0};
    for (size_t i = 0; i < holdgate_count(run); i++) {
        const char *word = holdgate_item(run, i)->text;
        /* A file from outside the policy's folder has another name in the scratch folder. */
        const holdgate_file *file = holdgate_find(call->files, word);
        LIST_ADD(pool, &argv, file && (i == 0 || strncmp(word, "../", 3) == 0) ? file->path : word);
    }
    for (size_t i = 0; settings->appends_paths && i < call->subjects->count; i++) {
        LIST_ADD(pool, &argv, call->subjects->items[i]->path);
    }
    LIST_ADD(pool, &argv, NULL);
    return argv.items;
}

static const char *const *globs_to_keep(struct pool *pool, const struct settings *settings)
{
    struct texts keep = {0};
    LIST_EACH(glob, &settings->results) {
        LIST_ADD(pool, &keep, glob->text);
    }
    LIST_EACH(glob, &settings->attachments) {
        LIST_ADD(pool, &keep, glob->text);
    }
    LIST_ADD(pool, &keep, NULL);
    return keep.items;
}

static void keep_output(const holdgate_call *call, const char *key, const struct output *output)
{
    if (output->size > 0) {
        call->add_evidence(call, key,
                           output->text +
                               (output->size > EVIDENCE_SIZE ? output->size - EVIDENCE_SIZE : 0));
    }
}

/* A PASS needs each file that is named outright. A pattern may be for what only failures leave. */
static void attach_files(const holdgate_call *call, const struct globs *globs, const char *folder,
                         holdgate_verdict verdict)
{
    AUTO_POOL pool = {0};
    struct kept kept;
    if (!kept_find(&pool, folder, globs, &kept)) {
        holdgate_report(call, HOLDGATE_UNKNOWN, "attach", NULL, 0, "the program's folder: %s",
                        strerror(errno));
    }
    LIST_EACH(glob, globs) {
        if (verdict == HOLDGATE_PASS && !strpbrk(glob->text, "*?") && !kept_has(&kept, glob)) {
            holdgate_report(call, HOLDGATE_UNKNOWN, "attach", NULL, 0,
                            "%s: no such file was written", glob->text);
        }
    }
    kept_attach(call, &kept);
}

static holdgate_verdict check(const holdgate_call *call)
{
    AUTO_POOL pool = {0};
    CLEANUP(process_free) struct process process = {0};
    struct settings settings;
    if (!settings_read(call, &pool, &settings)) {
        return HOLDGATE_UNKNOWN;
    }
    bool prints_results = settings.read && settings.results.count == 0;
    if (!process_run(call, build_argv(call, &pool, &settings), globs_to_keep(&pool, &settings),
                     prints_results ? LARGEST_RESULTS : 0, &process)) {
        int problem = errno;
        return holdgate_unknown(call, NULL, 0, "%s could not be started: %s%s", settings.program,
                                process.problem ? process.problem : strerror(problem),
                                problem == E2BIG
                                    ? " (append_paths: false leaves the artifacts' paths out)"
                                    : " (an oracle sees /usr, its `files` and its `mounts`)");
    }
    keep_output(call, "stdout", &process.out);
    keep_output(call, "stderr", &process.err);
    holdgate_verdict verdict = judge_process(call, &settings, &process);
    attach_files(call, &settings.attachments, process.folder, verdict);
    return verdict;
}

static holdgate_verdict validate(const holdgate_call *call)
{
    AUTO_POOL pool = {0};
    struct settings settings;
    if (!settings_read(call, &pool, &settings)) {
        return HOLDGATE_FAIL;
    }
    if (settings.wants_last_release) {
        call->want_last_release(call);
    }
    return HOLDGATE_PASS;
}

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD,
    "command",
    HOLDGATE_VERSION,
    "A program of your own accepts the file",
    check,
    settings_options,
    validate,
};
