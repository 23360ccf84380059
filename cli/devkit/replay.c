/* `oracle replay`: new oracles against stored runs. */
#include "cli/devkit/kit.h"

#include "base/data/map.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "cli/devkit/trial.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/decide.h"
#include "store/ledger/ledger.h"

static const struct field change_fields[] = {
    FIELD(struct verdict_change, path),
    FIELD(struct verdict_change, before),
    FIELD(struct verdict_change, after),
    FIELD(struct verdict_change, message),
};
static const struct codec change_codec = CODEC(struct verdict_change, change_fields);

static const struct field replayed_fields[] = {
    FIELD(struct replayed, attempt_id),
    ENUM_FIELD(struct replayed, state, state_names),
    ENUM_FIELD(struct replayed, would_be, state_names),
    LIST_FIELD(struct replayed, changes, change_codec),
};
const struct codec replayed_codec = CODEC(struct replayed, replayed_fields);

/* Puts the new plugin in the place of each that went by the same name in the stored run. */
static bool swap_plugin(struct evaluation *evaluation, const char *plugin, bool *out_applies,
                        struct error *err)
{
    struct artifacts *plugins = &evaluation->bundle.plugins;
    struct answer description;
    if (!bundle_restore(evaluation, err) ||
        !trial_describe(evaluation, &plugin, &description, err)) {
        return false;
    }
    struct digest fresh = artifacts_find(plugins, plugin)->sha256;
    LIST_EACH(verification, &evaluation->run.verifications) {
        LIST_EACH(stored, plugins) {
            bool is_namesake = text_equal(verification->checker.name, description.name) ||
                               text_equal(path_base(stored->path), path_base(plugin));
            if (verification->kind == CHECK_ORACLE &&
                text_equal(verification->check, stored->path) && is_namesake) {
                stored->sha256 = fresh;
                *out_applies = true;
            }
        }
    }
    /* The run records only what the old version asked for. */
    LIST_EACH(needs, &evaluation->bundle.oracles) {
        needs->wants_last_release = true;
    }
    return true;
}

static bool swap_policy(struct evaluation *evaluation, const struct replay *replay,
                        bool *out_applies, struct error *err)
{
    const char *name = NULL;
    if (!bundle_read_name(evaluation->pool, replay->policy_path, &name, err)) {
        return false;
    }
    *out_applies = replay->runs.count > 0 || text_equal(name, run_policy(&evaluation->run)->name);
    return !*out_applies || bundle_replace(evaluation, replay->policy_path, err);
}

/* Each artifact's worst oracle record in one round. */
static struct map worst_by_path(struct pool *pool, const struct run *run, int64_t round)
{
    struct map worst = {0};
    LIST_EACH(verification, &run->verifications) {
        for (size_t i = 0; verification->round == round && i < verification->paths.count; i++) {
            const struct verification *known = map_get(&worst, verification->paths.items[i]);
            if (!known || verdict_worst(known->verdict, verification->verdict) != known->verdict) {
                map_put(pool, &worst, verification->paths.items[i], verification);
            }
        }
    }
    return worst;
}

static struct replayed compare_rounds(struct pool *pool, const struct run *run)
{
    struct replayed replayed = {run->request.attempt_id, run_state(run), decide(pool, run).state};
    struct map earlier = worst_by_path(pool, run, run_round(run) - 1);
    struct map later = worst_by_path(pool, run, run_round(run));
    LIST_EACH(artifact, &run->artifacts) {
        const struct verification *before = map_get(&earlier, artifact->path);
        const struct verification *after = map_get(&later, artifact->path);
        struct verdict_change change = {
            .path = artifact->path,
            .before = before ? verdict_names[before->verdict] : NULL,
            .after = after ? verdict_names[after->verdict] : NULL,
            .message = after && after->findings.count > 0 ? after->findings.items[0].message : NULL,
        };
        if (change.before != change.after) {
            LIST_ADD(pool, &replayed.changes, change);
        }
    }
    return replayed;
}

static bool replay_one(const struct gate *gate, struct replay *replay, const char *name,
                       struct error *err)
{
    AUTO_EVALUATION evaluation = {0};
    bool applies = false;
    if (!evaluation_open(&evaluation, gate, err) ||
        !gate_load_pinned(gate, gate->pool, name, &evaluation.run, err)) {
        return false;
    }
    if (!run_check_bytes_kept(&evaluation.run, err)) {
        return replay->runs.count == 0;
    }
    if (evaluation.run.rounds.count > 0 && !run_ended_badly(&evaluation.run) &&
        (replay->plugin_path ? !swap_plugin(&evaluation, replay->plugin_path, &applies, err)
                             : !swap_policy(&evaluation, replay, &applies, err))) {
        return false;
    }
    if (!applies) {
        return replay->runs.count == 0 ||
               error_set(err, ERROR_USAGE, "run %s was never put to that oracle",
                         evaluation.run.request.run_id);
    }
    if (!trial_run_oracles(&evaluation, err)) {
        return false;
    }
    LIST_ADD(gate->pool, replay, compare_rounds(gate->pool, &evaluation.run));
    return true;
}

bool kit_replay(const struct gate *gate, struct replay *replay, struct error *err)
{
    struct run_page newest = {0};
    if (!replay->plugin_path == !replay->policy_path) {
        return error_set(err, ERROR_USAGE,
                         "oracle replay needs either --plugin FILE or --policy FILE");
    }
    bool ok =
        replay->runs.count > 0 ||
        gate_list(gate, gate->pool, &(struct run_filter){.limit = replay->limit}, &newest, err);
    LIST_EACH(summary, &newest) {
        ok = ok && replay_one(gate, replay, summary->attempt_id, err);
    }
    LIST_EACH(name, &replay->runs) {
        ok = ok && replay_one(gate, replay, *name, err);
    }
    return ok;
}
