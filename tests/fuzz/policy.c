/* A policy is read or refused as a policy error, and its oracles' options come out as JSON. */
#include "quarantine/policy/policy.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool writes_json(const struct value *options)
{
    AUTO_BUFFER text = {0};
    json_error_t problem;
    value_write_json(options, &text);
    AUTO_JSON *json = json_loadb(text.bytes, text.size, JSON_DECODE_ANY, &problem);
    return json || json_error_code(&problem) == json_error_numeric_overflow;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_POOL pool = {0};
    struct policy policy;
    struct error err = {0};
    if (!policy_parse(&pool, pool_bytes(&pool, data, size), size, &policy, &err)) {
        if (err.code != ERROR_POLICY || !err.message[0]) {
            abort();
        }
        return 0;
    }
    struct pairs values = {0};
    LIST_EACH(name, &policy.parameters) {
        pairs_set(&pool, &values, *name, "\"${A}");
    }
    policy_set_parameters(&pool, &policy, &values, &err);
    policy_output_for(&policy, "dist/report.json");
    LIST_EACH(output, &policy.outputs) {
        LIST_EACH(oracle, &output->oracles) {
            if (!writes_json(&oracle->with)) {
                abort();
            }
        }
    }
    return 0;
}
