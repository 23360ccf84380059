#include "quarantine/release/publisher.h"

#include "base/os/environment.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/install.h"
#include "base/text/path.h"
#include "base/text/redactor.h"
#include "base/text/text.h"
#include "quarantine/job/secrets.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/masking.h"
#include "runner/helper.h"
#include "runner/hook.h"

#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define RUN_MARK "${run}"
enum {
    LONGEST_LINE = 1000
};

static struct texts bucket_command(struct pool *pool, const char *verb, const char *address)
{
    struct texts command = {0};
    LIST_ADD(pool, &command, install_helper_path(pool, "holdgate-s3"));
    LIST_ADD(pool, &command, verb);
    LIST_ADD(pool, &command, address);
    return command;
}

static void add_bucket_commands(struct pool *pool, const char *address, bool may_replace,
                                struct publisher *publisher)
{
    publisher->publish = bucket_command(pool, may_replace ? "replace" : "publish", address);
    publisher->check = bucket_command(pool, "check", address);
    publisher->withdraw = bucket_command(pool, "withdraw", address);
}

struct publisher publisher_for_bucket(struct pool *pool, const char *address, bool may_replace)
{
    char *name = pool_text(pool, address);
    for (size_t size = strlen(name); size > strlen(S3_SCHEME) && name[size - 1] == '/';) {
        name[--size] = '\0';
    }
    struct publisher publisher = {name, .timeout_ms = DAY_MS, .has_our_environment = true};
    add_bucket_commands(pool, name, may_replace, &publisher);
    return publisher;
}

bool publisher_find(struct pool *pool, const struct policy *policy, const char *run_id,
                    const char *name, struct publisher *out, struct error *err)
{
    struct texts known = {0};
    LIST_EACH(publisher, &policy->destinations) {
        const char *to = publisher->bucket;
        const char *mark = to ? strstr(to, RUN_MARK) : NULL;
        LIST_ADD(pool, &known, publisher->name);
        if (text_equal(publisher->name, name)) {
            *out = *publisher;
            to = mark ? pool_format(pool, "%.*s%s%s", (int)(mark - to), to, run_id,
                                    mark + strlen(RUN_MARK))
                      : to;
            if (to) {
                add_bucket_commands(pool, to, false, out);
            }
            return true;
        }
    }
    unknown_word("destination", name, &known, err);
    return known.count > 0
               ? error_advise(err, "the run's policy has these: %s", texts_join(pool, &known, ", "))
               : error_advise(err, "the run's policy has no `destinations`");
}

static bool find_secrets(struct publishing *self, struct error *err)
{
    LIST_EACH(name, &self->publisher.secrets) {
        const char *value = environment_get(*name);
        if (!value) {
            return error_set(
                err, ERROR_SYSTEM,
                "the destination %s needs the secret %s, which is not set in the environment",
                self->publisher.name, *name);
        }
        if (!secret_check_value(*name, value, err)) {
            return false;
        }
        pairs_set(self->evaluation->pool, &self->secrets, *name, value);
        pairs_set(self->evaluation->pool, &self->environment, *name, value);
    }
    return true;
}

static int protect(const char *path, const struct stat *status, int kind, UNUSED struct FTW *place)
{
    return kind == FTW_SL ? 0 : chmod(path, status->st_mode & 0555);
}

/* Copies, hashed on the way, so that no command can touch the store's own. Expired bytes are left
 * out. */
static bool lay_out(struct publishing *self, const struct artifacts *files, struct error *err)
{
    struct evaluation *evaluation = self->evaluation;
    const char *folder = NULL;
    if (!workspace_make_folder(&evaluation->workspace, evaluation->pool, "out", &folder, err)) {
        return false;
    }
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, folder);
    pairs_set(evaluation->pool, &self->environment, "HOLDGATE_OUT", folder);
    return evaluation->run.expiry.time != 0 ||
           (blobs_lay_out(&evaluation->blobs, files, fd, LAYOUT_COPY, err) &&
            (nftw(folder, protect, 16, FTW_PHYS | FTW_DEPTH) == 0 ||
             error_errno(err, "cannot protect %s", folder)));
}

