#include "store/records/run.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "store/records/publication.h"

#include <inttypes.h>

const char *const state_names[STATE_COUNT + 1] = {
    [STATE_UNKNOWN] = "unknown",
    [STATE_DRAFT] = "draft",
    [STATE_AWAITING_APPROVAL] = "awaiting_approval",
    [STATE_APPROVED] = "approved",
    [STATE_BLOCKED] = "blocked",
    [STATE_RUNNING] = "running",
    [STATE_CANCEL_REQUESTED] = "cancel_requested",
    [STATE_CANCELLED] = "cancelled",
    [STATE_TIMED_OUT] = "timed_out",
    [STATE_KILLED] = "killed",
    [STATE_FAILED] = "failed",
    [STATE_PARTIAL] = "partial",
    [STATE_ARTIFACT_PENDING] = "artifact_pending",
    [STATE_ARTIFACT_REJECTED] = "artifact_rejected",
    [STATE_SUCCEEDED_UNVERIFIED] = "succeeded_unverified",
    [STATE_VERIFIED] = "verified",
    [STATE_MANUAL] = "manual",
    [STATE_ROLLED_BACK] = "rolled_back",
};

static const struct field cause_fields[] = {FIELD(struct cause, rule), FIELD(struct cause, place),
                                            FIELD(struct cause, count)};
const struct codec cause_codec = CODEC(struct cause, cause_fields);

static const struct field transition_fields[] = {
    ENUM_FIELD(struct transition, state, state_names),
    FIELD(struct transition, reason),
    TIME_FIELD(struct transition, time),
    LIST_FIELD(struct transition, causes, cause_codec),
};
const struct codec transition_codec = CODEC(struct transition, transition_fields);

static const struct field expiry_fields[] = {
    TIME_FIELD(struct expiry, time),
    FIELD(struct expiry, actor),
    FIELD(struct expiry, reason),
};
const struct codec expiry_codec = CODEC(struct expiry, expiry_fields);

static const struct field run_fields[] = {
    STRUCT_FIELD(struct run, request, request_codec),
    LIST_FIELD(struct run, history, transition_codec),
    STRUCT_FIELD(struct run, approval, approval_codec),
    FIELD(struct run, has_receipt),
    STRUCT_FIELD(struct run, receipt, receipt_codec),
    LIST_FIELD(struct run, credentials, credential_event_codec),
    STRUCT_FIELD(struct run, intake, intake_notes_codec),
    LIST_FIELD(struct run, artifacts, artifact_codec),
    LIST_FIELD(struct run, rounds, round_codec),
    LIST_FIELD(struct run, verifications, verification_codec),
    LIST_FIELD(struct run, outcomes, outcome_codec),
    STRUCT_FIELD(struct run, expiry, expiry_codec),
};
const struct codec run_codec = CODEC(struct run, run_fields);

enum route run_route(const struct run *run)
{
    if (run_state(run) == STATE_BLOCKED) {
        return ROUTE_BLOCKED;
    }
    bool is_hosted = run->request.route == ROUTE_LOCAL_RUN && run->request.project;
    return is_hosted ? ROUTE_HOSTED_RUN : run->request.route;
}

enum state run_state(const struct run *run)
{
    return run->history.count > 0 ? LIST_LAST(&run->history)->state : STATE_UNKNOWN;
}

void run_add_transition(struct pool *pool, struct run *run, enum state state, const char *reason)
{
    LIST_ADD(pool, &run->history, (struct transition){state, reason, clock_now_ms()});
}

int64_t run_round(const struct run *run)
{
    return (int64_t)run->rounds.count;
}

const struct stored_policy *run_policy(const struct run *run)
{
    return run->rounds.count > 0 ? &LIST_LAST(&run->rounds)->policy : &run->request.policy;
}

int64_t run_last_checked_at(const struct run *run)
{
    return run->verifications.count > 0 ? LIST_LAST(&run->verifications)->time
                                        : run->request.created_at;
}

/* Clocks differ a little, but a verification from the future has no known age. */
#define CLOCK_SKEW_MS (5 * MINUTE_MS)

bool checks_are_stale(int64_t checked_at, int64_t release_within_ms)
{
    int64_t age_ms = clock_now_ms() - checked_at;
    return age_ms < -CLOCK_SKEW_MS || age_ms > release_within_ms;
}

bool run_is_stale(const struct run *run)
{
    return run->rounds.count > 0 &&
           checks_are_stale(run_last_checked_at(run), LIST_LAST(&run->rounds)->release_within_ms);
}

int64_t run_version_number(const struct run *run)
{
    size_t listed = run->history.count + run->credentials.count + run->artifacts.count +
                    run->rounds.count + run->verifications.count + run->outcomes.count;
    return (int64_t)listed + 1 + (run->approval.id != NULL) + run->has_receipt +
           (run->intake.taken_at != 0) + (run->expiry.time != 0);
}

