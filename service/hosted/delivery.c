#include "service/hosted/delivery.h"

#include "base/data/map.h"
#include "base/os/clock.h"
#include "base/text/units.h"
#include "quarantine/lifecycle/orders.h"
#include "quarantine/lifecycle/pipeline.h"
#include "quarantine/policy/yaml.h"
#include "quarantine/verify/bundle.h"
#include "service/hosted/policy_folder.h"

#include <string.h>

#define LARGEST_DESCRIPTION (64 * KIB)
#define LARGEST_ORIGIN (2 * KIB)

#define AT(member) offsetof(struct upload_manifest, member)
/* No client can say that its origin is verified. */
static const struct field claimed_origin_fields[] = {
    FIELD(struct origin, repository),
    FIELD(struct origin, commit),
    FIELD(struct origin, pipeline),
};
static const struct codec claimed_origin_codec = CODEC(struct origin, claimed_origin_fields);

static const struct field upload_manifest_fields[] = {
    FIELD(struct upload_manifest, command),
    FIELD(struct upload_manifest, parameters),
    FIELD(struct upload_manifest, labels),
    FIELD(struct upload_manifest, purpose),
    FIELD(struct upload_manifest, model),
    STRUCT_FIELD(struct upload_manifest, origin, claimed_origin_codec),
    FIELD(struct upload_manifest, from),
    FIELD(struct upload_manifest, classifications),
    {"stdin", AT(stdin_name), FIELD_TEXT},
    FIELD(struct upload_manifest, environment),
    FIELD(struct upload_manifest, limits),
    FIELD(struct upload_manifest, start_within_ms),
    FIELD(struct upload_manifest, files),
    {"artifacts", AT(manifest.artifacts), FIELD_LIST, &artifact_codec},
    {"inputs", AT(manifest.inputs), FIELD_LIST, &artifact_codec},
    {"findings", AT(manifest.findings), FIELD_LIST, &finding_codec},
    {"receipt", AT(manifest.receipt), FIELD_DIGEST},
};
const struct codec upload_manifest_codec = CODEC(struct upload_manifest, upload_manifest_fields);
#undef AT

struct delivery {
    struct gate gate;
    struct attempt attempt;
    struct staging staging;
    struct map arrived; /* struct sized_blob, by digest */
};

bool delivery_open(const struct gate *gate, struct delivery **out, struct error *err)
{
    struct delivery *delivery = *out = POOL_NEW(gate->pool, struct delivery);
    delivery->gate = *gate;
    return attempt_open(&delivery->attempt, &delivery->gate, NULL, 1, err);
}

void delivery_closep(struct delivery **delivery)
{
    if (*delivery) {
        staging_abandon(&(*delivery)->staging);
        attempt_close(&(*delivery)->attempt);
        *delivery = NULL;
    }
}

bool delivery_begin_file(struct delivery *delivery, struct error *err)
{
    return staging_begin(&delivery->staging, &delivery->attempt.evaluation.blobs, err);
}

bool delivery_add(struct delivery *delivery, const void *bytes, size_t size, struct error *err)
{
    return staging_add(&delivery->staging, bytes, size, err);
}

bool delivery_finish_file(struct delivery *delivery, struct digest *out, struct error *err)
{
    if (!staging_finish(&delivery->staging, out, err)) {
        return false;
    }
    struct sized_blob *blob = POOL_NEW(delivery->gate.pool, struct sized_blob);
    *blob = (struct sized_blob){*out, delivery->staging.size};
    map_put(delivery->gate.pool, &delivery->arrived, blob->sha256.hex, blob);
    return true;
}

/* Bytes that the store has do not count, or knowing a digest would be enough to get at them. */
static bool claim_bytes(const struct delivery *delivery, struct artifact *file, struct error *err)
{
    const struct sized_blob *blob = map_get(&delivery->arrived, file->sha256.hex);
    if (!blob) {
        return error_set(err, ERROR_INPUT,
                         "no bytes with the digest given for \"%.300s\" were sent",
                         file->path ? file->path : "");
    }
    file->size = blob->size;
    return true;
}

static bool claim_all(const struct delivery *delivery, struct artifacts *listed, struct error *err)
{
    LIST_EACH(artifact, listed) {
        if (artifact->kind == ARTIFACT_FILE && !claim_bytes(delivery, artifact, err)) {
            return false;
        }
    }
    return true;
}

