/*
 * Gathering the files and plugins that a policy names, and asking its oracles about their options.
 */
#include "quarantine/verify/bundle.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/install.h"
#include "base/os/progress.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/intake/intake.h"
#include "quarantine/policy/keys.h"
#include "quarantine/verify/oracles.h"
#include "quarantine/verify/yara.h"
#include "store/ledger/cache.h"

#include <fcntl.h>
#include <holdgate/oracle.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

struct gatherer {
    struct evaluation *evaluation;
    struct stored_policy *stored;
    struct reader reader;
};

static bool stage(struct gatherer *gatherer, const char *name, const char *path,
                  struct artifacts *into)
{
    struct intake intake = {gatherer->evaluation->pool, &gatherer->evaluation->blobs};
    struct error *err = gatherer->reader.err;
    if (!intake_named(&intake, name, path, err)) {
        return err->code == ERROR_INPUT && error_blame(err, ERROR_POLICY);
    }
    evaluation_note_source(gatherer->evaluation, name, path, &intake.artifacts);
    size_t known = into->count;
    LIST_EACH(file, &intake.artifacts) {
        if (!artifacts_find(&(struct artifacts){into->items, known}, file->path)) {
            LIST_ADD(intake.pool, into, *file);
        }
    }
    artifacts_sort(into);
    return true;
}

static bool stage_file(struct gatherer *gatherer, const char *name)
{
    struct evaluation *evaluation = gatherer->evaluation;
    return stage(gatherer, path_normalize(evaluation->pool, name),
                 evaluation_path(evaluation, name), &gatherer->stored->files);
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_file_beside_policy(const struct gatherer *gatherer, const char *word)
{
    return word[0] != '/' && is_file(evaluation_path(gatherer->evaluation, word));
}

struct texts shipped_oracles(struct pool *pool)
{
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, install_path(pool, HOLDGATE_ORACLE_DIR));
    struct texts shipped = {0};
    folder_list(pool, fd, &shipped);
    LIST_EACH(name, &shipped) {
        *name = pool_bytes(pool, *name, strcspn(*name, "."));
    }
    return shipped;
}

static bool no_such_oracle(struct gatherer *gatherer, const struct oracle_use *use)
{
    struct texts shipped = shipped_oracles(gatherer->evaluation->pool);
    reader_fail_unknown(&gatherer->reader, &(struct value){.line = use->line}, "oracle", use->use,
                        &shipped);
    if (text_is_one_of(use->use, "none")) {
        return error_advise(
            gatherer->reader.err,
            "to accept the files on the safety checks alone, write `oracles: none`");
    }
    return error_advise(gatherer->reader.err, "for a plugin of your own, give its path: ./%s.so",
                        use->use);
}

bool oracle_is_shipped(const char *use)
{
    return !strpbrk(use, "/.");
}

static bool stage_plugin(struct gatherer *gatherer, const struct oracle_use *use)
{
    struct pool *pool = gatherer->evaluation->pool;
    const char *path =
        oracle_is_shipped(use->use)
            ? install_path(pool, pool_format(pool, HOLDGATE_ORACLE_DIR "/%s.so", use->use))
            : evaluation_path(gatherer->evaluation, use->use);
    if (!is_file(path)) {
        return oracle_is_shipped(use->use)
                   ? no_such_oracle(gatherer, use)
                   : reader_fail(&gatherer->reader, &(struct value){.line = use->line},
                                 "there is no plugin at %s", path);
    }
    return stage(gatherer, use->use, path, &gatherer->stored->plugins);
}

static bool check_options(struct gatherer *gatherer, const struct oracle_use *use,
                          const struct answer *description)
{
    struct texts known = {0};
    LIST_EACH(option, &description->options) {
        LIST_ADD(gatherer->evaluation->pool, &known, option->name);
    }
    LIST_EACH(given, &use->with.children) {
        if (!texts_have(&known, given->key)) {
            return reader_fail_unknown(
                &gatherer->reader, given,
                pool_format(gatherer->evaluation->pool, "%s option", use->use), given->key, &known);
        }
    }
    LIST_EACH(option, &description->options) {
        if ((option->flags & HOLDGATE_OPTION_REQUIRED) && !value_get(&use->with, option->name)) {
            return reader_fail(&gatherer->reader, &(struct value){.line = use->line},
                               "the oracle %s needs \"%s\" under `with`", use->use, option->name);
        }
    }
    return true;
}

