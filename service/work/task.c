#include "service/work/task.h"

static const char *const kind_names[] = {"work",    "reverify", "recheck",     "publish", "recall",
                                         "recover", "collect",  "try_sandbox", NULL};

static const struct field caller_fields[] = {
    FIELD(struct caller, actor),       FIELD(struct caller, project),
    FIELD(struct caller, is_client),   ENUM_FIELD(struct caller, role, role_names),
    FIELD(struct caller, shown_actor), FIELD(struct caller, shown_version),
};
static const struct codec caller_codec = CODEC(struct caller, caller_fields);

static const struct field kinds_fields[] = {FIELD(struct work_kinds, jobs),
                                            FIELD(struct work_kinds, checks),
                                            FIELD(struct work_kinds, large)};
static const struct codec kinds_codec = CODEC(struct work_kinds, kinds_fields);

static const struct field task_fields[] = {
    ENUM_FIELD(struct task, kind, kind_names),
    FIELD(struct task, attempt_id),
    FIELD(struct task, policy_path),
    FIELD(struct task, target),
    STRUCT_FIELD(struct task, caller, caller_codec),
    STRUCT_FIELD(struct task, takes, kinds_codec),
    FIELD(struct task, store),
    FIELD(struct task, policies),
    FIELD(struct task, signatures),
    FIELD(struct task, signatures_sha256),
    FIELD(struct task, signing_key),
    FIELD(struct task, signer),
};
const struct codec task_codec = CODEC(struct task, task_fields);

static const struct field result_fields[] = {
    FIELD(struct task_result, summary),
    FIELD(struct task_result, is_large),
    FIELD(struct task_result, message),
    FIELD(struct task_result, remedy),
    ENUM_FIELD(struct task_result, code, error_code_names),
    FIELD(struct task_result, errnum),
};
const struct codec task_result_codec = CODEC(struct task_result, result_fields);