static bool write_manifest(struct publishing *self, const char *home, const struct artifacts *files,
                           struct error *err)
{
    struct pool *pool = self->evaluation->pool;
    const char *path = path_join(pool, home, "manifest.json");
    const char *text =
        codec_dump(pool, &release_manifest_codec,
                   &(struct release_manifest){self->evaluation->run.request.run_id, *files});
    pairs_set(pool, &self->environment, "HOLDGATE_MANIFEST", path);
    return file_create(AT_FDCWD, path, 0444, text, strlen(text)) ||
           error_errno(err, "cannot write %s", path);
}

bool publishing_prepare(struct evaluation *evaluation, struct publisher publisher,
                        const char *address, struct publishing *out, struct error *err)
{
    struct pool *pool = evaluation->pool;
    struct artifacts files = run_released_files(pool, &evaluation->run);
    const char *home = NULL;
    *out = (struct publishing){evaluation, publisher};
    if (!workspace_make_folder(&evaluation->workspace, pool, "home", &home, err)) {
        return false;
    }
    const struct pair usual[] = {
        {"PATH", environment_get("PATH")},
        {"HOME", publisher.has_our_environment ? NULL : home},
        {"TMPDIR", home},
        {"LANG", "C.UTF-8"},
        {"HOLDGATE_RUN_ID", evaluation->run.request.run_id},
        {"HOLDGATE_ADDRESS", address},
    };
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (usual[i].value) {
            pairs_set(pool, &out->environment, usual[i].key, usual[i].value);
        }
    }
    LIST_EACH(variable, &publisher.environment) {
        pairs_set(pool, &out->environment, variable->key, variable->value);
    }
    return find_secrets(out, err) && write_manifest(out, home, &files, err) &&
           lay_out(out, &files, err);
}

/* It goes into the record, which every member of the project reads. */
static const char *last_line(const struct publishing *self, const struct buffer *output)
{
    struct pool *pool = self->evaluation->pool;
    char *text = redactor_apply(redactor_new(pool, &self->secrets), pool, buffer_text(output));
    size_t end = strlen(text);
    mask_log(self->evaluation, text, end);
    while (end > 0 && strchr(" \t\r\n", text[end - 1])) {
        end--;
    }
    const char *newline = memrchr(text, '\n', end);
    size_t start = newline ? (size_t)(newline - text) + 1 : 0;
    return end > 0
               ? text_to_utf8(pool, pool_bytes(pool, text + start, MIN(end - start, LONGEST_LINE)))
               : NULL;
}

struct publisher_result publishing_run(const struct publishing *publishing,
                                       const struct texts *command)
{
    struct evaluation *evaluation = publishing->evaluation;
    struct pool *pool = evaluation->pool;
    struct hook hook = {.folder = evaluation->bundle.folder,
                        publishing->environment,
                        publishing->publisher.timeout_ms,
                        !publishing->publisher.has_our_environment};
    CLEANUP(hook_result_free) struct hook_result ended = {0};
    struct error err;
    if (!bundle_stored_command(evaluation, &evaluation->bundle, command, &hook.command, &err) ||
        !hook_start_and_wait(pool, &hook, &ended, &err)) {
        return (struct publisher_result){CANNOT_EXECUTE, .problem = pool_text(pool, err.message)};
    }
    const char *printed = last_line(publishing, &ended.streams[0]);
    if (ended.wait_status == 0 && !ended.has_timed_out) {
        return (struct publisher_result){0, printed};
    }
    const char *said =
        ended.streams[1].size > 0 ? last_line(publishing, &ended.streams[1]) : printed;
    bool has_exited = !ended.has_timed_out && WIFEXITED(ended.wait_status);
    return (struct publisher_result){has_exited ? WEXITSTATUS(ended.wait_status) : -1,
                                     .problem = pool_format(pool, "its command %s%s%s",
                                                            hook_describe_end(pool, &hook, &ended),
                                                            said ? ": " : "", said ? said : "")};
}
