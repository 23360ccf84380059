#include "quarantine/review/warnings.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/lifecycle/chain.h"
#include "quarantine/lifecycle/frozen.h"
#include "quarantine/policy/policy.h"
#include "store/blobs/blobs.h"
#include "store/ledger/listing.h"
#include "store/ledger/members.h"
#include "store/ledger/projects.h"
#include "store/records/publication.h"

#include <inttypes.h>

static void warn_of_age(struct pool *pool, const struct run_summary *row, struct texts *out)
{
    if (row->has_expired) {
        LIST_ADD(pool, out, "its bytes have expired, so it can be neither accepted nor released");
    } else if (row->checked_at != 0 && checks_are_stale(row->checked_at, row->release_within_ms)) {
        LIST_ADD(pool, out,
                 pool_format(pool, "its checks of %.10s are too old for a release: verify it again",
                             time_format(row->checked_at).text));
    }
}

static void warn_of_withdrawn(const struct gate *gate, struct pool *pool, const char *attempt_id,
                              struct texts *out)
{
    struct withdrawn_shares shares;
    struct error err;
    if (!members_find_withdrawn(gate->store->ledger, pool, attempt_id, &shares, &err)) {
        LIST_ADD(pool, out, pool_format(pool, "it may hold withdrawn bytes: %s", err.message));
    }
    LIST_EACH(share, &shares) {
        const char *more =
            share->count > 1 ? pool_format(pool, " and %" PRId64 " more", share->count - 1) : "";
        LIST_ADD(pool, out,
                 pool_format(pool, "it holds bytes that were withdrawn with run %s: %s%s",
                             share->run_id, share->example, more));
    }
}

/* Empty if the policy has no automatic destination. */
static const char *automatic_publishing(const struct gate *gate, struct pool *pool,
                                        const struct digest *policy_text)
{
    AUTO_POOL scratch = {0};
    AUTO_BUFFER text = {0};
    struct policy policy;
    struct texts names = {0};
    struct error err;
    if (!blobs_read(&(struct blobs){gate->store}, policy_text, &text, &err) ||
        !policy_parse(&scratch, buffer_text(&text), text.size, &policy, &err)) {
        return "it may be published automatically: its policy cannot be read";
    }
    LIST_EACH(publisher, &policy.destinations) {
        if (publisher->is_automatic) {
            LIST_ADD(&scratch, &names, publisher->name);
        }
    }
    return names.count == 0
               ? ""
               : pool_format(pool,
                             "it will be published to %s as soon as it passes or is accepted, "
                             "unless as a pilot",
                             texts_join(&scratch, &names, " and "));
}

static void add_unless_empty(struct pool *pool, const char *warning, struct texts *out)
{
    if (*warning) {
        LIST_ADD(pool, out, warning);
    }
}

/* Rows share a few policies, so `known` keeps the warning for each. */
static bool warn_in_held_row(const struct gate *gate, struct pool *pool, struct pairs *known,
                             struct run_summary *row, struct error *err)
{
    const char *hex = NULL;
    struct digest text;
    if (!listing_policy_text(gate->store->ledger, pool, row->attempt_id, &hex, err)) {
        return false;
    }
    if (hex && !row->has_expired && digest_parse(hex, &text)) {
        if (!pairs_get(known, hex)) {
            pairs_set(pool, known, hex, automatic_publishing(gate, pool, &text));
        }
        add_unless_empty(pool, pairs_get(known, hex), &row->warnings);
    }
    warn_of_age(pool, row, &row->warnings);
    warn_of_withdrawn(gate, pool, row->attempt_id, &row->warnings);
    return true;
}

bool gate_warn_in_rows(const struct gate *gate, struct pool *pool, struct run_page *page,
                       struct error *err)
{
    struct pairs known = {0};
    LIST_EACH(row, page) {
        if (text_equal(row->state, state_names[STATE_SUCCEEDED_UNVERIFIED]) &&
            !warn_in_held_row(gate, pool, &known, row, err)) {
            return false;
        }
    }
    return true;
}

