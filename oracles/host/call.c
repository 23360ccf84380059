#include "oracles/host/call.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_FINDINGS = 1000,
    MOST_EVIDENCE = 100,
    LONGEST_MESSAGE = 4096,
    LONGEST_EVIDENCE = 64 * 1024
};

_Static_assert(HOLDGATE_NULL == VALUE_NULL && HOLDGATE_NUMBER == VALUE_NUMBER &&
                   HOLDGATE_MAP == VALUE_MAP,
               "the two sets of kinds are numbered alike");

/* A plugin may report from several threads. */
static pthread_mutex_t answer_lock = PTHREAD_MUTEX_INITIALIZER;

static struct call *lock(const holdgate_call *public)
{
    pthread_mutex_lock(&answer_lock);
    return (struct call *)public;
}

static void unlock(UNUSED struct call **call)
{
    pthread_mutex_unlock(&answer_lock);
}

#define LOCKED CLEANUP(unlock)

static const char *copy_bounded(struct pool *pool, const char *text, size_t limit)
{
    return text ? text_to_utf8(pool, pool_bytes(pool, text, strnlen(text, limit))) : "";
}

static enum verdict verdict_from(holdgate_verdict verdict)
{
    return verdict == HOLDGATE_PASS   ? VERDICT_PASS
           : verdict == HOLDGATE_FAIL ? VERDICT_FAIL
           : verdict == HOLDGATE_NOTE ? VERDICT_NOTE
                                      : VERDICT_UNKNOWN;
}

static int open_file(UNUSED const holdgate_call *public, const holdgate_file *file)
{
    return open(file ? file->path : "", O_RDONLY | O_CLOEXEC);
}

static void add_finding(const holdgate_call *public, holdgate_verdict verdict, const char *rule,
                        const holdgate_file *file, uint64_t line, const char *message)
{
    LOCKED struct call *call = lock(public);
    struct answer *answer = &call->answer;
    enum verdict before = answer->verdict;
    /* Past the limit only a finding that makes the verdict worse is still listed. */
    answer->verdict = verdict_worst(before, verdict_from(verdict));
    if (answer->findings.count >= MOST_FINDINGS && answer->verdict == before) {
        call->unlisted_findings++;
        return;
    }
    struct finding finding = {
        .rule = copy_bounded(call->pool, rule, LONGEST_MESSAGE),
        .verdict = verdict_from(verdict),
        .line = line > 0 && line <= INT64_MAX ? (int64_t)line : NOT_OBSERVED,
        .message = copy_bounded(call->pool, message, LONGEST_MESSAGE),
    };
    if (file) {
        LIST_ADD(call->pool, &finding.path, pool_text(call->pool, file->name));
    }
    LIST_ADD(call->pool, &answer->findings, finding);
}

static void add_evidence(const holdgate_call *public, const char *key, const char *value)
{
    LOCKED struct call *call = lock(public);
    if (call->answer.evidence.count < MOST_EVIDENCE) {
        pairs_set(call->pool, &call->answer.evidence,
                  copy_bounded(call->pool, key, LONGEST_MESSAGE),
                  copy_bounded(call->pool, value, LONGEST_EVIDENCE));
    }
}

static void add_log(UNUSED const holdgate_call *public, const char *line)
{
    fprintf(stderr, "%s\n", line ? line : "");
}

static void also_covers(const holdgate_call *public, const holdgate_file *artifact)
{
    LOCKED struct call *call = lock(public);
    if (artifact && call->answer.also_covers.count < public->artifacts->count) {
        LIST_ADD(call->pool, &call->answer.also_covers, pool_text(call->pool, artifact->name));
    }
}

static void want_last_release(const holdgate_call *public)
{
    LOCKED struct call *call = lock(public);
    call->answer.wants_last_release = true;
}

static struct host_reply ask_host(struct call *call, const struct host_request *request,
                                  const struct attached_fds *fds, struct attached_fds *out_fds)
{
    struct host_reply reply = {ENOSYS};
    struct error err;
    bool ok = call->host.fd < 0 ||
              (channel_send(&call->host, &host_request_codec, request, fds, &err) &&
               channel_receive(&call->host, call->pool, &host_reply_codec, &reply, out_fds, &err));
    return ok ? reply : (struct host_reply){err.errnum != 0 ? err.errnum : EIO};
}

static struct texts texts_of(struct pool *pool, const char *const *words)
{
    struct texts texts = {0};
    for (; words && *words; words++) {
        LIST_ADD(pool, &texts, *words);
    }
    return texts;
}

static int run_program(const holdgate_call *public, const char *const *argv,
                       const char *const *keep, holdgate_process *out)
{
    LOCKED struct call *call = lock(public);
    struct host_request request = {texts_of(call->pool, argv), texts_of(call->pool, keep)};
    struct attached_fds streams = {{-1, -1}};
    struct host_reply reply = ask_host(call, &request, NULL, &streams);
    *out = (holdgate_process){(int)reply.wait_status, streams.fds[0], streams.fds[1],
                              call->kept_folder, reply.problem};
    return (int)reply.errnum;
}

/* An unconfined call keeps nothing. */
static int attach(const holdgate_call *public, const char *name, int fd)
{
    LOCKED struct call *call = lock(public);
    return call->host.fd < 0 ? 0
                             : (int)ask_host(call, &(struct host_request){.name = name},
                                             &(struct attached_fds){{fd}, 1}, NULL)
                                   .errnum;
}

