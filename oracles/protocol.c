#include "oracles/protocol.h"

#include "base/text/path.h"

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
    STRUCT_FIELD(struct oracle_setting, last_release, read_only_view_codec),
    FIELD(struct oracle_setting, last_release_id),
    FIELD(struct oracle_setting, predecessors),
    FIELD(struct oracle_setting, deleted),
    FIELD(struct oracle_setting, deleted_path),
    STRUCT_FIELD(struct oracle_setting, limits, limits_codec),
    FIELD(struct oracle_setting, mounts),
    FIELD(struct oracle_setting, environment),
    FIELD(struct oracle_setting, image_root),
    FIELD(struct oracle_setting, image_environment),
    LIST_FIELD(struct oracle_setting, network, network_rule_codec),
    FIELD(struct oracle_setting, credentials),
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
    FIELD(struct answer, wants_last_release),
    FIELD(struct answer, log),
    FIELD(struct answer, attachments),
    LIST_FIELD(struct answer, network, network_event_codec),
};
const struct codec answer_codec = CODEC(struct answer, answer_fields);

const char *attachments_folder(struct pool *pool, const struct oracle_setting *setting)
{
    return path_join(pool, setting->scratch, "attached");
}

struct texts oracle_folders(struct pool *pool, const struct oracle_setting *setting)
{
    const char *const paths[] = {setting->artifacts.path, setting->files.path,
                                 setting->last_release.path, setting->deleted_path};
    struct texts folders = {0};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (paths[i]) {
            texts_add_once(pool, &folders, paths[i]);
        }
    }
    return folders;
}

struct pairs oracle_environment(struct pool *pool, const struct oracle_setting *setting,
                                const char *inputs_path)
{
    const struct pair usual[] = {
        {"GIT_CONFIG_NOSYSTEM", "1"}, /* git gives up on a file that it sees but cannot read */
        {"HOLDGATE_OUT", setting->artifacts.path},
        {"HOLDGATE_IN", inputs_path},
        {"HOLDGATE_DELETED", setting->deleted_path ? setting->deleted_path : "/dev/null"},
        {"HOLDGATE_LAST_RELEASE", setting->last_release.path},
    };
    struct pairs environment = {0};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (usual[i].value) {
            pairs_set(pool, &environment, usual[i].key, usual[i].value);
        }
    }
    LIST_EACH(variable, &setting->environment) {
        pairs_set(pool, &environment, variable->key, variable->value);
    }
    return environment;
}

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
