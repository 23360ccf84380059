#include "service/work/errand.h"

static const char *const kind_names[] = {"work", "reverify", "settle", "collect", NULL};

static const struct field errand_fields[] = {
    ENUM_FIELD(struct errand, kind, kind_names),
    FIELD(struct errand, attempt_id),
    FIELD(struct errand, policy_path),
    FIELD(struct errand, actor),
    FIELD(struct errand, project),
    FIELD(struct errand, store),
    FIELD(struct errand, signatures),
};
const struct codec errand_codec = CODEC(struct errand, errand_fields);

static const struct field result_fields[] = {
    FIELD(struct errand_result, summary),
    FIELD(struct errand_result, message),
    FIELD(struct errand_result, remedy),
    ENUM_FIELD(struct errand_result, code, error_code_names),
};
const struct codec errand_result_codec = CODEC(struct errand_result, result_fields);
