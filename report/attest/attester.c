#include "report/attest/attester.h"

#include "base/text/text.h"
#include "report/attest/envelope.h"
#include "report/attest/statement.h"
#include "report/json.h"

bool attest_run(const struct gate *gate, const struct key *key, const struct run *run,
                const char *predicate, json_t **out, struct error *err)
{
    AUTO_BUFFER statement = {0};
    int chosen = 0;
    return choose_word("predicate", predicate, predicate_names, &chosen, err) &&
           statement_write(gate, run, (enum predicate)chosen, &statement, err) &&
           envelope_seal(gate->pool, key, &statement, out, err);
}

static bool attest_as_text(const struct gate *gate, const struct run *run, const char *predicate,
                           struct buffer *out, struct error *err)
{
    AUTO_KEY key = {0};
    AUTO_JSON *envelope = NULL;
    if (!key_load_for_signing(gate->attester.key_path, gate->attester.signer, &key, err) ||
        !attest_run(gate, &key, run, predicate, &envelope, err)) {
        return false;
    }
    json_write(envelope, JSON_STYLE_ASCII, out);
    buffer_add_char(out, '\n');
    return true;
}

struct attester attester_for(const char *key_path, const char *signer, const char *predicate)
{
    return (struct attester){key_path ? attest_as_text : NULL, key_path, signer, predicate};
}