struct approval gate_earlier_refusal(const struct gate *gate, const struct run *run)
{
    const struct request *request = &run->request;
    for (int64_t attempt = request->attempt - 1; attempt >= 1; attempt--) {
        struct run earlier;
        struct error same_as_none;
        const char *name = pool_format(gate->pool, "%s.%" PRId64, request->run_id, attempt);
        if (gate_load(gate, gate->pool, name, &earlier, &same_as_none) &&
            run_was_refused(&earlier)) {
            return earlier.approval;
        }
    }
    return (struct approval){0};
}

static void warn_of_turn(const struct gate *gate, const struct run *run, struct texts *out)
{
    struct project project;
    if (run_awaits_service(run) &&
        projects_get(gate->store->ledger, request_project(&run->request), &project,
                     &(struct error){0}) &&
        project.max_jobs > 0 && project.jobs >= project.max_jobs &&
        !lease_is_held(gate->store->ledger, run->request.attempt_id)) {
        LIST_ADD(gate->pool, out,
                 pool_format(
                     gate->pool,
                     "it waits, since the project %s has as many jobs at work as it may: %" PRId64,
                     project.name, project.max_jobs));
    }
}

static void warn_before_start(const struct gate *gate, const struct run *run, struct texts *out)
{
    struct pool *pool = gate->pool;
    const char *changed = frozen_changed_source(gate, &run->request);
    struct approval refusal = gate_earlier_refusal(gate, run);
    if (changed) {
        LIST_ADD(pool, out,
                 pool_format(pool, "%s has changed since the job was frozen, so it will not start",
                             changed));
    }
    if (run->request.start_within_ms > 0 && clock_now_ms() > request_expires_at(&run->request)) {
        LIST_ADD(pool, out, "the request has expired, so it will not start");
    }
    if (refusal.id) {
        LIST_ADD(pool, out,
                 pool_format(pool, "%s refused an earlier attempt of this job: %s",
                             refusal.approver, refusal.reason));
    }
}

static void warn_of_ancestors(const struct gate *gate, const struct run *run, struct texts *out)
{
    const char *withdrawn = NULL;
    struct error err;
    bool ok = chain_find_withdrawn(gate, gate->pool, run, &withdrawn, &err);
    if (!ok || withdrawn) {
        LIST_ADD(
            gate->pool, out,
            ok ? pool_format(gate->pool, BUILT_ON_WITHDRAWN "%s, which was withdrawn", withdrawn)
               : pool_format(gate->pool, "it may be built on a withdrawn run: %s", err.message));
    }
}

static void warn_of_publications(struct pool *pool, const struct run *run, struct texts *out)
{
    struct publications all = run_publications(pool, run);
    LIST_EACH(publication, &all) {
        if (publication->state <= PUBLICATION_UNKNOWN) {
            LIST_ADD(pool, out,
                     pool_format(pool, "%s %s: %s",
                                 publication->state == PUBLICATION_ABSENT
                                     ? "it was not published to"
                                     : "it is not known whether it reached",
                                 publication->target, publication->reason));
        }
    }
}

struct texts gate_warnings(const struct gate *gate, const struct run *run)
{
    struct texts warnings = {0};
    enum state state = run_state(run);
    warn_of_ancestors(gate, run, &warnings);
    warn_of_publications(gate->pool, run, &warnings);
    if ((state == STATE_SUCCEEDED_UNVERIFIED || state == STATE_AWAITING_APPROVAL) &&
        run->expiry.time == 0) {
        add_unless_empty(gate->pool, automatic_publishing(gate, gate->pool, &run_policy(run)->text),
                         &warnings);
    }
    if (state_is_waiting(state)) {
        warn_before_start(gate, run, &warnings);
        warn_of_turn(gate, run, &warnings);
    }
    if (state == STATE_SUCCEEDED_UNVERIFIED && run->rounds.count > 0) {
        warn_of_age(gate->pool,
                    &(struct run_summary){.checked_at = run_last_checked_at(run),
                                          LIST_LAST(&run->rounds)->release_within_ms,
                                          run->expiry.time != 0},
                    &warnings);
    }
    if (state == STATE_SUCCEEDED_UNVERIFIED || state_is_releasable(state)) {
        warn_of_withdrawn(gate, gate->pool, run->request.attempt_id, &warnings);
    }
    return warnings;
}