static bool check_fits_kind(const struct upload_manifest *upload_manifest, bool is_job,
                            struct error *err)
{
    const struct manifest *manifest = &upload_manifest->manifest;
    bool has_output = manifest->artifacts.count > 0 || manifest->findings.count > 0;
    if (is_job) {
        return (!has_output && !digest_is_set(&manifest->receipt)) ||
               error_set(err, ERROR_USAGE,
                         "a job takes inputs, and makes its own artifacts and receipt");
    }
    return (upload_manifest->command.count + upload_manifest->environment.count +
                    upload_manifest->limits.count ==
                0 &&
            !upload_manifest->stdin_name && upload_manifest->start_within_ms == 0) ||
           error_set(err, ERROR_USAGE,
                     "a submission has no command, and nothing that goes with one");
}

/* Only a job can be approved, so files sent in its place would pass unasked. */
static bool check_fits_policy(const struct attempt *attempt, bool is_job, struct error *err)
{
    if (is_job || attempt->evaluation.policy.approval != APPROVAL_REQUIRED) {
        return true;
    }
    error_record(err, ERROR_USAGE,
                 "the policy %s is for jobs that somebody approves, so it takes no submitted files",
                 attempt->evaluation.bundle.name);
    return error_advise(err, "run the job, or name a policy without `approval: required`");
}

static bool check_size(const char *what, const struct codec *codec, const void *value, int64_t most,
                       struct error *err)
{
    AUTO_POOL pool = {0};
    return (int64_t)strlen(codec_dump(&pool, codec, value)) <= most ||
           error_set(err, ERROR_TOO_LARGE, "%s over %s", what, size_format(most).text);
}

/* Labels go into every list and webhook, and the origin into a report once for each artifact. */
static bool check_description(const struct upload_manifest *upload_manifest, struct error *err)
{
    struct upload_manifest description = {.labels = upload_manifest->labels,
                                          .purpose = upload_manifest->purpose,
                                          .model = upload_manifest->model,
                                          .from = upload_manifest->from,
                                          .classifications = upload_manifest->classifications,
                                          .environment = upload_manifest->environment};
    return check_size("the labels, purpose and model take", &upload_manifest_codec, &description,
                      LARGEST_DESCRIPTION, err) &&
           check_size("the origin takes", &claimed_origin_codec, &upload_manifest->origin,
                      LARGEST_ORIGIN, err);
}

/* An oracle's option may name a file, which is then read with the service's rights. */
static bool check_parameters(struct pool *pool, const struct pairs *parameters, struct error *err)
{
    LIST_EACH(parameter, parameters) {
        if (parameter->value[0] == '/' ||
            strstr(pool_format(pool, "/%s/", parameter->value), "/../")) {
            error_record(err, ERROR_USAGE,
                         "the parameter %.100s could name a file outside the policy's folder",
                         parameter->key);
            return error_advise(err, "give a value that has no leading / and no .. part");
        }
    }
    return true;
}

static bool claim_receipt(const struct delivery *delivery, const struct digest *digest,
                          struct error *err)
{
    struct artifact receipt = {"the receipt", .sha256 = *digest};
    return !digest_is_set(digest) ||
           (claim_bytes(delivery, &receipt, err) &&
            (receipt.size <= LARGEST_YAML || error_set(err, ERROR_INPUT, "the receipt is over %s",
                                                       size_format(LARGEST_YAML).text)));
}

/* With its slash; "" for what lies in /in itself. */
static const char *top_folder(struct pool *pool, const char *path)
{
    const char *slash = strchr(path, '/');
    return pool_bytes(pool, path, slash ? (size_t)(slash - path) + 1 : 0);
}

/* Scripts import what lies beside them, so a json.py there would get the fixed command's grants. */
static bool check_inputs_apart(const struct attempt *attempt, const struct artifacts *sent,
                               struct error *err)
{
    AUTO_POOL pool = {0};
    struct map is_sent = {0};
    struct texts own_folders = {0};
    LIST_EACH(input, sent) {
        map_put(&pool, &is_sent, input->path, input);
    }
    LIST_EACH(input, &attempt->run->request.inputs) {
        if (!map_get(&is_sent, input->path)) {
            texts_add_once(&pool, &own_folders, top_folder(&pool, input->path));
        }
    }
    LIST_EACH(input, sent) {
        if (texts_have(&own_folders, "") ||
            texts_have(&own_folders, top_folder(&pool, input->path))) {
            error_record(err, ERROR_INPUT,
                         "the input %.300s would lie among those of a policy with secrets or "
                         "network rules",
                         input->path);
            return error_advise(err, "the policy's inputs need a folder to themselves");
        }
    }
    return true;
}

