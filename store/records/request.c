#include "store/records/request.h"

const char *const route_names[] = {"local_run", "inspect",    "client_owned",
                                   "blocked",   "hosted_run", NULL};

static const struct field limits_fields[] = {
    FIELD(struct limits, wall_ms),      FIELD(struct limits, cpu_ms),
    FIELD(struct limits, memory_bytes), FIELD(struct limits, processes),
    FIELD(struct limits, disk_bytes),   FIELD(struct limits, files),
    FIELD(struct limits, log_bytes),    FIELD(struct limits, open_files),
};
const struct codec limits_codec = CODEC(struct limits, limits_fields);

static const struct field origin_fields[] = {
    FIELD(struct origin, repository),
    FIELD(struct origin, commit),
    FIELD(struct origin, pipeline),
    FIELD(struct origin, verified_by),
};
const struct codec origin_codec = CODEC(struct origin, origin_fields);

static const struct field oracle_files_fields[] = {
    FIELD(struct oracle_files, entry),
    FIELD(struct oracle_files, names),
    FIELD(struct oracle_files, wants_last_release),
};
static const struct codec oracle_files_codec = CODEC(struct oracle_files, oracle_files_fields);

static const struct field stored_policy_fields[] = {
    FIELD(struct stored_policy, name),
    FIELD(struct stored_policy, sha256),
    FIELD(struct stored_policy, text),
    FIELD(struct stored_policy, folder),
    LIST_FIELD(struct stored_policy, files, artifact_codec),
    LIST_FIELD(struct stored_policy, plugins, artifact_codec),
    LIST_FIELD(struct stored_policy, oracles, oracle_files_codec),
};
const struct codec stored_policy_codec = CODEC(struct stored_policy, stored_policy_fields);

static const struct field source_fields[] = {
    FIELD(struct source_record, name),
    FIELD(struct source_record, path),
    FIELD(struct source_record, contents),
};
static const struct codec source_codec = CODEC(struct source_record, source_fields);

static const struct field download_fields[] = {
    FIELD(struct download_record, name),
    FIELD(struct download_record, sha256),
};
static const struct codec download_codec = CODEC(struct download_record, download_fields);

static const struct field parent_fields[] = {
    FIELD(struct parent, name),
    FIELD(struct parent, run_id),
    FIELD(struct parent, attempt_id),
    FIELD(struct parent, state),
    FIELD(struct parent, artifacts_sha256),
};
const struct codec parent_codec = CODEC(struct parent, parent_fields);

static const struct field approval_fields[] = {
    FIELD(struct approval, id),         FIELD(struct approval, approver),
    FIELD(struct approval, is_granted), FIELD(struct approval, wants_changes),
    FIELD(struct approval, reason),     FIELD(struct approval, request_sha256),
    TIME_FIELD(struct approval, time),  TIME_FIELD(struct approval, expires_at),
};
const struct codec approval_codec = CODEC(struct approval, approval_fields);

static const struct field request_fields[] = {
    FIELD(struct request, run_id),
    FIELD(struct request, attempt_id),
    FIELD(struct request, attempt),
    TIME_FIELD(struct request, created_at),
    ENUM_FIELD(struct request, route, route_names),
    FIELD(struct request, sha256),
    FIELD(struct request, command),
    LIST_FIELD(struct request, inputs, artifact_codec),
    LIST_FIELD(struct request, downloads, download_codec),
    LIST_FIELD(struct request, parents, parent_codec),
    FIELD(struct request, classifications),
    FIELD(struct request, stdin_name),
    FIELD(struct request, environment),
    FIELD(struct request, lowered_limits),
    FIELD(struct request, program),
    FIELD(struct request, start_within_ms),
    FIELD(struct request, image),
    STRUCT_FIELD(struct request, policy, stored_policy_codec),
    LIST_FIELD(struct request, sources, source_codec),
    FIELD(struct request, parameters),
    STRUCT_FIELD(struct request, limits, limits_codec),
    FIELD(struct request, has_network),
    FIELD(struct request, skipped),
    FIELD(struct request, was_reconciled),
    FIELD(struct request, actor),
    FIELD(struct request, project),
    FIELD(struct request, purpose),
    FIELD(struct request, model),
    FIELD(struct request, labels),
    FIELD(struct request, idempotency_key),
    STRUCT_FIELD(struct request, origin, origin_codec),
    FIELD(struct request, host),
    FIELD(struct request, kernel),
    TIME_FIELD(struct request, retain_until),
};
const struct codec request_codec = CODEC(struct request, request_fields);

/* Without any of these, a request has the digest that it always had. */
static void add_variations(struct hasher *hasher, const struct request *request)
{
    const struct pairs *const lists[] = {&request->environment, &request->lowered_limits};
    if (!request->stdin_name && lists[0]->count + lists[1]->count == 0) {
        return;
    }
    hasher_add_text(hasher, "variations"); /* where a plain request has a digest, or nothing */
    hasher_add_text(hasher, request->stdin_name);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH(pair, lists[i]) {
            hasher_add_text(hasher, pair->key);
            hasher_add_text(hasher, pair->value);
        }
        hasher_add_text(hasher, "");
    }
}

struct digest request_digest(const struct request *request)
{
    struct hasher hasher = {0};
    hasher_add_text(&hasher, request->policy.sha256.hex);
    add_variations(&hasher, request);
    hasher_add_text(&hasher, request->image.hex);
    hasher_add_text(&hasher, artifacts_digest(&request->inputs).hex);
    LIST_EACH(parameter, &request->parameters) {
        hasher_add_text(&hasher, parameter->key);
        hasher_add_text(&hasher, parameter->value);
    }
    hasher_add_text(&hasher, ""); /* no parameter has an empty name, so this ends them */
    LIST_EACH(word, &request->command) {
        hasher_add_text(&hasher, *word);
    }
    return hasher_finish(&hasher);
}

int64_t request_expires_at(const struct request *request)
{
    return request->start_within_ms > 0 ? request->created_at + request->start_within_ms : 0;
}

const char *request_project(const struct request *request)
{
    return request->project ? request->project : DEFAULT_PROJECT;
}
