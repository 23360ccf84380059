/* Putting the artifacts to the policy's oracles. */
#include "quarantine/verify/oracles.h"

#include "base/os/parallel.h"
#include "base/os/progress.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "oracles/client.h"
#include "quarantine/verify/attachments.h"
#include "quarantine/verify/masking.h"
#include "quarantine/verify/showing.h"
#include "quarantine/verify/verify.h"
#include "runner/limits.h"
#include "runner/network/describe.h"

#include <errno.h>
#include <string.h>

#define DEFAULT_ORACLE_WALL_MS (5 * MINUTE_MS)
#define LONGEST_INTRODUCTION_MS (20 * SECOND_MS)

/* In the scratch folder, a file from outside the policy's folder loses the way that led to it. */
static const char *scratch_name(const char *path)
{
    while (path[0] == '/' || text_starts_with(path, "../")) {
        path = strchr(path, '/') + 1;
    }
    return path;
}

/* The name under which one of the policy's files is among `names`, or NULL. */
static const char *name_among(struct pool *pool, const struct texts *names, const char *path)
{
    LIST_EACH(name, names) {
        const char *plain = path_normalize(pool, *name);
        if (path_is_within(path, plain)) {
            return text_equal(path, plain) ? *name : path;
        }
    }
    return NULL;
}

static struct oracle_files needs_of(const struct evaluation *evaluation,
                                    const struct oracle_use *use)
{
    struct oracle_files needs = {0};
    LIST_EACH(files, &evaluation->bundle.oracles) {
        needs = text_equal(files->entry, use->entry) ? *files : needs;
    }
    return needs;
}

static bool view_policy_files(struct evaluation *evaluation, const struct oracle_use *use,
                              struct read_only_view *out, struct error *err)
{
    const struct stored_policy *policy = &evaluation->bundle;
    struct texts wanted = needs_of(evaluation, use).names;
    struct artifacts contents = {0};
    struct texts names = {0};
    LIST_EACH(file, &policy->files) {
        const char *name = name_among(evaluation->pool, &wanted, file->path);
        if (name) {
            LIST_ADD(evaluation->pool, &names, name);
            LIST_ADD(evaluation->pool, &contents, *file);
            LIST_LAST(&contents)->path =
                scratch_name(text_starts_with(file->path, "./") ? file->path + 2 : file->path);
        }
    }
    bool ok = read_only_view_make(evaluation->pool, &evaluation->blobs, &contents, out, err);
    out->names = names;
    return ok;
}

static const struct digest *plugin_of(const struct evaluation *evaluation,
                                      const struct oracle_use *use)
{
    static const struct digest none;
    const struct artifact *plugin = artifacts_find(&evaluation->bundle.plugins, use->use);
    return plugin ? &plugin->sha256 : &none;
}

/* Adds what is this use's own. */
static bool complete_setting(struct evaluation *evaluation, const struct oracle_use *use,
                             struct oracle_setting *setting, struct error *err)
{
    setting->config = use->with;
    setting->environment = use->environment;
    return evaluation_mounts(evaluation, &use->mounts, &setting->mounts, err) &&
           view_policy_files(evaluation, use, &setting->files, err);
}

static bool start_host(struct evaluation *evaluation, const struct oracle_use *use,
                       struct oracle_setting *setting, struct oracle_client *out, struct error *err)
{
    return oracle_client_start(out, evaluation->pool, &evaluation->blobs,
                               plugin_of(evaluation, use), setting, evaluation->debug_wrapper, err);
}

bool oracle_introduce(struct evaluation *evaluation, const struct oracle_use *use,
                      struct oracle_client *client, struct error *err)
{
    struct oracle_setting setting = {.limits =
                                         limits_with_defaults(use->limits, DEFAULT_ORACLE_WALL_MS)};
    setting.limits.wall_ms = MIN(setting.limits.wall_ms, LONGEST_INTRODUCTION_MS);
    oracle_client_stop(client);
    if (!read_only_view_make(evaluation->pool, &evaluation->blobs, &(struct artifacts){0},
                             &setting.artifacts, err)) {
        return false;
    }
    setting.inputs = setting.artifacts;
    return complete_setting(evaluation, use, &setting, err) &&
           start_host(evaluation, use, &setting, client, err);
}