static void add_named_files(struct gatherer *gatherer, const struct value *value, int64_t flags,
                            struct texts *names)
{
    bool is_named =
        (value->kind == VALUE_STRING || value->kind == VALUE_NUMBER) &&
        ((flags & HOLDGATE_OPTION_FILE) ||
         ((flags & HOLDGATE_OPTION_MAYBE_FILE) && is_file_beside_policy(gatherer, value->text)));
    if (is_named) {
        texts_add_once(gatherer->evaluation->pool, names, value->text);
    }
    for (size_t i = 0; value->kind == VALUE_LIST && i < value->children.count; i++) {
        add_named_files(gatherer, &value->children.items[i], flags, names);
    }
}

static bool stage_oracle_files(struct gatherer *gatherer, const struct oracle_use *use,
                               const struct answer *description)
{
    struct oracle_files files = {.entry = use->entry};
    /* Options come first, so that a file goes by the spelling that the plugin will ask for. */
    LIST_EACH(option, &description->options) {
        const struct value *given = value_get(&use->with, option->name);
        if (given) {
            add_named_files(gatherer, given, option->flags, &files.names);
        }
    }
    LIST_EACH(name, &use->files) {
        texts_add_once(gatherer->evaluation->pool, &files.names, *name);
    }
    LIST_EACH(name, &files.names) {
        if (!stage_file(gatherer, *name)) {
            return error_wrap(gatherer->reader.err, "line %" PRId64, use->line);
        }
    }
    LIST_ADD(gatherer->evaluation->pool, &gatherer->stored->oracles, files);
    return true;
}

/* A host that is running will do. */
static bool ask(struct gatherer *gatherer, const struct oracle_use *use,
                struct oracle_client *client, enum question_kind kind, struct answer *out)
{
    struct evaluation *evaluation = gatherer->evaluation;
    struct error *err = gatherer->reader.err;
    return (client->host.pid > 0 || oracle_introduce(evaluation, use, client, err)) &&
           oracle_client_ask(client, evaluation->pool, &(struct question){kind}, out, err);
}

static struct digest key_of_validation(const struct gatherer *gatherer,
                                       const struct oracle_use *use, bool sees_files)
{
    const struct stored_policy *stored = gatherer->stored;
    AUTO_BUFFER options = {0};
    struct hasher hasher = {0};
    value_write_json(&use->with, &options);
    hasher_add_text(&hasher, "validation");
    hasher_add_text(&hasher, stored->text.hex);
    hasher_add_text(&hasher, use->entry);
    hasher_add_text(&hasher, options.bytes);
    hasher_add_text(&hasher, artifacts_digest(&stored->plugins).hex);
    hasher_add_text(&hasher, sees_files ? artifacts_digest(&stored->files).hex : NULL);
    return hasher_finish(&hasher);
}

/* Of our own plugins we know that they judge nothing but their options and files, in any order. */
static bool is_predictable(const struct oracle_use *use)
{
    return oracle_is_shipped(use->use) && use->mounts.count == 0 && use->environment.count == 0;
}

/* Only the plugin's own answer is kept, and not a crash or a timeout. */
static bool ask_to_validate(struct gatherer *gatherer, const struct oracle_use *use,
                            struct oracle_client *client, bool sees_files, struct answer *out)
{
    struct evaluation *evaluation = gatherer->evaluation;
    struct cache_entry entry = {key_of_validation(gatherer, use, sees_files)};
    bool may_reuse = evaluation->cache && is_predictable(use);
    if (may_reuse) {
        cache_get(evaluation->cache, evaluation->pool, &(struct cache_entries){&entry, 1});
    }
    *out = (struct answer){0};
    if (entry.value && codec_load(evaluation->pool, &answer_codec, entry.value, strlen(entry.value),
                                  out, &(struct error){0})) {
        return true;
    }
    if (!ask(gatherer, use, client, QUESTION_VALIDATE, out)) {
        return false;
    }
    if (may_reuse && out->name && (!sees_files || out->verdict == VERDICT_PASS)) {
        entry.value = codec_dump(evaluation->pool, &answer_codec, out);
        LIST_ADD(evaluation->pool, &evaluation->to_cache, entry);
    }
    return true;
}