static const holdgate_value *publish_value(struct pool *pool, const struct value *value)
{
    AUTO_BUFFER json = {0};
    value_write_json(value, &json);
    const holdgate_value **items = pool_array(pool, value->children.count, sizeof(*items));
    for (size_t i = 0; i < value->children.count; i++) {
        items[i] = publish_value(pool, &value->children.items[i]);
    }
    holdgate_value *public = POOL_NEW(pool, holdgate_value);
    *public = (holdgate_value){value->kind,           value->key,
                               value->text,           pool_text(pool, json.bytes),
                               value->children.count, items};
    return public;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(const holdgate_file *const *)left)->name,
                  (*(const holdgate_file *const *)right)->name);
}

static const holdgate_file *find_file(const holdgate_files *files, const char *name)
{
    const holdgate_file *wanted = &(holdgate_file){.name = name};
    const holdgate_file *const *found =
        bsearch(&wanted, files->items, files->count, sizeof(wanted), compare_names);
    return found ? *found : NULL;
}

static const holdgate_files *publish_files(struct pool *pool, const struct read_only_view *view,
                                           const char *folder)
{
    const holdgate_file **items = pool_array(pool, view->contents.count, sizeof(*items));
    size_t count = 0;
    for (size_t i = 0; i < view->contents.count; i++) {
        const struct artifact *artifact = &view->contents.items[i];
        const struct artifact *bytes = artifacts_resolve(&view->contents, artifact);
        if (bytes) {
            size_t at = (size_t)(bytes - view->contents.items);
            const char *media_type =
                at < view->media_types.count ? view->media_types.items[at] : "";
            holdgate_file *file = POOL_NEW(pool, holdgate_file);
            *file = (holdgate_file){
                .name = i < view->names.count ? view->names.items[i] : artifact->path,
                .path = path_join(pool, folder, artifact->path),
                .sha256 = bytes->sha256.hex,
                .media_type = media_type[0] ? media_type : NULL,
                .size = (uint64_t)bytes->size,
                .modified_ms = bytes->modified_at,
                .link_target = artifact->target,
                .is_executable = bytes->executable,
            };
            items[count++] = file;
        }
    }
    list_sort(items, count, sizeof(*items), compare_names);
    holdgate_files *files = POOL_NEW(pool, holdgate_files);
    *files = (holdgate_files){count, items};
    return files;
}

static void pair_up(const struct call *call, const struct oracle_setting *setting)
{
    for (size_t i = 0; i < setting->predecessors.count; i++) {
        holdgate_file *file = (holdgate_file *)find_file(call->public.artifacts,
                                                         setting->artifacts.contents.items[i].path);
        if (file) {
            file->before = find_file(call->public.last_release, setting->predecessors.items[i]);
        }
    }
}

void call_prepare(struct call *call, struct pool *pool, const struct oracle_setting *setting,
                  const char *work_folder)
{
    AUTO_JSON *deleted = json_from_texts(&setting->deleted);
    struct value deleted_value = value_from_json(pool, deleted);
    *call = (struct call){
        .pool = pool,
        .host.fd = -1,
        .answer.verdict = VERDICT_PASS, /* until a finding or the callback says otherwise */
        .public =
            {
                .struct_size = sizeof(holdgate_call),
                .abi = HOLDGATE_ORACLE_ABI,
                .config = publish_value(pool, &setting->config),
                .receipt = publish_value(pool, &setting->receipt),
                .artifacts = publish_files(pool, &setting->artifacts, setting->artifacts.path),
                .inputs = publish_files(pool, &setting->inputs, setting->inputs.path),
                .files = publish_files(pool, &setting->files, work_folder),
                .open_file = open_file,
                .add_finding = add_finding,
                .add_evidence = add_evidence,
                .add_log = add_log,
                .also_covers = also_covers,
                .taken_ms = setting->taken_at,
                .deleted = publish_value(pool, &deleted_value),
                .last_release =
                    publish_files(pool, &setting->last_release, setting->last_release.path),
                .last_release_id = setting->last_release_id ? setting->last_release_id : "",
                .want_last_release = want_last_release,
                .run_program = run_program,
                .attach = attach,
            },
    };
    pair_up(call, setting);
}

void call_set_subjects(struct call *call, const struct texts *paths)
{
    const holdgate_files *artifacts = call->public.artifacts;
    const holdgate_file **items = pool_array(call->pool, paths->count, sizeof(*items));
    holdgate_files *subjects = POOL_NEW(call->pool, holdgate_files);
    subjects->items = items;
    LIST_EACH(path, paths) {
        const holdgate_file *found = find_file(artifacts, *path);
        if (!found) {
            abort(); /* Holdgate asks only about what it has shown */
        }
        items[subjects->count++] = found;
    }
    call->public.subjects = subjects;
}

void call_conclude(struct call *call, holdgate_verdict returned)
{
    struct answer *answer = &call->answer;
    enum verdict verdict = returned == HOLDGATE_NOTE ? VERDICT_UNKNOWN : verdict_from(returned);
    if (verdict == VERDICT_UNKNOWN && returned != HOLDGATE_UNKNOWN) {
        findings_add(
            call->pool, &answer->findings, RULE_CHECK_BAD_REPLY, NULL,
            pool_format(call->pool, "the oracle returned %d, which is no verdict", (int)returned));
    } else if (verdict_worst(answer->verdict, verdict) != answer->verdict) {
        add_finding(&call->public, returned, NULL, NULL, 0,
                    verdict == VERDICT_FAIL
                        ? "the oracle answered FAIL, and gave no reason"
                        : "the oracle answered UNKNOWN (zero), and gave no reason");
    }
    answer->verdict = verdict_worst(answer->verdict, verdict);
    if (call->unlisted_findings > 0) {
        answer_note_unlisted(call->pool, answer, call->unlisted_findings);
    }
}
