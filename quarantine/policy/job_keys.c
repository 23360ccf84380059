#include "quarantine/policy/job_keys.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/policy/network_keys.h"
#include "quarantine/policy/policy.h"

#include <string.h>

#define AT(member) offsetof(struct limits, member)
static const struct key limit_keys[] = {
    {"wall", read_duration, AT(wall_ms)},
    {"cpu", read_duration, AT(cpu_ms)},
    {"memory", read_size, AT(memory_bytes)},
    {"processes", read_count, AT(processes)},
    {"disk", read_size, AT(disk_bytes)},
    {"files", read_count, AT(files)},
    {"log", read_size, AT(log_bytes)},
    {"open_files", read_count, AT(open_files)},
    {0},
};
#undef AT
const struct section limits_section = {sizeof(struct limits), limit_keys};

bool read_plain_path(struct reader *reader, const struct key *key, const struct value *value,
                     void *member)
{
    return read_text(reader, key, value, member) &&
           (path_is_plain(value->text) ||
            reader_fail(reader, value, "%s must be a relative name without \"..\", not \"%s\"",
                        key->name, value->text));
}

static const struct key image_keys[] = {
    {"path", read_text, offsetof(struct image, path), .is_required = true},
    {"sha256", read_digest, offsetof(struct image, sha256), .is_required = true},
    {"entrypoint", read_bool, offsetof(struct image, uses_entrypoint)},
    {0},
};
const struct section image_section = {sizeof(struct image), image_keys};

static bool finish_secret(struct reader *reader, const struct value *value, void *object)
{
    const struct secret *secret = object;
    if (!is_variable_name(secret->name)) {
        return reader_fail(reader, value,
                           "a secret is given by the name of its variable, never by its value");
    }
    return secret->revoke.count == 0 || secret->issue.count > 0 ||
           reader_fail(reader, value, "revoke needs an issue command beside it");
}

static const struct key secret_keys[] = {
    {"name", read_text, offsetof(struct secret, name), .is_required = true},
    {"issue", read_texts, offsetof(struct secret, issue)},
    {"revoke", read_texts, offsetof(struct secret, revoke)},
    {0},
};
static const struct section secret_section = {sizeof(struct secret), secret_keys, "name",
                                              finish_secret};

static bool finish_download(struct reader *reader, const struct value *value, void *object)
{
    struct download *download = object;
    const char *url = download->url;
    if (!text_starts_with(url, "https://") && !text_starts_with(url, "http://")) {
        return reader_fail(reader, value, "url must begin with https:// or http://");
    }
    if (!download->name) {
        download->name = path_base(pool_bytes(reader->pool, url, strcspn(url, "?#")));
    }
    return path_is_plain(download->name) ||
           reader_fail(reader, value, "this url has no file name, so it needs a name");
}

static const struct key download_keys[] = {
    {"url", read_text, offsetof(struct download, url), .is_required = true},
    {"sha256", read_digest, offsetof(struct download, sha256), .is_required = true},
    {"name", read_plain_path, offsetof(struct download, name)},
    {"credential", read_section, offsetof(struct download, credential), &credential_section},
    {0},
};
static const struct section download_section = {sizeof(struct download), download_keys, NULL,
                                                finish_download};

static const char *const controls[] = {
    "namespaces", "seccomp", "filesystem", "network", "wall",       "cpu",     "memory",
    "processes",  "disk",    "files",      "log",     "open_files", "runtime", NULL,
};

/* Those that crash reporters and programs with a sandbox of their own try, and can do without. */
static const char *const tolerable_calls[] = {"ptrace", "clone", "unshare", "setns",
                                              "chroot", "mount", "bpf",     NULL};

static const struct key variation_keys[] = {
    {"stdin", read_bool, offsetof(struct variations, has_stdin)},
    {"env", read_texts, offsetof(struct variations, variables)},
    {"limits", read_bool, offsetof(struct variations, has_limits)},
    {0},
};
static const struct section variations_section = {sizeof(struct variations), variation_keys};

static bool read_classifications(struct reader *reader, const struct key *key,
                                 const struct value *value, void *member)
{
    LIST_EACH(entry, &value->children) {
        const char *class = NULL;
        if (value->kind != VALUE_MAP || !read_text(reader, key, entry, &class)) {
            break;
        }
        pairs_set(reader->pool, member, entry->key, class);
    }
    return (value->kind == VALUE_MAP && ((struct pairs *)member)->count == value->children.count) ||
           reader_fail(reader, value, "classify takes the names of inputs, each with one word");
}

#define AT(member) offsetof(struct job_policy, member)
static const struct key job_keys[] = {
    {"command", read_texts, AT(command)},
    {"inputs", read_texts, AT(inputs)},
    {"classify", read_classifications, AT(classifications)},
    {"accept", read_section, AT(accept), &variations_section},
    {"copy_inputs", read_bool, AT(copy_inputs)},
    {"stdout", read_plain_path, AT(stdout_artifact)},
    {"image", read_section, AT(image), &image_section},
    {"mounts", read_texts, AT(mounts)},
    {"env", read_variables, AT(environment)},
    {"secrets", read_sections, AT(secrets), &secret_section},
    {"fetch", read_sections, AT(fetch), &download_section},
    {"network", read_network_rules, AT(network), &network_rule_section},
    {"limits", read_section, AT(limits), &limits_section},
    {"require", read_choices, AT(require), .choices = controls},
    {"tolerate", read_choices, AT(tolerate), .choices = tolerable_calls},
    {0},
};
#undef AT

static bool check_declared(struct reader *reader, const struct value *value,
                           const struct job_policy *job, const struct credential *credential)
{
    bool is_declared = !credential->secret;
    LIST_EACH(secret, &job->secrets) {
        is_declared |= text_equal(secret->name, credential->secret);
    }
    /* It is not quoted, in case it is a value where a name belongs. */
    return is_declared || reader_fail(reader, value, "a credential must name one of job.secrets");
}

static bool finish_job(struct reader *reader, const struct value *value, void *object)
{
    const struct job_policy *job = object;
    bool ok = true;
    LIST_EACH(rule, &job->network) {
        ok = ok && check_declared(reader, value_get(value, "network"), job, &rule->credential);
    }
    LIST_EACH(download, &job->fetch) {
        ok = ok && check_declared(reader, value_get(value, "fetch"), job, &download->credential);
    }
    return ok;
}
const struct section job_section = {sizeof(struct job_policy), job_keys, NULL, finish_job};