static struct digest config_digest(const struct oracle_setting *setting)
{
    AUTO_BUFFER json = {0};
    struct hasher hasher = {0};
    value_write_json(&setting->config, &json);
    hasher_add_text(&hasher, json.bytes);
    hasher_add_text(&hasher, artifacts_digest(&setting->files.contents).hex);
    return hasher_finish(&hasher);
}

static const struct artifact *file_at(const struct artifacts *artifacts, const char *path)
{
    return artifacts_resolve(artifacts, artifacts_find(artifacts, path));
}

static void record(struct evaluation *evaluation, const struct oracle_use *use,
                   struct checker checker, const struct texts *subjects,
                   const struct answer *answer, struct artifacts attachments)
{
    struct pool *pool = evaluation->pool;
    checker.name = answer->name ? answer->name : use->use;
    checker.version = answer->version;
    struct verification verification = {
        .check = use->use,
        .kind = CHECK_ORACLE,
        .verdict = answer->verdict,
        .findings = answer->findings,
        .covered = subjects->count == 1 ? subjects->items[0]
                                        : pool_format(pool, "%zu files", subjects->count),
        .checker = checker,
        .evidence = answer->evidence,
        .entry = use->entry,
        .advisory = use->advisory,
        .paths = *subjects,
        .also_covers = answer->also_covers,
        .attachments = attachments,
        .network = answer->network,
        .log = mask_text(evaluation, answer->log),
    };
    mask_requests(evaluation, &verification.network);
    LIST_EACH(pair, &verification.evidence) {
        pair->value = mask_text(evaluation, pair->value);
    }
    const char *not_covered = pairs_get(&answer->evidence, "not_covered");
    if (not_covered) {
        LIST_ADD(pool, &verification.not_covered, not_covered);
    }
    LIST_EACH(path, subjects) {
        LIST_ADD(pool, &verification.digests,
                 file_at(&evaluation->run.artifacts, *path)->sha256.hex);
    }
    LIST_EACH(finding, &verification.findings) {
        finding->message = mask_text(evaluation, finding->message);
        if (finding->path.count == 0 && subjects->count == 1) {
            LIST_ADD(pool, &finding->path, subjects->items[0]);
        }
    }
    round_add(evaluation, verification);
}

/* One use of an oracle, and the hosts that answer for it side by side. */
struct panel {
    struct evaluation *evaluation;
    const struct oracle_use *use;
    struct oracle_setting setting;
    const struct observer *observer;
    struct inspector *inspector; /* of attachments */
    struct checker checker;
    bool has_failed;
    size_t finding_count;
    size_t count;
    struct oracle_client hosts[MOST_THREADS];
    const char *attachment_folders[MOST_THREADS];
};

static bool start_hosts(struct panel *self, size_t question_count, struct error *err)
{
    struct evaluation *evaluation = self->evaluation;
    struct oracle_setting *setting = &self->setting;
    const struct oracle_use *use = self->use;
    size_t wanted = evaluation->debug_wrapper ? 1 : MIN(question_count, parallel_thread_count());
    setting->limits = limits_with_defaults(use->limits, DEFAULT_ORACLE_WALL_MS);
    bool ok = (!needs_of(evaluation, use).wants_last_release ||
               showing_add_last_release(evaluation, setting, err)) &&
              complete_setting(evaluation, use, setting, err);
    self->checker.config_sha256 = ok ? config_digest(setting) : (struct digest){0};
    for (; ok && self->count < wanted; self->count++) {
        ok = start_host(evaluation, use, setting, &self->hosts[self->count], err);
        self->attachment_folders[self->count] =
            ok ? attachments_folder(evaluation->pool, setting) : NULL;
    }
    return ok;
}

/* An oracle that was refused something may have failed for that, and not for the artifacts. */
static void note_refusals(struct pool *pool, struct answer *answer)
{
    struct findings refusals = {0};
    network_events_find(pool, &answer->network, &refusals);
    findings_add_all(pool, &answer->findings, &refusals);
    if (findings_verdict(&refusals) != VERDICT_FAIL) {
        return;
    }
    answer->verdict = VERDICT_UNKNOWN;
    LIST_EACH(finding, &answer->findings) {
        if (finding->verdict == VERDICT_FAIL) {
            finding->verdict = VERDICT_UNKNOWN;
            finding->remedy = "if the oracle needs what was refused, add it to the oracle's "
                              "`network`, and reverify with that policy";
        }
    }
}

