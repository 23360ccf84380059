#include "quarantine/release/publisher.h"

#include "base/os/environment.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/install.h"
#include "base/text/path.h"
#include "base/text/redactor.h"
#include "base/text/text.h"
#include "quarantine/job/secrets.h"
#include "quarantine/policy/publisher_keys.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/masking.h"
#include "runner/helper.h"
#include "runner/hook.h"
#include "store/records/publication.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define RUN_MARK "${run}"
enum {
    LONGEST_LINE = 1000,
    SHELL_SAYS_KILLED = 128, /* plus the signal that ended a command of its own */
};

static struct texts bucket_command(struct pool *pool, const char *verb, const char *address)
{
    struct texts command = {0};
    LIST_ADD(pool, &command, install_helper_path(pool, "holdgate-s3"));
    LIST_ADD(pool, &command, verb);
    LIST_ADD(pool, &command, address);
    return command;
}

static void add_bucket_commands(struct pool *pool, const char *address, struct publisher *publisher)
{
    publisher->bucket = address;
    publisher->publish =
        bucket_command(pool, publisher->may_replace ? "replace" : "publish", address);
    publisher->check = bucket_command(pool, "check", address);
    publisher->withdraw = bucket_command(pool, "withdraw", address);
}

bool publisher_for_bucket(struct pool *pool, const char *address, bool may_replace,
                          struct publisher *out, struct error *err)
{
    if (!is_bucket_address(address)) {
        return error_set(
            err, ERROR_USAGE,
            "cannot release to %s: it is not s3://BUCKET/PREFIX, with a plain path as its prefix",
            address);
    }
    const char *name = pool_bytes(pool, address, strlen(address) - text_ends_with(address, "/"));
    *out = (struct publisher){name, .may_replace = may_replace, .timeout_ms = DAY_MS,
                              .has_our_environment = true};
    add_bucket_commands(pool, name, out);
    return true;
}

/* Gives `text` with each `word` in it, which is not empty, changed. */
static char *with_each(struct pool *pool, const char *text, const char *word, const char *instead)
{
    AUTO_BUFFER changed = {0};
    for (const char *at; (at = strstr(text, word)); text = at + strlen(word)) {
        buffer_format(&changed, "%.*s%s", (int)(at - text), text, instead);
    }
    return pool_format(pool, "%s%s", buffer_text(&changed), text);
}

bool publisher_find(struct pool *pool, const struct policy *policy, const char *run_id,
                    const char *name, struct publisher *out, struct error *err)
{
    struct texts known = {0};
    LIST_EACH(publisher, &policy->destinations) {
        LIST_ADD(pool, &known, publisher->name);
        if (text_equal(publisher->name, name)) {
            *out = *publisher;
            if (publisher->bucket) {
                add_bucket_commands(pool, with_each(pool, publisher->bucket, RUN_MARK, run_id),
                                    out);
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

static bool lay_out(struct publishing *self, const struct artifacts *files, struct error *err)
{
    struct evaluation *evaluation = self->evaluation;
    const char *folder = NULL;
    if (!workspace_make_folder(&evaluation->workspace, evaluation->pool, "out", &folder, err)) {
        return false;
    }
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, folder);
    if (!blobs_lay_out(&evaluation->blobs, files, fd, LAYOUT_COPY, err)) {
        return false;
    }
    if (nftw(folder, protect, 16, FTW_PHYS | FTW_DEPTH) != 0) {
        return error_errno(err, "cannot protect %s", folder);
    }
    pairs_set(evaluation->pool, &self->environment, "HOLDGATE_OUT", folder);
    return true;
}

/* Copies, hashed on the way, so that no command can touch the store's own. */
bool publishing_copy_files(struct publishing *publishing, struct error *err)
{
    return run_check_bytes_kept(&publishing->evaluation->run, err) &&
           lay_out(publishing, &publishing->files, err);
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

/* What is being withdrawn needs none. */
static bool write_attestation(struct publishing *self, const char *home, struct error *err)
{
    AUTO_BUFFER text = {0};
    const struct gate *gate = self->evaluation->gate;
    const struct run *run = &self->evaluation->run;
    const char *path = path_join(gate->pool, home, "attestation.intoto.jsonl");
    const char *predicate = self->publisher.has_our_environment ? gate->attester.predicate
                                                                : self->publisher.attestation;
    if (!predicate || !state_is_releasable(run_state(run))) {
        return true;
    }
    if (!gate->attester.attest) {
        return error_set(err, ERROR_SYSTEM,
                         "the destination %s takes an attestation, and no --key was given",
                         self->publisher.name);
    }
    pairs_set(gate->pool, &self->environment, "HOLDGATE_ATTESTATION", path);
    return gate->attester.attest(gate, run, predicate, &text, err) &&
           (file_create(AT_FDCWD, path, 0444, text.bytes, text.size) ||
            error_errno(err, "cannot write %s", path));
}

bool publishing_prepare(struct evaluation *evaluation, struct publisher publisher,
                        const char *address, struct publishing *out, struct error *err)
{
    struct pool *pool = evaluation->pool;
    struct artifacts files = run_released_files(pool, &evaluation->run);
    const char *home = NULL;
    *out = (struct publishing){evaluation, publisher, .files = files};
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
           write_attestation(out, home, err) && lay_out(out, &(struct artifacts){0}, err);
}

/* It goes into the record, which every member of the project reads. */
static const char *last_line(const struct publishing *self, const struct buffer *output)
{
    struct pool *pool = self->evaluation->pool;
    char *text = redactor_apply(redactor_new(pool, &self->secrets), pool, buffer_text(output));
    /* Where the store is, is none of their business, and the workspace will be gone. */
    text = with_each(pool, text, self->evaluation->workspace.path, "...");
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
    struct hook hook = {
        .folder = publishing->publisher.has_our_environment ? "." : evaluation->bundle.folder,
        publishing->environment,
        publishing->publisher.timeout_ms,
        !publishing->publisher.has_our_environment,
        .is_interruptible = true};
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
    int code =
        !ended.has_timed_out && WIFEXITED(ended.wait_status) ? WEXITSTATUS(ended.wait_status) : -1;
    bool is_unknown = code == PUBLISH_SAYS_UNKNOWN ||
                      (code > SHELL_SAYS_KILLED && code <= SHELL_SAYS_KILLED + SIGRTMAX);
    return (struct publisher_result){is_unknown ? -1 : code,
                                     .problem = pool_format(pool, "its command %s%s%s",
                                                            hook_describe_end(pool, &hook, &ended),
                                                            said ? ": " : "", said ? said : "")};
}

bool publishing_probe(const struct publishing *publishing, struct error *err)
{
    const struct publisher *publisher = &publishing->publisher;
    struct texts command =
        bucket_command(publishing->evaluation->pool,
                       publisher->may_replace ? "may-replace" : "may-publish", publisher->bucket);
    struct publisher_result result = publishing_run(publishing, &command);
    return result.exit_code == 0 || error_set(err, ERROR_SYSTEM, "cannot publish to %s: %s",
                                              publisher->name, result.problem);
}