/* Every answer describes the plugin, so one call can do for both questions. */
static bool describe(struct gatherer *gatherer, const struct oracle_use *use,
                     struct oracle_client *client, struct answer *out, bool *out_is_validated)
{
    if (!stage_plugin(gatherer, use) ||
        (is_predictable(use) && !ask_to_validate(gatherer, use, client, false, out))) {
        return false;
    }
    *out_is_validated = is_predictable(use) && out->name;
    return *out_is_validated || ask(gatherer, use, client, QUESTION_DESCRIBE, out);
}

/* `known` is what it has said without any files, or NULL. */
static bool validate(struct gatherer *gatherer, const struct oracle_use *use,
                     struct oracle_client *client, const struct answer *known)
{
    struct answer answer;
    bool has_files = LIST_LAST(&gatherer->stored->oracles)->names.count > 0;
    if (has_files) {
        oracle_client_stop(client); /* it cannot see them */
    }
    if (known && !has_files && known->verdict != VERDICT_UNKNOWN) {
        answer = *known;
    } else if (!ask_to_validate(gatherer, use, client, true, &answer)) {
        return false;
    }
    LIST_LAST(&gatherer->stored->oracles)->wants_last_release = answer.wants_last_release;
    LIST_EACH(finding, &answer.findings) {
        if (finding->verdict == VERDICT_FAIL) {
            struct pool *pool = gatherer->evaluation->pool;
            const char *place = finding->path.count == 0
                                    ? ""
                                    : pool_format(pool, "%s: ", finding_place(pool, finding));
            return reader_fail(&gatherer->reader, &(struct value){.line = use->line}, "%s: %s%s",
                               use->use, place, finding->message);
        }
    }
    return true;
}

bool bundle_describe_plugin(struct evaluation *evaluation, const char *use_text, struct answer *out,
                            struct error *err)
{
    struct gatherer gatherer = {evaluation, &evaluation->bundle, {evaluation->pool, err}};
    struct oracle_use use = {use_text, {VALUE_MAP}};
    AUTO_ORACLE_CLIENT client = {0};
    if (!stage_plugin(&gatherer, &use) || !ask(&gatherer, &use, &client, QUESTION_DESCRIBE, out)) {
        return false;
    }
    return out->verdict == VERDICT_PASS ||
           error_set(err, ERROR_INPUT, "%s: %s", use_text,
                     out->findings.count > 0 ? out->findings.items[0].message : "no answer");
}

/* A plugin that crashes here is no fault of the policy's. It will crash again, and be UNKNOWN. */
static bool gather_oracle(struct gatherer *gatherer, const struct oracle_use *use)
{
    struct answer description = {0};
    AUTO_ORACLE_CLIENT client = {0};
    bool is_validated = false;
    if (!describe(gatherer, use, &client, &description, &is_validated)) {
        return false;
    }
    if (description.load_problem) {
        return reader_fail(&gatherer->reader, &(struct value){.line = use->line},
                           "the plugin %s cannot be loaded: %s", use->use,
                           description.load_problem);
    }
    bool is_described = is_validated || description.verdict == VERDICT_PASS;
    return (!is_described || check_options(gatherer, use, &description)) &&
           stage_oracle_files(gatherer, use, &description) &&
           (!description.validates ||
            validate(gatherer, use, &client, is_validated ? &description : NULL));
}

/* The program, or the script after its interpreter. Later words may be files that it changes. */
enum {
    SCRIPT_WORDS = 2
};

static bool stage_scripts(struct gatherer *gatherer, const struct texts *command)
{
    for (size_t i = 0; i < MIN(command->count, SCRIPT_WORDS); i++) {
        if (is_file_beside_policy(gatherer, command->items[i])) {
            return stage_file(gatherer, command->items[i]);
        }
    }
    return true;
}

static bool stage_network_files(struct gatherer *gatherer, const struct network_rules *allowed)
{
    bool ok = true;
    LIST_EACH(rule, allowed) {
        ok = ok && (!rule->ca.file || stage_file(gatherer, rule->ca.file)) &&
             (!rule->body_schema.file || stage_file(gatherer, rule->body_schema.file));
    }
    return ok;
}