static bool check_sent(const struct attempt *attempt, struct error *err)
{
    return attempt->run->request.route != ROUTE_LOCAL_RUN ||
           !policy_folder_grants_unasked(&attempt->evaluation.policy) ||
           check_inputs_apart(attempt, &attempt->evaluation.callers_inputs, err);
}

static bool load_policy(struct attempt *attempt, const struct order *order, bool is_job,
                        struct error *err)
{
    struct evaluation *evaluation = &attempt->evaluation;
    return check_parameters(evaluation->pool, &order->parameters, err) &&
           bundle_load(evaluation, order->policy_path, &order->parameters, err) &&
           policy_folder_check_safe(&evaluation->policy, evaluation->bundle.name, err) &&
           check_fits_policy(attempt, is_job, err);
}

static bool join_queue(struct attempt *attempt, UNUSED const struct order *order, struct run *out,
                       struct error *err)
{
    return check_sent(attempt, err) && pipeline_enqueue(attempt, out, err);
}

static bool stage_texts(struct delivery *delivery, struct upload_manifest *upload_manifest,
                        struct error *err)
{
    LIST_EACH(text, &upload_manifest->files) {
        struct artifact file = {text->key, ARTIFACT_FILE, .modified_at = clock_now_ms()};
        if (!delivery_begin_file(delivery, err) ||
            !delivery_add(delivery, text->value, strlen(text->value), err) ||
            !delivery_finish_file(delivery, &file.sha256, err)) {
            return false;
        }
        LIST_ADD(delivery->gate.pool, &upload_manifest->manifest.inputs, file);
    }
    return true;
}

bool delivery_accept(struct delivery *delivery, struct upload_manifest *upload_manifest,
                     struct acceptance *acceptance, struct error *err)
{
    struct attempt *attempt = &delivery->attempt;
    struct order order = {
        .policy_path = acceptance->policy_path,
        .command = upload_manifest->command,
        .parameters = upload_manifest->parameters,
        .labels = upload_manifest->labels,
        .purpose = upload_manifest->purpose,
        .model = upload_manifest->model,
        .idempotency_key = acceptance->idempotency_key,
        .from = upload_manifest->from,
        .classifications = upload_manifest->classifications,
        .stdin_name = upload_manifest->stdin_name,
        .environment = upload_manifest->environment,
        .limits = upload_manifest->limits,
        .start_within_ms = upload_manifest->start_within_ms,
        .delivered = &upload_manifest->manifest,
    };
    if (!delivery->gate.caller.origin.verified_by) {
        delivery->gate.caller.origin = upload_manifest->origin;
    }
    bool ok = check_fits_kind(upload_manifest, acceptance->is_job, err) &&
              check_description(upload_manifest, err) &&
              stage_texts(delivery, upload_manifest, err) &&
              claim_all(delivery, &upload_manifest->manifest.artifacts, err) &&
              claim_all(delivery, &upload_manifest->manifest.inputs, err) &&
              claim_receipt(delivery, &upload_manifest->manifest.receipt, err) &&
              load_policy(attempt, &order, acceptance->is_job, err) &&
              order_admit(attempt, &order, acceptance->is_job, join_queue, &acceptance->run, err);
    acceptance->is_repeat = !attempt_is_recorded(attempt);
    return ok;
}

static bool go_ahead(struct attempt *attempt, UNUSED const struct order *order, struct run *out,
                     struct error *err)
{
    return check_sent(attempt, err) && pipeline_proceed(attempt, false, out, err);
}

bool delivery_see_through(const struct gate *gate, const struct order *order, bool is_job,
                          struct run *out, struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    return check_description(
               &(struct upload_manifest){.purpose = order->purpose, .from = order->from}, err) &&
           attempt_open(&attempt, gate, NULL, 1, err) &&
           load_policy(&attempt, order, is_job, err) &&
           order_admit(&attempt, order, is_job, go_ahead, out, err) &&
           (attempt_is_recorded(&attempt) ||
            gate_wait(gate, out->request.attempt_id, (struct wait_options){NO_DEADLINE}, out, err));
}