static bool take_answer(struct panel *self, size_t host, struct error *err)
{
    struct evaluation *evaluation = self->evaluation;
    const struct texts *subjects = &self->hosts[host].question.subjects;
    struct artifacts attachments = {0};
    struct answer answer;
    if (!evaluation->debug_wrapper) {
        progress_at("asking an oracle",
                    pool_format(evaluation->pool, "%s: %s", self->use->use,
                                subjects->count == 1 ? subjects->items[0] : "all of its files"));
    }
    if (!oracle_client_receive(&self->hosts[host], evaluation->pool, &answer, err) ||
        !attachments_take(evaluation, self->inspector, self->attachment_folders[host], &answer,
                          &attachments, err)) {
        return false;
    }
    answer_thin_out(evaluation->pool, &self->finding_count, &answer);
    if (self->setting.last_release_id) {
        pairs_set(evaluation->pool, &answer.evidence, "last_release",
                  self->setting.last_release_id);
    }
    note_refusals(evaluation->pool, &answer);
    record(evaluation, self->use, self->checker, subjects, &answer, attachments);
    /* Lost in a crash, a FAIL would become an UNKNOWN, which a reviewer can accept. */
    bool is_first_failure = answer.verdict == VERDICT_FAIL && !self->has_failed;
    self->has_failed |= is_first_failure;
    return !is_first_failure || !self->observer ||
           self->observer->on_failure(self->observer->context, err);
}

/* For want of its image or a credential, which verifying again may find in place. */
static bool skip(struct panel *self, const struct texts *subjects, struct error *err)
{
    struct pool *pool = self->evaluation->pool;
    struct answer answer = {.verdict = VERDICT_UNKNOWN};
    if (err->code == ERROR_CANCELLED || err->errnum == ENOTCONN) {
        return false;
    }
    findings_add(pool, &answer.findings, RULE_CHECK_INCOMPLETE, NULL,
                 pool_format(pool, "the oracle was not asked: %s", err->message));
    record(self->evaluation, self->use, self->checker, subjects, &answer, (struct artifacts){0});
    return true;
}

/* Question i goes to host i modulo their number, so the answers are recorded in order. */
static bool consult(struct panel *self, const struct texts *subjects, struct error *err)
{
    size_t step = self->use->scope == SCOPE_ALL ? subjects->count : 1;
    size_t count = subjects->count / step;
    self->checker.sha256 = *plugin_of(self->evaluation, self->use);
    if (!showing_add_sandbox(self->evaluation, self->use, &self->setting, err)) {
        return skip(self, subjects, err);
    }
    bool ok = start_hosts(self, count, err);
    PROGRESS_SCOPE;
    for (size_t i = 0; ok && i < count + self->count; i++) {
        size_t host = i % self->count;
        ok = i < self->count || take_answer(self, host, err);
        if (ok && i < count) {
            oracle_client_send(
                &self->hosts[host],
                &(struct question){QUESTION_CHECK, {subjects->items + i * step, step}});
        }
    }
    while (self->count > 0) {
        oracle_client_stop(&self->hosts[--self->count]);
    }
    return ok;
}

bool oracles_are_wanted(const struct evaluation *evaluation)
{
    const struct round *round = LIST_LAST(&evaluation->run.rounds);
    for (size_t i = 0; i < evaluation->policy.outputs.count; i++) {
        if (evaluation->policy.outputs.items[i].oracles.count > 0 &&
            round->expectations.items[i].paths.count > 0) {
            return true;
        }
    }
    return false;
}

bool oracles_run(struct evaluation *evaluation, const struct observer *observer, struct error *err)
{
    const struct round *round = LIST_LAST(&evaluation->run.rounds);
    CLEANUP(inspector_stop) struct inspector inspector = {0};
    struct oracle_setting showing;
    if (!oracles_are_wanted(evaluation)) {
        return true;
    }
    bool ok = showing_prepare(evaluation, &showing, err);
    for (size_t i = 0; ok && i < evaluation->policy.outputs.count; i++) {
        struct texts subjects = {0};
        LIST_EACH(path, &round->expectations.items[i].paths) {
            if (file_at(&showing.artifacts.contents, *path)) {
                LIST_ADD(evaluation->pool, &subjects, *path);
            }
        }
        LIST_EACH(use, &evaluation->policy.outputs.items[i].oracles) {
            ok = ok && (subjects.count == 0 ||
                        consult(&(struct panel){evaluation, use, showing, observer, &inspector},
                                &subjects, err));
        }
    }
    return ok;
}
