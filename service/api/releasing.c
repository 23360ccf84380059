/* Letting a run's files out: the release, and an attestation. */
#include "base/text/text.h"
#include "quarantine/release/release.h"
#include "report/attest/attester.h"
#include "report/attest/statement.h"
#include "service/routes.h"
#include "store/ledger/ledger.h"

struct place {
    const char *host;
    const char *folder;
};

bool api_release(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct place, host), FIELD(struct place, folder)};
    struct place place;
    struct run run;
    return exchange_read_body(exchange, &(struct codec)CODEC(struct place, fields), &place, err) &&
           gate_release_elsewhere(
               &exchange->gate, exchange->operand, place.host ? place.host : "client",
               place.folder ? place.folder : exchange_peer(exchange), &run, err) &&
           reply_run(exchange, &run);
}

struct attestation_config {
    const char *predicate;
};

bool api_attest(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct attestation_config, predicate)};
    const struct key *key = &exchange->service->signing_key;
    struct attestation_config config;
    struct run run;
    json_t *envelope = NULL;
    if (!exchange_read_body(exchange, &(struct codec)CODEC(struct attestation_config, fields),
                            &config, err) ||
        !choose_word("predicate", config.predicate, predicate_names, &(int){0}, err) ||
        !gate_load(&exchange->gate, &exchange->pool, exchange->operand, &run, err)) {
        return false;
    }
    if (!key->material) {
        error_record(err, ERROR_CONFLICT, "this service has no key to sign with");
        return error_advise(err, "its operator gives it one with --key");
    }
    return (!key->signer ||
            exchange_acquire_slot(exchange, &exchange->service->helper_turns, SECOND_MS, err)) &&
           attest_run(&exchange->gate, key, &run, config.predicate, &envelope, err) &&
           reply_json(exchange, envelope);
}
