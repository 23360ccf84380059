/* The policy's keys, one table for each section. */
#include "quarantine/policy/policy.h"

#include "base/text/text.h"
#include "quarantine/policy/job_keys.h"
#include "quarantine/policy/network_keys.h"
#include "quarantine/policy/publisher_keys.h"
#include "quarantine/policy/yaml.h"

#include <string.h>

const char default_policy_text[] = "version: 1\n";

static bool read_with(struct reader *reader, const struct key *key, const struct value *value,
                      void *member)
{
    *(struct value *)member = *value;
    return value->kind == VALUE_MAP || value->kind == VALUE_NULL ||
           reader_fail(reader, value, "%s must be a map of the oracle's options", key->name);
}

static bool finish_oracle(UNUSED struct reader *reader, const struct value *value, void *object)
{
    struct oracle_use *use = object;
    use->line = value->line;
    use->with.kind = VALUE_MAP;
    use->with.key = NULL;
    /* A call for each file would read the whole list of sums each time, or miss a file that has
     * gone. */
    if (text_is_one_of(use->use, "checksum change") && !value_get(value, "scope")) {
        use->scope = SCOPE_ALL;
    }
    return true;
}

static bool read_oracle_image(struct reader *reader, const struct key *key,
                              const struct value *value, void *member)
{
    struct oracle_use *use = member;
    use->has_jobs_image = text_equal(value->text, "job");
    return use->has_jobs_image || read_section(reader, key, value, &use->image);
}

#define AT(member) offsetof(struct oracle_use, member)
static const struct key oracle_keys[] = {
    {"use", read_text, AT(use), .is_required = true},
    {"with", read_with, AT(with)},
    {"files", read_texts, AT(files)},
    {"scope", read_choice, AT(scope), .choices = (const char *const[]){"file", "all", NULL}},
    {"limits", read_section, AT(limits), &limits_section},
    {"mounts", read_texts, AT(mounts)},
    {"env", read_variables, AT(environment)},
    {"image", read_oracle_image, 0, &image_section},
    {"network", read_network_rules, AT(network), &network_rule_section},
    {"advisory", read_bool, AT(advisory)},
    {0},
};
#undef AT
static const struct section oracle_section = {sizeof(struct oracle_use), oracle_keys, "use",
                                              finish_oracle};

static bool read_oracles(struct reader *reader, const struct key *key, const struct value *value,
                         void *member)
{
    struct oracle_uses *uses = member;
    uses->none = text_equal(value->text, "none");
    return uses->none || read_sections(reader, key, value, member);
}

static struct texts rule_names(struct pool *pool, const char *prefix)
{
    struct texts names = {0};
    for (const struct rule *rule = rules; rule < rules + RULE_COUNT; rule++) {
        if (text_starts_with(rule->name, prefix)) {
            LIST_ADD(pool, &names, rule->name);
        }
    }
    return names;
}

static bool read_names_among(struct reader *reader, const struct key *key,
                             const struct value *value, struct texts *names, const char *noun,
                             const struct texts *known)
{
    if (!read_texts(reader, key, value, names)) {
        return false;
    }
    LIST_EACH(name, names) {
        if (!texts_have(known, *name)) {
            return reader_fail_unknown(reader, value, noun, *name, known);
        }
    }
    return true;
}

static bool read_allow(struct reader *reader, const struct key *key, const struct value *value,
                       void *member)
{
    struct texts known = rule_names(reader->pool, "active.");
    LIST_ADD(reader->pool, &known, "code");
    return read_names_among(reader, key, value, member, "allowance", &known);
}

static bool read_rules(struct reader *reader, const struct key *key, const struct value *value,
                       void *member)
{
    struct texts known = rule_names(reader->pool, "");
    return read_names_among(reader, key, value, member, "rule", &known);
}

static bool read_media_type(struct reader *reader, const struct key *key, const struct value *value,
                            void *member)
{
    return read_text(reader, key, value, member) &&
           (strchr(value->text, '/') ||
            reader_fail(reader, value,
                        "type must be a media type such as application/json, not \"%s\"",
                        value->text));
}

