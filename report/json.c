#include "report/json.h"

#include "base/data/deferred.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/review/summary.h"
#include "quarantine/review/warnings.h"
#include "report/boundary.h"
#include "report/contract.h"
#include "store/records/publication.h"

#include <string.h>

enum {
    LOG_END_SIZE = 64 * 1024
};

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, must_have(value));
}

/* An object of some of another's fields, named in `keys` with spaces between them. */
static json_t *pick(json_t *from, const char *keys)
{
    AUTO_POOL pool = {0};
    json_t *object = json_object();
    for (char *rest = pool_text(&pool, keys); rest;) {
        const char *key = strsep(&rest, " ");
        json_object_set(object, key, json_object_get(from, key));
    }
    return object;
}

static json_t *new_document(void)
{
    return must_have(json_pack("{s:i}", "format", REPORT_FORMAT));
}

static json_t *next_finding(const struct json_source *source, size_t *at)
{
    return codec_encode(&finding_codec, (const struct finding *)source->data + (*at)++);
}

static json_t *encode_findings(const struct findings *findings)
{
    return json_defer((struct json_source){next_finding, findings->items, findings->count});
}

/* A report is written after its maker has returned, and the caller's struct may have gone. */
static const struct run *keep_run(struct pool *pool, const struct run *run)
{
    return memcpy(POOL_NEW(pool, struct run), run, sizeof(*run));
}

static json_t *encode_job(const struct request *request, json_t *fields)
{
    json_t *job =
        pick(fields, "purpose command command_base64 inputs parameters labels idempotency_key "
                     "created_at classifications environment");
    json_object_set(job, "stdin", json_object_get(fields, "stdin_name"));
    json_object_set(job, "from", json_object_get(fields, "parents"));
    put(job, "name", json_from_text(request->policy.name));
    put(job, "request_sha256", json_string(request->sha256.hex));
    if (request->route != ROUTE_LOCAL_RUN) {
        put(job, "command", json_null());
    }
    return job;
}

static json_t *encode_environment(const struct run *run, json_t *fields)
{
    json_t *environment = pick(fields, "host kernel model");
    json_object_set(environment, "runtime_sha256", json_object_get(fields, "image"));
    const struct digest *program = &run->receipt.program_sha256;
    put(environment, "program_sha256",
        json_from_text(digest_is_set(program) ? program->hex : NULL));
    put(environment, "holdgate", json_string(HOLDGATE_VERSION));
    return environment;
}

/* Who said what, and when; or null if nobody did. */
static json_t *encode_statement(const char *actor, const char *reason, int64_t time)
{
    return actor ? json_pack("{s:o, s:o, s:s}", "actor", json_from_text(actor), "reason",
                             json_from_text(reason), "time", time_format(time).text)
                 : json_null();
}

static json_t *encode_time(int64_t time)
{
    return json_from_text(time != 0 ? time_format(time).text : NULL);
}

static json_t *encode_authority(struct pool *pool, const struct run *run, json_t *fields)
{
    const struct approval *approval = &run->approval;
    struct texts stoppers = boundary_stoppers(pool, &run->request);
    json_t *authority = pick(fields, "actor project");
    put(authority, "approval_id", json_from_text(approval->id));
    put(authority, "approver", json_from_text(approval->approver));
    put(authority, approval->is_granted ? "approval" : "refusal",
        encode_statement(approval->approver, approval->reason, approval->time));
    put(authority, approval->is_granted ? "refusal" : "approval", json_null());
    put(authority, "sent_back", json_boolean(approval->wants_changes));
    put(authority, "expires_at", encode_time(approval->expires_at));
    put(authority, "request_expires_at", encode_time(request_expires_at(&run->request)));
    put(authority, "can_stop", json_from_texts(&stoppers));
    return authority;
}

static json_t *encode_policy(const struct gate *gate, const struct run *run)
{
    const struct request *request = &run->request;
    AUTO_JSON *fields = codec_encode(&stored_policy_codec, run_policy(run));
    json_t *policy = pick(fields, "name sha256");
    put(policy, "limits",
        request->route == ROUTE_LOCAL_RUN ? codec_encode(&limits_codec, &request->limits)
                                          : json_null());
    json_object_update_new(policy, contract_encode(gate, run));
    return policy;
}

static json_t *encode_receipt(const struct run *run)
{
    json_t *receipt = codec_encode(&receipt_codec, &run->receipt);
    json_t *credentials = json_array();
    LIST_EACH(event, &run->credentials) {
        json_array_append_new(credentials, codec_encode(&credential_event_codec, event));
    }
    put(receipt, "credentials", credentials);
    return receipt;
}

