#include "quarantine/lifecycle/chain.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/verify/decide.h"
#include "quarantine/verify/standing.h"

/* A file that a verifier of any round failed, while a failure stands; or that held a secret. */
static const char *failed_file(const struct run *run)
{
    bool has_failure = standing_failure(run, CHECK_VERIFIER) != NULL;
    LIST_EACH(verification, &run->verifications) {
        for (size_t i = 0; has_failure && i < verification->findings.count; i++) {
            const struct finding *finding = &verification->findings.items[i];
            if (verification->kind == CHECK_VERIFIER && finding->verdict == VERDICT_FAIL &&
                finding->path.count > 0 &&
                artifacts_find(&run->artifacts, finding->path.items[0])) {
                return finding->path.items[0];
            }
        }
    }
    LIST_EACH(artifact, &run->artifacts) {
        if (artifact->purged) {
            return artifact->path;
        }
    }
    return NULL;
}

/* NULL if the caller may build on it; otherwise why not. */
static const char *objection(const struct gate *gate, const struct run *run)
{
    enum state state = run_state(run);
    if (!state_has_ended(state) || state == STATE_ROLLED_BACK) {
        return pool_format(gate->pool, "it is %s", state_names[state]);
    }
    if (run->artifacts.count == 0) {
        return "it has no artifacts";
    }
    if (state_is_releasable(state)) {
        return NULL;
    }
    if (!text_equal(run->request.actor, gate->caller.actor) ||
        (gate->caller.is_client && !run->request.project)) {
        return pool_format(gate->pool, "it is %s, and is not yours", state_names[state]);
    }
    const char *failed = failed_file(run);
    return failed ? pool_format(gate->pool, "a verifier failed its file %s", failed)
           : run_outcome(run, ACTION_REJECT) ? "a reviewer rejected it"
           : !run_was_inspected(run)         ? "its files were never checked"
                                             : NULL;
}

static bool check_usable(const struct gate *gate, const struct run *run, struct error *err)
{
    const char *withdrawn = NULL;
    if (!chain_find_withdrawn(gate, gate->pool, run, &withdrawn, err)) {
        return false;
    }
    const char *why =
        withdrawn ? pool_format(gate->pool, "it is built on run %s, which was withdrawn", withdrawn)
                  : objection(gate, run);
    if (why) {
        return error_set(err, ERROR_INPUT, "run %s cannot be an input: %s", run->request.run_id,
                         why);
    }
    return (ledger_check_newest(gate->store->ledger, run, err) && run_check_bytes_kept(run, err)) ||
           (err->code != ERROR_SYSTEM && error_blame(err, ERROR_INPUT));
}

bool chain_take(struct evaluation *evaluation, struct intake *inputs, const struct pair *from,
                struct error *err)
{
    struct pool *pool = evaluation->pool;
    struct artifacts named = {0};
    struct run run;
    if (!text_is_name(from->key, "-_.")) {
        return error_set(err, ERROR_USAGE, "--from takes NAME=RUN, and \"%s\" cannot name a folder",
                         from->key);
    }
    if (!gate_load_pinned(evaluation->gate, pool, from->value, &run, err) ||
        !check_usable(evaluation->gate, &run, err)) {
        return false;
    }
    LIST_EACH(artifact, &run.artifacts) {
        LIST_ADD(pool, &named, *artifact);
        LIST_LAST(&named)->path = path_join(pool, from->key, artifact->path);
    }
    LIST_ADD(pool, &evaluation->run.request.parents,
             (struct parent){from->key, run.request.run_id, run.request.attempt_id,
                             state_names[run_state(&run)], artifacts_digest(&run.artifacts)});
    return intake_listed(inputs, &named, err);
}

bool chain_find_withdrawn(const struct gate *gate, struct pool *pool, const struct run *run,
                          const char **out_run_id, struct error *err)
{
    struct run_filter filter = {
        .state = state_names[STATE_ROLLED_BACK], .ancestor_of = run->request.run_id, .limit = 1};
    struct run_page page = {0};
    bool ok = run->request.parents.count == 0 ||
              ledger_list(gate->store->ledger, pool, &filter, &page, err);
    *out_run_id = page.count > 0 ? page.items[0].run_id : NULL;
    return ok;
}