#define AT(member) offsetof(struct output, member)
static const struct key output_keys[] = {
    {"path", read_glob, AT(path), .is_required = true},
    {"type", read_media_type, AT(type)},
    {"max_size", read_size, AT(max_size)},
    {"optional", read_bool, AT(optional)},
    {"allow", read_allow, AT(allow)},
    {"oracles", read_oracles, AT(oracles), &oracle_section},
    {0},
};
#undef AT
static const struct section output_section = {sizeof(struct output), output_keys, "path"};

const char *waiver_subject_key(const char *rule)
{
    if (text_equal(rule, rules[RULE_ACTIVE_PICKLE_IMPORT].name)) {
        return "import";
    }
    return text_starts_with(rule, "secret.") ? "fingerprint" : NULL;
}

/* Whole, since anybody can make another key with the few digits that a message shows. */
static bool read_fingerprints(struct reader *reader, const struct key *key,
                              const struct value *value, void *member)
{
    if (!read_texts(reader, key, value, member)) {
        return false;
    }
    LIST_EACH(text, (struct texts *)member) {
        struct digest digest;
        if (!digest_parse(*text, &digest)) {
            reader_record(reader, value, "a fingerprint must be 64 hex digits, not \"%s\"", *text);
            return error_advise(reader->err, "it is the finding's `subject` under --json");
        }
        *text = pool_text(reader->pool, digest.hex);
    }
    return true;
}

static bool read_imports(struct reader *reader, const struct key *key, const struct value *value,
                         void *member)
{
    if (!read_texts(reader, key, value, member)) {
        return false;
    }
    LIST_EACH(name, (struct texts *)member) {
        const char *star = strchr(*name, '*');
        if (!strchr(*name, '.') || (star && (star[1] || !text_ends_with(*name, ".*")))) {
            return reader_fail(reader, value,
                               "an import must be module.name or module.*, not \"%s\"", *name);
        }
    }
    return true;
}

/* An empty list would widen the waiver to every subject. */
static bool check_subjects(struct reader *reader, const struct value *value,
                           const struct waiver *waiver, const char *key)
{
    if (value_get(value, key) && !text_equal(key, waiver_subject_key(waiver->rule))) {
        return reader_fail(reader, value, "%s cannot be waived by %s", waiver->rule, key);
    }
    return !value_get(value, key) || waiver->subjects.count > 0 ||
           reader_fail(reader, value, "%s is empty", key);
}

static bool finish_waiver(struct reader *reader, const struct value *value, void *object)
{
    const struct waiver *waiver = object;
    const struct rule *rule = rule_find(waiver->rule);
    if (!rule && text_starts_with(waiver->rule, "oracle.")) {
        reader_record(reader, value, "what an oracle finds cannot be waived");
        return error_advise(reader->err, "change its options, or make it `advisory: true`");
    }
    if (!rule) {
        struct texts known = rule_names(reader->pool, "");
        return reader_fail_unknown(reader, value, "rule", waiver->rule, &known);
    }
    if (rule->traits & TRAIT_NO_WAIVER) {
        reader_record(reader, value, "%s cannot be waived", rule->name);
        return error_advise(reader->err, "%s", rule->remedy);
    }
    if (!check_subjects(reader, value, waiver, "fingerprint") ||
        !check_subjects(reader, value, waiver, "import")) {
        return false;
    }
    if (waiver->subjects.count == 0 && !digest_is_set(&waiver->sha256) &&
        (!waiver->path.text || waiver->expires_at == 0)) {
        const char *key = waiver_subject_key(rule->name);
        return reader_fail(reader, value,
                           "a waiver needs either %s%ssha256, or both path and expires",
                           key ? key : "", key ? ", " : "");
    }
    return !text_is_blank(waiver->reason) || reader_fail(reader, value, "a waiver needs a reason");
}

#define AT(member) offsetof(struct waiver, member)
static const struct key waiver_keys[] = {
    {"rule", read_text, AT(rule), .is_required = true},
    {"fingerprint", read_fingerprints, AT(subjects)},
    {"import", read_imports, AT(subjects)},
    {"path", read_glob, AT(path)},
    {"sha256", read_digest, AT(sha256)},
    {"reason", read_text, AT(reason), .is_required = true},
    {"expires", read_date, AT(expires_at)},
    {0},
};
#undef AT
static const struct section waiver_section = {sizeof(struct waiver), waiver_keys, NULL,
                                              finish_waiver};