static bool read_pinned(struct evaluation *evaluation, struct pinned_text *pinned,
                        struct error *err)
{
    AUTO_BUFFER text = {0};
    if (!pinned->file) {
        return true;
    }
    const struct artifact *file =
        artifacts_find(&evaluation->bundle.files, path_normalize(evaluation->pool, pinned->file));
    if (!file || !artifact_has_bytes(file)) {
        return error_set(err, ERROR_POLICY, "%s is not a file", pinned->file);
    }
    bool ok = blobs_read(&evaluation->blobs, &file->sha256, &text, err);
    pinned->text = pool_text(evaluation->pool, buffer_text(&text));
    return ok;
}

bool bundle_fill_rules(struct evaluation *evaluation, const struct network_rules *allowed,
                       struct network_rules *out, struct error *err)
{
    bool ok = true;
    *out = (struct network_rules){0};
    LIST_EACH(rule, allowed) {
        LIST_ADD(evaluation->pool, out, *rule);
        ok = ok && read_pinned(evaluation, &LIST_LAST(out)->ca, err) &&
             read_pinned(evaluation, &LIST_LAST(out)->body_schema, err);
    }
    return ok;
}

bool bundle_stored_command(struct evaluation *evaluation, const struct stored_policy *policy,
                           const struct texts *command, struct texts *out, struct error *err)
{
    struct pool *pool = evaluation->pool;
    *out = (struct texts){(const char **)texts_to_argv(pool, command), command->count};
    for (size_t i = 0; i < MIN(command->count, SCRIPT_WORDS); i++) {
        const struct artifact *found =
            artifacts_find(&policy->files, path_normalize(pool, command->items[i]));
        if (found) {
            struct artifact script = *found;
            struct read_only_view view;
            script.path = path_base(script.path);
            bool ok = read_only_view_make(pool, &evaluation->blobs, &(struct artifacts){&script, 1},
                                          &view, err);
            out->items[i] = ok ? path_join(pool, view.path, script.path) : NULL;
            return ok;
        }
    }
    return true;
}

static struct digest digest_of_bundle(const struct stored_policy *stored)
{
    struct hasher hasher = {0};
    hasher_add_text(&hasher, stored->text.hex);
    hasher_add_text(&hasher, artifacts_digest(&stored->files).hex);
    hasher_add_text(&hasher, artifacts_digest(&stored->plugins).hex);
    return hasher_finish(&hasher);
}

bool bundle_gather_yara(struct evaluation *evaluation, const char *path, struct error *err)
{
    struct gatherer gatherer = {evaluation, &evaluation->bundle, {evaluation->pool, err}};
    const struct texts *names = &evaluation->policy.checks.yara;
    bool ok = true;
    LIST_EACH(name, names) {
        ok = ok && stage_file(&gatherer, *name);
    }
    evaluation->bundle.sha256 = digest_of_bundle(&evaluation->bundle);
    return (ok && (names->count == 0 || yara_validate(evaluation, err))) ||
           error_wrap(err, "%s: checks.yara", path ? path : "the policy");
}

bool bundle_gather(struct evaluation *evaluation, const char *path, struct error *err)
{
    struct stored_policy *stored = &evaluation->bundle;
    struct gatherer gatherer = {evaluation, stored, {evaluation->pool, err}};
    bool ok = true;
    /* These files, and the inputs after them, are read before their names have been screened. */
    if (evaluation->policy.job.secrets.count > 0) {
        progress_hide_names();
    }
    LIST_EACH(output, &evaluation->policy.outputs) {
        LIST_EACH(use, &output->oracles) {
            ok = ok && gather_oracle(&gatherer, use) &&
                 stage_network_files(&gatherer, &use->network);
        }
    }
    LIST_EACH(secret, &evaluation->policy.job.secrets) {
        ok = ok && stage_scripts(&gatherer, &secret->issue) &&
             stage_scripts(&gatherer, &secret->revoke);
    }
    LIST_EACH(publisher, &evaluation->policy.destinations) {
        ok = ok && stage_scripts(&gatherer, &publisher->publish) &&
             stage_scripts(&gatherer, &publisher->check) &&
             stage_scripts(&gatherer, &publisher->withdraw);
    }
    if (!ok || !stage_network_files(&gatherer, &evaluation->policy.job.network)) {
        return path && error_wrap(err, "%s", path);
    }
    return bundle_gather_yara(evaluation, path, err);
}
