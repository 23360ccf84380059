#include "report/attest/statement.h"

#include "base/data/deferred.h"
#include "base/data/json_writer.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "quarantine/release/release.h"
#include "report/attest/envelope.h"
#include "report/attest/slsa.h"
#include "report/attest/subjects.h"
#include "report/json.h"

#include <malloc.h>

#define STATEMENT_TYPE "https://in-toto.io/Statement/v1"
/* Where a SLSA predicate carries the run's standing. SLSA names extensions VENDOR_FIELD. */
#define EXTENSION "holdgate_run"

const char *const predicate_names[] = {
    [PREDICATE_HOLDGATE] = "holdgate",
    [PREDICATE_PROVENANCE] = "slsa-provenance",
    [PREDICATE_SUMMARY] = "slsa-vsa",
    [PREDICATE_COMPACT] = "holdgate-compact",
    NULL,
};

static const char *const predicate_types[] = {
    [PREDICATE_HOLDGATE] = "urn:holdgate:run:v1",
    [PREDICATE_PROVENANCE] = "https://slsa.dev/provenance/v1",
    [PREDICATE_SUMMARY] = "https://slsa.dev/verification_summary/v1",
    [PREDICATE_COMPACT] = "urn:holdgate:run-compact:v1",
    NULL,
};

static const struct field claim_fields[] = {
    FIELD(struct statement_claim, attempt_id),
    ENUM_FIELD(struct statement_claim, state, state_names),
    FIELD(struct statement_claim, not_covered),
};
static const struct codec claim_codec = CODEC(struct statement_claim, claim_fields);

static bool check_attestable(const struct gate *gate, const struct run *run,
                             enum predicate predicate, struct error *err)
{
    enum state state = run_state(run);
    if (!state_has_ended(state) || state == STATE_BLOCKED) {
        return error_set(err, ERROR_REFUSED, "run %s is %s, so there is no result to attest",
                         run->request.run_id, state_names[state]);
    }
    /* Provenance has no verdict of its own, so other tools would read it as an endorsement. */
    if (predicate == PREDICATE_PROVENANCE && !state_is_releasable(state)) {
        error_record(err, ERROR_REFUSED, "run %s is %s, and only a releasable run gets provenance",
                     run->request.run_id, state_names[state]);
        return error_advise(err, "the predicates holdgate and slsa-vsa can say that it failed");
    }
    /* A passing attestation lets the files out as surely as a release does. */
    return !state_is_releasable(state) || release_check_allowed(gate, run, err);
}

static bool is_our_own(int predicate)
{
    return predicate == PREDICATE_HOLDGATE || predicate == PREDICATE_COMPACT;
}

static void drop_logs(json_t *verification, UNUSED const void *context)
{
    json_t *evidence = json_object_get(verification, "evidence");
    json_object_del(verification, "log");
    json_object_del(evidence, "stdout");
    json_object_del(evidence, "stderr");
}

/* An attestation travels, so what the job and its oracles printed stays behind. */
static json_t *encode_records(const struct gate *gate, const struct run *run, bool is_compact)
{
    static const struct json_change without_logs = {drop_logs};
    json_t *report = report_run(gate, run, (struct report_form){is_compact});
    json_object_del(report, "logs");
    json_object_set_new(report, "verifications",
                        json_map(json_object_get(report, "verifications"), &without_logs));
    return report;
}

static json_t *encode_standing(const struct run *run, const json_t *records)
{
    static const char *const keys[] = {"run_id",   "attempt_id", "state",
                                       "verdicts", "decision",   "not_covered"};
    json_t *standing = json_pack("{s:s}", "policy_sha256", run_policy(run)->sha256.hex);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_object_set(standing, keys[i], json_object_get(records, keys[i]));
    }
    return standing;
}

static json_t *encode_predicate(const struct gate *gate, const struct run *run,
                                enum predicate predicate)
{
    AUTO_JSON *records = encode_records(gate, run, predicate == PREDICATE_COMPACT);
    if (is_our_own((int)predicate)) {
        return json_incref(records);
    }
    json_t *slsa = predicate == PREDICATE_PROVENANCE ? slsa_provenance(run) : slsa_summary(run);
    json_object_set_new(slsa, EXTENSION, encode_standing(run, records));
    return slsa;
}

bool statement_write(const struct gate *gate, const struct run *run, enum predicate predicate,
                     struct buffer *out, struct error *err)
{
    if (!check_attestable(gate, run, predicate, err)) {
        return false;
    }
    struct artifacts released = run_released_files(gate->pool, run);
    json_t *statement =
        json_pack("{s:s, s:o, s:s, s:o}", "_type", STATEMENT_TYPE, "subject",
                  subjects_encode(&released), "predicateType", predicate_types[predicate],
                  "predicate", encode_predicate(gate, run, predicate));
    AUTO_WRITER writer = {JSON_STYLE_ASCII, must_have(statement)};
    /* With this much room it is mapped, and grows with no copies left behind. Pages cost nothing
     * until they are written, but they come on top of what the heap has kept. */
    buffer_extend(out, 32 * (size_t)MIB);
    buffer_truncate(out, 0);
    malloc_trim(0);
    json_writer_fill(&writer, out, ENVELOPE_MAX_PAYLOAD + 1);
    return true;
}

bool statement_read(struct pool *pool, const struct buffer *text, struct statement_claim *out,
                    struct error *err)
{
    AUTO_JSON *statement = json_read(text->bytes, text->size, NULL);
    if (!text_equal(json_string_value(json_object_get(statement, "_type")), STATEMENT_TYPE)) {
        return error_set(err, ERROR_INPUT, "what was signed is not an in-toto Statement v1");
    }
    int predicate =
        names_find(predicate_types, json_string_value(json_object_get(statement, "predicateType")));
    const json_t *body = json_object_get(statement, "predicate");
    const json_t *standing = is_our_own(predicate) ? body : json_object_get(body, EXTENSION);
    if (predicate < 0 || !codec_decode(pool, &claim_codec, standing, out, err) ||
        !out->attempt_id) {
        return error_set(err, ERROR_INPUT, "the statement does not give the state of a run");
    }
    out->predicate = (enum predicate)predicate;
    return subjects_decode(pool, json_object_get(statement, "subject"), &out->subjects, err);
}