/* The key may come again, so that a draft can be appended to any policy. */
static bool read_waivers(struct reader *reader, const struct key *key, const struct value *value,
                         void *member)
{
    struct waivers more;
    if (!read_sections(reader, key, value, &more)) {
        return false;
    }
    LIST_EACH(waiver, &more) {
        LIST_ADD(reader->pool, (struct waivers *)member, *waiver);
    }
    return true;
}

#define AT(member) offsetof(struct archive_limits, member)
static const struct key archive_keys[] = {
    {"max_depth", read_count, AT(max_depth)},      {"max_entries", read_count, AT(max_entries)},
    {"max_expanded", read_size, AT(max_expanded)}, {"max_ratio", read_count, AT(max_ratio)},
    {"ratio_floor", read_size, AT(ratio_floor)},   {0},
};
#undef AT

/* Each level of nesting takes a little of the worker's stack. */
static bool finish_archives(struct reader *reader, const struct value *value, void *object)
{
    enum {
        DEEPEST = 1000
    };
    return ((const struct archive_limits *)object)->max_depth <= DEEPEST ||
           reader_fail(reader, value, "max_depth can be at most %d", DEEPEST);
}
static const struct section archive_section = {sizeof(struct archive_limits), archive_keys, NULL,
                                               finish_archives};

static const struct key contract_keys[] = {
    {"max_files", read_count, offsetof(struct contract_limits, max_files)},
    {"max_total", read_size, offsetof(struct contract_limits, max_total)},
    {0},
};
static const struct section contract_section = {sizeof(struct contract_limits), contract_keys};

/* A check's key is its family's name. It is on, off, or a section of settings. */
static bool read_check(struct reader *reader, const struct key *key, const struct value *value,
                       void *member)
{
    struct checks *checks = member;
    bool is_on = true;
    bool ok = key->section && !value->text ? read_section(reader, key, value, member)
                                           : read_bool(reader, key, value, &is_on);
    checks->is_off[names_find(family_names, key->name)] = !is_on;
    return ok;
}

#define AT(member) offsetof(struct checks, member)
static const struct key malware_keys[] = {
    {"signatures", read_text, AT(signatures)},
    {"max_age", read_duration, AT(max_signature_age_ms)},
    {0},
};
static const struct section malware_section = {sizeof(struct checks), malware_keys};

static const struct key check_keys[] = {
    {"malware", read_check, 0, &malware_section},
    {"type", read_check},
    {"active", read_check},
    {"secret", read_check},
    {"yara", read_texts, AT(yara)},
    {"archives", read_section, AT(archives), &archive_section},
    {"contract", read_section, AT(contract), &contract_section},
    {"names", read_choice, AT(names), .choices = (const char *const[]){"any", "portable", NULL}},
    {"undecoded", read_choice, AT(undecoded),
     .choices = (const char *const[]){"note", "hold", NULL}},
    {"strict", read_rules, AT(strict)},
    {"deadline", read_duration, AT(deadline_ms)},
    {0},
};
#undef AT
static const struct section checks_section = {sizeof(struct checks), check_keys};

static bool read_version(struct reader *reader, UNUSED const struct key *key,
                         const struct value *value, void *member)
{
    int64_t *version = member;
    return (value->text && whole_number_parse(value->text, version) && *version == 1) ||
           reader_fail(reader, value, "this Holdgate reads only `version: 1`");
}

static bool read_name(struct reader *reader, const struct key *key, const struct value *value,
                      void *member)
{
    return read_text(reader, key, value, member) &&
           (!text_is_blank(value->text) || reader_fail(reader, value, "name is empty"));
}

/* In .gitignore a leading ! makes an exception, which as a letter it would leave unchecked. */
static bool read_ignore(struct reader *reader, const struct key *key, const struct value *value,
                        void *member)
{
    if (!read_globs(reader, key, value, member)) {
        return false;
    }
    LIST_EACH(glob, (struct globs *)member) {
        if (glob->text[0] == '!') {
            reader_record(reader, value, "ignore takes no exceptions, such as \"%s\"", glob->text);
            return error_advise(reader->err,
                                "narrow the other globs; for a name with !, write \\!");
        }
    }
    return true;
}

