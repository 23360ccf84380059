#include "oracles/protocol.h"

static const struct field read_only_view_fields[] = {
    FIELD(struct read_only_view, path),
    LIST_FIELD(struct read_only_view, contents, artifact_codec),
    FIELD(struct read_only_view, names),
    FIELD(struct read_only_view, media_types),
};
static const struct codec read_only_view_codec =
    CODEC(struct read_only_view, read_only_view_fields);

static const struct field setting_fields[] = {
    FIELD(struct oracle_setting, plugin_path),
    FIELD(struct oracle_setting, scratch),
    STRUCT_FIELD(struct oracle_setting, config, value_codec),
    STRUCT_FIELD(struct oracle_setting, receipt, value_codec),
    FIELD(struct oracle_setting, taken_at),
    STRUCT_FIELD(struct oracle_setting, artifacts, read_only_view_codec),
    STRUCT_FIELD(struct oracle_setting, inputs, read_only_view_codec),
    STRUCT_FIELD(struct oracle_setting, files, read_only_view_codec),
    STRUCT_FIELD(struct oracle_setting, limits, limits_codec),
    FIELD(struct oracle_setting, mounts),
    FIELD(struct oracle_setting, environment),
};
const struct codec oracle_setting_codec = CODEC(struct oracle_setting, setting_fields);

static const char *const question_names[] = {"describe", "validate", "check", NULL};

static const struct field question_fields[] = {
    ENUM_FIELD(struct question, kind, question_names),
    FIELD(struct question, subjects),
};
const struct codec question_codec = CODEC(struct question, question_fields);

static const struct field option_fields[] = {
    FIELD(struct oracle_option, name),
    FIELD(struct oracle_option, flags),
    FIELD(struct oracle_option, help),
};
static const struct codec option_codec = CODEC(struct oracle_option, option_fields);

static const struct field answer_fields[] = {
    FIELD(struct answer, load_problem),
    FIELD(struct answer, name),
    FIELD(struct answer, version),
    FIELD(struct answer, summary),
    LIST_FIELD(struct answer, options, option_codec),
    FIELD(struct answer, validates),
    ENUM_FIELD(struct answer, verdict, verdict_names),
    LIST_FIELD(struct answer, findings, finding_codec),
    FIELD(struct answer, evidence),
    FIELD(struct answer, also_covers),
    FIELD(struct answer, log),
};
const struct codec answer_codec = CODEC(struct answer, answer_fields);

void answer_note_unlisted(struct pool *pool, struct answer *answer, size_t count)
{
    struct finding note = {
        .rule = "more",
        .verdict = VERDICT_NOTE,
        .line = NOT_OBSERVED,
        .message = pool_format(pool, "%zu more findings are not listed", count),
    };
    LIST_ADD(pool, &answer->findings, note);
}