int64_t run_kept_bytes(const struct run *run)
{
    int64_t bytes = run->receipt.stdout_log.size + run->receipt.stderr_log.size;
    LIST_EACH(input, &run->request.inputs) {
        bytes += input->size;
    }
    LIST_EACH(artifact, &run->artifacts) {
        bytes += artifact->size;
    }
    LIST_EACH(verification, &run->verifications) {
        LIST_EACH(attachment, &verification->attachments) {
            bytes += attachment->size;
        }
    }
    return run->expiry.time == 0 ? bytes : 0;
}

bool run_was_refused(const struct run *run)
{
    return run->approval.id && !run->approval.is_granted;
}

enum decision run_release_decision(const struct run *run)
{
    const struct outcome *acceptance = run_outcome(run, ACTION_ACCEPT);
    return acceptance ? acceptance->decision : DECISION_SHIP;
}

struct artifacts run_attachments(struct pool *pool, const struct run *run, int64_t round,
                                 const char *folder)
{
    struct artifacts files = {0};
    LIST_EACH(verification, &run->verifications) {
        for (size_t i = 0;
             (round == 0 || verification->round == round) && i < verification->attachments.count;
             i++) {
            struct artifact file = verification->attachments.items[i];
            file.path = pool_format(pool, "%s%s%" PRId64 "/%s", folder, *folder ? "/" : "",
                                    verification->id, file.path);
            LIST_ADD(pool, &files, file);
        }
    }
    return files;
}

struct artifacts run_released_files(struct pool *pool, const struct run *run)
{
    const char *folder = run->rounds.count > 0 ? LIST_LAST(&run->rounds)->evidence_folder : NULL;
    if (!folder) {
        return run->artifacts;
    }
    struct artifacts files = run_attachments(pool, run, run_round(run), folder);
    LIST_EACH(artifact, &run->artifacts) {
        LIST_ADD(pool, &files, *artifact);
    }
    artifacts_sort(&files);
    return files;
}

struct texts run_destinations(struct pool *pool, const struct run *run)
{
    struct texts destinations = {0};
    LIST_EACH(outcome, &run->outcomes) {
        if (outcome->destination) {
            texts_add_once(pool, &destinations, outcome->destination);
        } else if (outcome->target &&
                   run_publication(run, outcome->target).state == PUBLICATION_UNKNOWN) {
            texts_add_once(pool, &destinations, pool_format(pool, "%s" PERHAPS, outcome->target));
        }
    }
    return destinations;
}

bool run_may_be_out(const struct run *run)
{
    AUTO_POOL pool = {0};
    return run_destinations(&pool, run).count > 0;
}

const struct outcome *run_outcome(const struct run *run, enum action action)
{
    const struct outcome *newest = NULL;
    LIST_EACH(outcome, &run->outcomes) {
        newest = outcome->action == action ? outcome : newest;
    }
    return newest;
}

const struct verification *run_verifier(const struct run *run, enum family family)
{
    LIST_EACH(verification, &run->verifications) {
        if (verification->round == run_round(run) && verification->kind == CHECK_VERIFIER &&
            text_equal(verification->check, family_names[family])) {
            return verification;
        }
    }
    return NULL;
}

bool run_was_inspected(const struct run *run)
{
    bool has_verifications = false;
    LIST_EACH(verification, &run->verifications) {
        if (verification->round == run_round(run) && verification->kind == CHECK_VERIFIER) {
            if (findings_have_trait(&verification->findings, TRAIT_NO_ANSWER)) {
                return false;
            }
            has_verifications = true;
        }
    }
    return has_verifications;
}

const char *run_media_type(const struct run *run, const struct artifact *artifact)
{
    const struct verification *type = run_verifier(run, FAMILY_TYPE);
    size_t index = (size_t)(artifact - run->artifacts.items);
    bool is_known = type && index < type->media_types.count && type->media_types.items[index][0];
    return is_known ? type->media_types.items[index] : NULL;
}

bool run_check_bytes_kept(const struct run *run, struct error *err)
{
    if (run->expiry.time == 0) {
        return true;
    }
    if (run->expiry.reason) {
        return error_set(err, ERROR_REFUSED, "the bytes of run %s were deleted by %s at %s: %s",
                         run->request.run_id, run->expiry.actor, time_format(run->expiry.time).text,
                         run->expiry.reason);
    }
    error_record(err, ERROR_REFUSED, "the bytes of run %s have expired, and were deleted at %s",
                 run->request.run_id, time_format(run->expiry.time).text);
    return error_advise(err, "make a new run; the policy's `retention` says how long bytes stay");
}

bool run_awaits_service(const struct run *run)
{
    return run->request.project &&
           (run_state(run) == STATE_DRAFT || run_state(run) == STATE_APPROVED);
}

bool state_is_active(enum state state)
{
    return state == STATE_RUNNING || state == STATE_CANCEL_REQUESTED ||
           state == STATE_ARTIFACT_PENDING;
}

bool state_is_waiting(enum state state)
{
    return state == STATE_DRAFT || state == STATE_AWAITING_APPROVAL || state == STATE_APPROVED;
}

bool state_has_ended(enum state state)
{
    return !state_is_active(state) && !state_is_waiting(state);
}

bool state_is_releasable(enum state state)
{
    return state == STATE_VERIFIED || state == STATE_MANUAL;
}