static bool finish_policy(struct reader *reader, const struct value *value, void *object)
{
    struct policy *policy = object;
    const struct value *job = value_get(value, "job");
    /* Whoever chooses the command could do all of this through it. */
    if (policy->job.command.count == 0 && !(job && value_get(job, "accept"))) {
        policy->job.accept = (struct variations){true, true, true};
    }
    if (policy->approval == APPROVAL_SIDE_EFFECTS &&
        (policy->job.secrets.count > 0 || job_may_write(&policy->job))) {
        policy->approval = APPROVAL_REQUIRED;
    }
    policy->has_outputs = value_get(value, "outputs") != NULL;
    policy->checks.is_off[FAMILY_YARA] = policy->checks.yara.count == 0;
    if (policy->release_within_ms == 0) {
        policy->release_within_ms = policy->checks.max_signature_age_ms;
    }
    for (size_t i = 0; i < policy->outputs.count; i++) {
        struct oracle_uses *uses = &policy->outputs.items[i].oracles;
        for (size_t j = 0; j < uses->count; j++) {
            struct oracle_use *use = &uses->items[j];
            use->entry = pool_format(reader->pool, "outputs[%zu].oracles[%zu]", i, j);
            if (use->has_jobs_image && !policy->job.image.path) {
                return reader_fail(reader, &(struct value){.line = use->line},
                                   "`image: job` needs a job.image");
            }
        }
    }
    return publishers_check_secrets(reader, value, policy);
}

#define AT(member) offsetof(struct policy, member)
static const struct key policy_keys[] = {
    {"version", read_version, AT(version), .is_required = true},
    {"name", read_name, AT(name)},
    {"parameters", read_texts, AT(parameters)},
    {"job", read_section, AT(job), &job_section},
    {"ignore", read_ignore, AT(ignore)},
    {"outputs", read_sections, AT(outputs), &output_section},
    {"checks", read_section, AT(checks), &checks_section},
    {"waivers", read_waivers, AT(waivers), &waiver_section},
    {"destinations", read_publishers, AT(destinations)},
    {"approval", read_choice, AT(approval),
     .choices = (const char *const[]){"none", "required", "side_effects", NULL}},
    {"reviewer", read_choice, AT(reviewer),
     .choices = (const char *const[]){"anyone", "other", NULL}},
    {"approval_expires", read_duration, AT(approval_expires_ms)},
    {"start_within", read_duration, AT(start_within_ms)},
    {"release_within", read_duration, AT(release_within_ms)},
    {"release_evidence", read_plain_path, AT(evidence_folder)},
    {"retention", read_duration, AT(retention_ms)},
    {0},
};
#undef AT
static const struct section policy_section = {sizeof(struct policy), policy_keys, NULL,
                                              finish_policy};

bool policy_parse(struct pool *pool, const char *text, size_t size, struct policy *out,
                  struct error *err)
{
    *out = (struct policy){
        .checks = {.max_signature_age_ms = 7 * DAY_MS,
                   .archives = {.max_depth = 24,
                                .max_entries = 1000000,
                                .max_expanded = 16 * GIB,
                                .max_ratio = 200,
                                .ratio_floor = 256 * MIB},
                   .contract = {.max_files = 1000000, .max_total = 64 * GIB},
                   .deadline_ms = 30 * MINUTE_MS},
        .approval_expires_ms = DAY_MS,
        .retention_ms = 30 * DAY_MS,
    };
    struct value document;
    struct reader reader = {pool, err};
    return yaml_read(pool, text, size, "waivers", &document, err) &&
           section_read(&reader, &policy_section, &document, out);
}

bool job_may_write(const struct job_policy *job)
{
    bool may_write = false;
    LIST_EACH(rule, &job->network) {
        may_write |= rule->methods.count == 0;
        LIST_EACH(method, &rule->methods) {
            may_write |= !text_is_one_of(*method, "GET HEAD OPTIONS");
        }
    }
    return may_write;
}

const struct output *policy_output_for(const struct policy *policy, const char *path)
{
    LIST_EACH(output, &policy->outputs) {
        if (glob_matches(&output->path, path)) {
            return output;
        }
    }
    return NULL;
}