static json_t *encode_provenance(const struct run *run, json_t *fields, json_t *job)
{
    json_t *provenance = pick(fields, "run_id attempt_id actor");
    json_object_update(provenance, json_object_get(fields, "origin"));
    json_object_set(provenance, "command", json_object_get(job, "command"));
    if (run->request.parents.count > 0) {
        json_object_set(provenance, "from", json_object_get(job, "from"));
    }
    put(provenance, "request_sha256", json_string(run->request.sha256.hex));
    put(provenance, "policy_sha256", json_string(run->request.policy.sha256.hex));
    put(provenance, "inputs_sha256", json_string(artifacts_digest(&run->request.inputs).hex));
    put(provenance, "time", json_string(time_format(run->intake.taken_at).text));
    return provenance;
}

static json_t *encode_retention(const struct run *run)
{
    json_t *kept = json_pack("{s:s, s:s}", "state", run->expiry.time != 0 ? "expired" : "held",
                             "until", time_format(run->request.retain_until).text);
    if (run->expiry.reason) {
        put(kept, "deleted_by", json_from_text(run->expiry.actor));
        put(kept, "reason", json_from_text(run->expiry.reason));
    }
    return kept;
}

/* The data is a run, and the detail the first artifact to list. Each gets the held fields. */
static json_t *next_artifact(const struct json_source *source, size_t *at)
{
    const struct artifact *artifact = (const struct artifact *)source->detail + (*at)++;
    json_t *object = codec_encode(&artifact_codec, artifact);
    put(object, "media_type", json_from_text(run_media_type(source->data, artifact)));
    json_object_update(object, source->held);
    if (source->held && artifact->purged) {
        put(object, "retention", json_pack("{s:s, s:n}", "state", "purged", "until"));
    }
    return object;
}

/* `page` is part of the run's. Takes the reference of `repeated`, which may be NULL. */
static json_t *encode_artifacts(const struct run *run, const struct artifacts *page,
                                json_t *repeated)
{
    return json_defer((struct json_source){next_artifact, run, page->count, page->items, repeated});
}

static const struct artifacts *page_of(struct pool *pool, const struct artifacts *all,
                                       struct report_form form)
{
    struct artifacts *page = POOL_NEW(pool, struct artifacts);
    size_t first = MIN((size_t)form.offset, all->count);
    page->count = MIN(form.limit > 0 ? (size_t)form.limit : SIZE_MAX, all->count - first);
    page->items = page->count > 0 ? all->items + first : NULL;
    return page;
}

static json_t *next_verification(const struct json_source *source, size_t *at)
{
    const struct run *run = source->data;
    struct verification shown = run->verifications.items[(*at)++];
    shown.media_types.count = 0;
    json_t *object = codec_defer(&verification_codec, &shown);
    json_object_del(object, "media_types");
    if (shown.round >= 1 && shown.round <= run_round(run)) {
        const struct round *round = &run->rounds.items[shown.round - 1];
        put(object, "policy_sha256", json_string(round->policy.sha256.hex));
        put(object, "actor", json_from_text(round->actor));
    }
    return object;
}

static json_t *encode_verifications(const struct run *run)
{
    return json_defer((struct json_source){next_verification, run, run->verifications.count});
}

static json_t *next_digest(const struct json_source *source, size_t *at)
{
    const struct artifact *artifact = (const struct artifact *)source->data + (*at)++;
    return artifact_has_bytes(artifact) ? must_have(json_string(artifact->sha256.hex)) : NULL;
}

/* The ledger names all the artifacts by one digest. Readers want each one's. */
static void list_digests(json_t *verification, const void *context)
{
    const struct artifacts *page = context;
    if (text_equal(json_string_value(json_object_get(verification, "kind")), "verifier")) {
        json_object_set_new(
            verification, "digests",
            json_defer((struct json_source){next_digest, page->items, page->count}));
    }
}

