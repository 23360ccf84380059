#include "verifiers/worker/worker.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/progress.h"
#include "runner/confine/confine.h"
#include "verifiers/formats/watchdog.h"
#include "verifiers/tree/tree.h"
#include "verifiers/worker/walk.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <magic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

struct worker {
    struct channel channel;
    struct pool pool;
    const char *scratch;
    struct inspection_plan plan;
    struct members tree;
    struct scanner scanner;
    struct walker walker;
    int64_t bytes_told;
    int64_t tell_at_ms;
    struct finding_counts listed;
};

/* The threads fall idle once for each such group, as the slowest of its files is finished. */
static int64_t most_files_at_once(void)
{
    enum {
        PLENTY = 4096
    };
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    return (int64_t)MIN(files.rlim_cur / 2, PLENTY);
}

/* Once there are threads, the kernel stalls for milliseconds each time that the table doubles. */
static void grow_descriptor_table(const struct worker *worker, int64_t count)
{
    UNUSED AUTO_CLOSE int fd = fcntl(worker->channel.fd, F_DUPFD_CLOEXEC, (int)count);
}

/* On top of the signatures. The engine maps each file that it scans, up to 2 GiB of it. */
static void limit_memory(size_t threads)
{
#ifndef HOLDGATE_SANITIZE
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    rlimit_lower(RLIMIT_DATA, 2 * usage.ru_maxrss * KIB + 2 * GIB + (int64_t)threads * 3 * GIB);
#endif
    (void)threads;
}

static bool confine(const struct worker *worker, struct error *err)
{
    AUTO_POOL pool = {0};
    struct view view = {0};
    view_add(&pool, &view, library_folder(&pool), ACCESS_READ);
    limit_memory(worker->scanner.thread_count);
    return confine_in_folder(&pool, worker->scratch, &view, FILTER_WORKER, err);
}

