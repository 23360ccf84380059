/* Putting the artifacts to the policy's oracles. */
#include "quarantine/verify/oracles.h"

#include "base/data/map.h"
#include "base/os/progress.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "oracles/client.h"
#include "quarantine/verify/masking.h"
#include "quarantine/verify/verify.h"
#include "runner/limits.h"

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

static bool view_policy_files(struct evaluation *evaluation, const struct oracle_use *use,
                              struct read_only_view *out, struct error *err)
{
    const struct stored_policy *policy = &evaluation->bundle;
    struct texts wanted = {0};
    LIST_EACH(files, &policy->oracles) {
        wanted = text_equal(files->entry, use->entry) ? files->names : wanted;
    }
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

/* `setting` comes with the artifacts, inputs, receipt and limits filled in. */
static bool start(struct evaluation *evaluation, const struct oracle_use *use,
                  struct oracle_setting *setting, struct oracle_client *out, struct error *err)
{
    setting->config = use->with;
    setting->environment = use->environment;
    return evaluation_mounts(evaluation, &use->mounts, &setting->mounts, err) &&
           view_policy_files(evaluation, use, &setting->files, err) &&
           oracle_client_start(out, evaluation->pool, &evaluation->blobs,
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
    return start(evaluation, use, &setting, client, err);
}

/* What every oracle of a round is shown: all but the artifacts that a verifier failed. */
static bool prepare_showing(struct evaluation *evaluation, struct oracle_setting *out,
                            struct error *err)
{
    struct pool *pool = evaluation->pool;
    const struct run *run = &evaluation->run;
    struct map failed = {0};
    LIST_EACH(verification, &run->verifications) {
        LIST_EACH(finding, &verification->findings) {
            if (verification->round == run_round(run) && finding->verdict == VERDICT_FAIL &&
                finding->path.count > 0) {
                map_put(pool, &failed, finding->path.items[0], finding);
            }
        }
    }
    struct artifacts shown = {0};
    struct texts media_types = {0};
    LIST_EACH(artifact, &run->artifacts) {
        if (!map_get(&failed, artifact->path) && !artifact->purged) {
            const char *media_type = run_media_type(run, artifact);
            LIST_ADD(pool, &shown, *artifact);
            LIST_ADD(pool, &media_types, media_type ? media_type : "");
        }
    }
    AUTO_JSON *receipt = codec_encode(&receipt_codec, &run->receipt);
    struct artifacts inputs;
    *out = (struct oracle_setting){.receipt = value_from_json(pool, receipt),
                                   .taken_at = run->intake.taken_at};
    bool ok = read_only_view_make(pool, &evaluation->blobs, &shown, &out->artifacts, err) &&
              evaluation_inputs(evaluation, &inputs, err) &&
              read_only_view_make(pool, &evaluation->blobs, &inputs, &out->inputs, err);
    out->artifacts.media_types = media_types;
    return ok;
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
                   const struct answer *answer)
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
        .log = mask_text(evaluation, answer->log),
    };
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

static bool consult(struct evaluation *evaluation, const struct oracle_use *use,
                    struct oracle_setting setting, const struct texts *subjects,
                    const struct observer *observer, struct error *err)
{
    AUTO_ORACLE_CLIENT client = {0};
    setting.limits = limits_with_defaults(use->limits, DEFAULT_ORACLE_WALL_MS);
    if (!start(evaluation, use, &setting, &client, err)) {
        return false;
    }
    struct checker checker = {.sha256 = *plugin_of(evaluation, use),
                              .config_sha256 = config_digest(&setting)};
    size_t step = use->scope == SCOPE_ALL ? subjects->count : 1;
    bool has_failed = false;
    PROGRESS_SCOPE;
    for (size_t i = 0; i < subjects->count; i += step) {
        struct question question = {QUESTION_CHECK, {subjects->items + i, step}};
        struct answer answer;
        if (!evaluation->debug_wrapper) {
            progress_at("asking an oracle",
                        pool_format(evaluation->pool, "%s: %s", use->use,
                                    step == 1 ? subjects->items[i] : "all of its files"));
        }
        if (!oracle_client_ask(&client, evaluation->pool, &question, &answer, err)) {
            return false;
        }
        record(evaluation, use, checker, &question.subjects, &answer);
        /* Lost in a crash, a FAIL would become an UNKNOWN, which a reviewer can accept. */
        bool is_first_failure = answer.verdict == VERDICT_FAIL && !has_failed;
        has_failed |= is_first_failure;
        if (is_first_failure && observer && !observer->on_failure(observer->context, err)) {
            return false;
        }
    }
    return true;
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
    struct oracle_setting showing;
    if (!oracles_are_wanted(evaluation)) {
        return true;
    }
    bool ok = prepare_showing(evaluation, &showing, err);
    for (size_t i = 0; ok && i < evaluation->policy.outputs.count; i++) {
        struct texts subjects = {0};
        LIST_EACH(path, &round->expectations.items[i].paths) {
            if (file_at(&showing.artifacts.contents, *path)) {
                LIST_ADD(evaluation->pool, &subjects, *path);
            }
        }
        LIST_EACH(use, &evaluation->policy.outputs.items[i].oracles) {
            ok = ok && (subjects.count == 0 ||
                        consult(evaluation, use, showing, &subjects, observer, err));
        }
    }
    return ok;
}