static json_t *encode_outcomes(const struct run *run)
{
    json_t *array = json_array();
    LIST_EACH(outcome, &run->outcomes) {
        json_t *object = codec_encode(&outcome_codec, outcome);
        json_t *rests_on = json_array();
        LIST_EACH(verification, &run->verifications) {
            if (verification->round == outcome->round) {
                json_array_append_new(rests_on, json_integer(verification->id));
            }
        }
        put(object, "verifications", rests_on);
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *encode_publications(struct pool *pool, const struct run *run)
{
    struct publications all = run_publications(pool, run);
    json_t *array = json_array();
    LIST_EACH(publication, &all) {
        json_array_append_new(array, codec_encode(&publication_codec, publication));
    }
    return array;
}

static json_t *encode_history(const struct run *run)
{
    json_t *array = json_array();
    LIST_EACH(transition, &run->history) {
        json_array_append_new(array, codec_encode(&transition_codec, transition));
    }
    return array;
}

static void put_circumstances(const struct gate *gate, const struct run *run, json_t *report)
{
    struct texts warnings = gate_warnings(gate, run);
    struct approval refusal = gate_earlier_refusal(gate, run);
    put(report, "version", json_integer(run_version_number(run)));
    put(report, "warnings", json_from_texts(&warnings));
    put(report, "earlier_refusal",
        encode_statement(refusal.approver, refusal.reason, refusal.time));
}

json_t *report_outline(const struct gate *gate, const struct run *run)
{
    const struct request *request = &run->request;
    struct summary summary = summarise(gate->pool, run);
    AUTO_JSON *fields = codec_defer(&request_codec, request);
    json_t *job = encode_job(request, fields);

    json_t *report = new_document();
    put(report, "run_id", json_from_text(request->run_id));
    put(report, "attempt_id", json_from_text(request->attempt_id));
    put(report, "state", json_string(state_names[run_state(run)]));
    put(report, "verdicts", codec_encode(&verdicts_codec, &summary.judgement.verdicts));
    put(report, "findings", encode_findings(&summary.findings));
    put(report, "job", job);
    put(report, "route", json_string(route_names[run_route(run)]));
    put(report, "environment", encode_environment(run, fields));
    put(report, "authority", encode_authority(gate->pool, run, fields));
    put(report, "policy", encode_policy(gate, run));
    put(report, "receipt", encode_receipt(run));
    put(report, "logs", logs_encode(gate, run, (struct log_offsets){0}, LOG_END_SIZE));
    put(report, "artifacts", json_array());
    put(report, "artifact_count", json_integer((json_int_t)run->artifacts.count));
    put(report, "provenance", encode_provenance(run, fields, job));
    put(report, "retention", encode_retention(run));
    put(report, "deleted", json_from_texts(&run->intake.deleted));
    put(report, "ignored", json_integer(run->intake.ignored));
    put(report, "verifications", encode_verifications(keep_run(gate->pool, run)));
    put(report, "outcomes", encode_outcomes(run));
    put(report, "publications", encode_publications(gate->pool, run));
    put(report, "history", encode_history(run));
    put(report, "decision", json_string(summary.decision));
    put(report, "recovery", codec_encode(&recovery_codec, &summary.recovery));
    put(report, "not_covered", json_from_texts(&summary.not_covered));
    put_circumstances(gate, run, report);
    return report;
}

void report_fill(struct pool *pool, json_t *outline, const struct run *run, struct report_form form)
{
    const struct artifacts *page = page_of(pool, &run->artifacts, form);
    put(outline, "artifacts",
        encode_artifacts(keep_run(pool, run), page,
                         form.is_compact ? NULL : pick(outline, "provenance retention")));
    if (!form.is_compact) {
        struct json_change *change = POOL_NEW(pool, struct json_change);
        *change = (struct json_change){list_digests, page};
        put(outline, "verifications", json_map(json_object_get(outline, "verifications"), change));
    }
}

json_t *report_run(const struct gate *gate, const struct run *run, struct report_form form)
{
    json_t *report = report_outline(gate, run);
    report_fill(gate->pool, report, run, form);
    return report;
}

json_t *report_scan(struct pool *pool, const struct run *run)
{
    struct summary summary = summarise(pool, run);
    json_t *checks = json_array();
    LIST_EACH(verification, &run->verifications) {
        struct verification brief = {.check = verification->check,
                                     .verdict = verification->verdict,
                                     .covered = verification->covered,
                                     .evidence = verification->evidence};
        AUTO_JSON *fields = codec_encode(&verification_codec, &brief);
        json_array_append_new(checks, pick(fields, "check verdict covered evidence"));
    }
    json_t *report = new_document();
    put(report, "verdict", json_string(verdict_names[summary.judgement.verdicts.validity]));
    put(report, "findings", encode_findings(&summary.findings));
    put(report, "checks", checks);
    put(report, "artifacts", encode_artifacts(keep_run(pool, run), &run->artifacts, NULL));
    put(report, "not_covered", json_from_texts(&summary.not_covered));
    return report;
}

json_t *report_list(const struct run_page *page)
{
    json_t *runs = json_array();
    LIST_EACH(summary, page) {
        const struct outcome *deferral = &summary->deferral;
        json_t *row = codec_encode(&run_summary_codec, summary);
        json_object_del(row, "release_within_ms");
        put(row, "deferral", encode_statement(deferral->actor, deferral->reason, deferral->time));
        json_array_append_new(runs, row);
    }
    json_t *report = new_document();
    put(report, "runs", runs);
    put(report, "next", json_from_text(page->next));
    put(report, "unindexed", json_integer(page->unindexed));
    return report;
}

json_t *report_logs(const struct gate *gate, const struct run *run, struct log_offsets from)
{
    json_t *report = new_document();
    put(report, "run_id", json_from_text(run->request.run_id));
    put(report, "attempt_id", json_from_text(run->request.attempt_id));
    put(report, "logs", logs_encode(gate, run, from, SIZE_MAX));
    return report;
}

json_t *report_error(const struct error *err)
{
    json_t *error = json_object();
    put(error, "code", json_string(error_code_names[err->code]));
    put(error, "message", json_from_text(err->message));
    put(error, "remedy", json_from_text(err->remedy[0] ? err->remedy : NULL));
    json_t *report = new_document();
    put(report, "error", error);
    return report;
}

json_t *report_struct(const struct codec *codec, const void *value)
{
    json_t *report = new_document();
    json_object_update_new(report, codec_encode(codec, value));
    return report;
}