static bool open_spool(const struct worker *worker, const char *name, struct spool *out,
                       struct error *err)
{
    *out = (struct spool){.fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    return (out->fd >= 0 && unlink(name) == 0) ||
           error_errno(err, "cannot write to %s", worker->scratch);
}

static bool set_up(struct worker *worker, const struct worker_start *start, struct error *err)
{
    struct pool *pool = &worker->pool;
    struct greeting greeting = {
        .confinement = confinement_name(),
        .signatures = start->signatures,
        .build = start->build,
        .most_files = most_files_at_once(),
        .libraries =
            pool_format(pool, "%s, libmagic %d", archive_version_string(), magic_version()),
    };
    if (!scanner_open(&worker->scanner, err)) {
        return false;
    }
    if (!confine(worker, err)) {
        greeting.unconfined = pool_text(pool, err->message);
        channel_send(&worker->channel, &greeting_codec, &greeting, NULL, err);
        return false;
    }
    grow_descriptor_table(worker, greeting.most_files);
    watchdog_start();
    return (!start->engine || engine_use_scratch(start->engine, ".", err)) &&
           open_spool(worker, "spool", &worker->walker.spool, err) &&
           open_spool(worker, "measuring-spool", &worker->walker.measuring_spool, err) &&
           channel_send(&worker->channel, &greeting_codec, &greeting, NULL, err);
}

static void send_progress(void *context, const struct piece *piece, int64_t bytes_begun)
{
    struct worker *worker = context;
    if (clock_ms_until(worker->tell_at_ms) > 0) {
        return;
    }
    AUTO_POOL pool = {0};
    struct progress_update progress = {texts_join(&pool, &piece->path, "!/"),
                                       bytes_begun - worker->bytes_told, true};
    struct error found_with_the_results;
    channel_send(&worker->channel, &progress_update_codec, &progress, NULL,
                 &found_with_the_results);
    worker->bytes_told = bytes_begun;
    worker->tell_at_ms = clock_monotonic_ms() + PROGRESS_INTERVAL_MS;
}

static const char *recall(void *context, struct pool *pool, const struct texts *keys)
{
    const struct channel *channel = &((struct worker *)context)->channel;
    struct progress_update question = {.has_more = true, .asks = *keys};
    struct recalled_scans answer;
    struct error found_with_the_results;
    bool ok =
        channel_send(channel, &progress_update_codec, &question, NULL, &found_with_the_results) &&
        channel_receive(channel, pool, &recalled_scans_codec, &answer, NULL,
                        &found_with_the_results);
    return ok && answer.are_clean ? answer.are_clean : "";
}

static void remember(void *context, const struct texts *keys)
{
    struct error found_with_the_results;
    channel_send(&((struct worker *)context)->channel, &progress_update_codec,
                 &(struct progress_update){.has_more = true, .clean = *keys}, NULL,
                 &found_with_the_results);
}

static void adopt_plan(struct worker *worker)
{
    static const enum member_kind kinds[] = {
        [ARTIFACT_FILE] = MEMBER_FILE,
        [ARTIFACT_LINK] = MEMBER_SYMLINK,
        [ARTIFACT_FOLDER] = MEMBER_FOLDER,
    };
    const struct inspection_plan *plan = &worker->plan;
    LIST_EACH(artifact, &plan->artifacts) {
        LIST_ADD(&worker->pool, &worker->tree,
                 (struct member){artifact->path, artifact->target, kinds[artifact->kind]});
    }
    worker->walker.limits = &plan->limits;
    worker->walker.scanner = &worker->scanner;
    worker->scanner.on_progress = send_progress;
    worker->scanner.remember = remember;
    worker->scanner.context = worker;
    worker->scanner.lists_members = plan->lists_members;
    worker->scanner.is_scouting = plan->is_scouting;
    for (size_t family = 0; family < VERIFIER_COUNT; family++) {
        worker->scanner.is_off[family] = texts_have(&plan->checks_off, family_names[family]);
    }
    if (plan->secrets.count > 0) {
        worker->scanner.declared_secrets = redactor_new(&worker->pool, &plan->secrets);
    }
}

/* Rules that do not compile give no account of any file. */
static const char *compile_rules(struct worker *worker)
{
    struct ruleset *ruleset = &worker->scanner.yara;
    ruleset->timeout_ms = worker->plan.yara_timeout_ms;
    return worker->plan.yara.count > 0 ? ruleset_compile(ruleset, &worker->pool, &worker->plan.yara)
                                       : NULL;
}

static const char *format_places(struct pool *pool, const struct members *tree)
{
    char *digits = pool_array(pool, tree->count + 1, 1);
    for (size_t i = 0; i < tree->count; i++) {
        digits[i] = (char)('0' + tree->items[i].place);
    }
    return digits;
}

static bool check_tree(struct worker *worker, struct error *err)
{
    static const struct accounts of_names = {{
        [FAMILY_PATH] = ACCOUNT_READ,
        [FAMILY_LINK] = ACCOUNT_READ,
        [FAMILY_ENTRY] = ACCOUNT_READ,
        [FAMILY_ARCHIVE] = ACCOUNT_DOES_NOT_APPLY,
        [FAMILY_TYPE] = ACCOUNT_DOES_NOT_APPLY,
        [FAMILY_MALWARE] = ACCOUNT_DOES_NOT_APPLY,
        [FAMILY_ACTIVE] = ACCOUNT_DOES_NOT_APPLY,
        [FAMILY_SECRET] = ACCOUNT_DOES_NOT_APPLY,
        [FAMILY_YARA] = ACCOUNT_DOES_NOT_APPLY,
    }};
    AUTO_POOL pool = {0};
    struct collector findings = {.pool = &pool};
    if (!channel_receive(&worker->channel, &worker->pool, &inspection_plan_codec, &worker->plan,
                         NULL, err)) {
        return false;
    }
    adopt_plan(worker);
    bool is_system = tree_check(&worker->tree, false, &findings);
    collector_close(&findings, NULL);
    struct survey survey = {findings.kept, format_places(&pool, &worker->tree), is_system,
                            compile_rules(worker), accounts_format(&pool, &of_names)};
    return channel_send(&worker->channel, &survey_codec, &survey, NULL, err);
}

static struct walk_subject subject_at(const struct worker *worker, size_t index, int fd)
{
    const struct inspection_plan *plan = &worker->plan;
    const char *type = index < plan->declared_types.count ? plan->declared_types.items[index] : "";
    return (struct walk_subject){
        .name = plan->artifacts.items[index].path,
        .bytes = {fd, 0, plan->artifacts.items[index].size},
        .declared_type = type[0] ? type : NULL,
        .place = worker->tree.items[index].place,
    };
}

struct subjects {
    LIST_OF(struct walk_subject);
};

static bool receive_subjects(struct worker *worker, struct pool *pool, struct subjects *out,
                             struct error *err)
{
    for (struct batch batch = {.has_more = true}; batch.has_more;) {
        struct attached_fds fds;
        if (!channel_receive(&worker->channel, pool, &batch_codec, &batch, &fds, err)) {
            return false;
        }
        worker->scanner.recall = batch.recalls_scans ? recall : NULL;
        for (size_t i = 0; i < MIN(batch.files.count, fds.count); i++) {
            LIST_ADD(pool, out, subject_at(worker, (size_t)batch.files.items[i].index, fds.fds[i]));
        }
    }
    return true;
}

static bool check_files(struct worker *worker, struct error *err)
{
    AUTO_POOL pool = {0};
    struct subjects subjects = {0};
    if (!receive_subjects(worker, &pool, &subjects, err)) {
        return false;
    }
    struct pending_result *pending = pool_array(&pool, subjects.count, sizeof(*pending));
    for (size_t i = 0; i < subjects.count; i++) {
        pending[i].findings.pool = &pool;
        pending[i].findings.listed_in_run = &worker->listed;
        walk_artifact(&worker->walker, &subjects.items[i], &pending[i]);
    }
    walker_flush(&worker->walker);

    struct results results = {0};
    for (size_t i = 0; i < subjects.count; i++) {
        struct collector *findings = &pending[i].findings;
        size_t listed = findings->kept.count;
        collector_close(findings, subjects.items[i].name);
        pending[i].result.findings = findings->kept;
        pending[i].result.accounts = accounts_format(&pool, &pending[i].accounts);
        pending[i].result.is_abridged = findings->kept.count > listed;
        LIST_ADD(&pool, &results.files, pending[i].result);
        fd_close(&subjects.items[i].bytes.fd);
    }
    return channel_send(&worker->channel, &progress_update_codec, &(struct progress_update){0},
                        NULL, err) &&
           channel_send(&worker->channel, &results_codec, &results, NULL, err);
}

bool worker_serve(const struct worker_start *start, struct error *err)
{
    struct worker worker = {
        .channel = start->channel, .scratch = start->scratch, .scanner.engine = start->engine};
    bool ok = set_up(&worker, start, err) && check_tree(&worker, err);
    while (ok) {
        ok = check_files(&worker, err);
    }
    return err->errnum == EPIPE;
}
