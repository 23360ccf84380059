#include "quarantine/policy/publisher_keys.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <string.h>

/* A URL's reader would fold ".." away, and so leave the prefix. */
bool is_bucket_address(const char *text)
{
    AUTO_POOL pool = {0};
    char *rest =
        pool_text(&pool, text_starts_with(text, S3_SCHEME) ? text + strlen(S3_SCHEME) : "");
    if (text_ends_with(rest, "/")) {
        rest[strlen(rest) - 1] = '\0';
    }
    return path_is_plain(rest) && text_is_utf8(rest) && text_is_name(strsep(&rest, "/"), "-_.");
}

static bool finish_publisher(struct reader *reader, const struct value *value, void *object)
{
    const struct publisher *publisher = object;
    LIST_EACH(name, &publisher->secrets) {
        if (!is_variable_name(*name)) {
            return reader_fail(reader, value,
                               "a secret is given by the name of its variable, never by its value");
        }
    }
    if (publisher->attestation &&
        !text_is_one_of(publisher->attestation,
                        "holdgate holdgate-compact slsa-provenance slsa-vsa")) {
        return reader_fail(
            reader, value_get(value, "attestation"),
            "attestation takes holdgate, holdgate-compact, slsa-provenance or slsa-vsa");
    }
    if (!publisher->bucket) {
        return (publisher->publish.count > 0 ||
                reader_fail(reader, value, "a destination needs publish or to")) &&
               (!publisher->may_replace || reader_fail(reader, value, "replace goes only with to"));
    }
    return (is_bucket_address(publisher->bucket) &&
            publisher->publish.count + publisher->check.count + publisher->withdraw.count == 0) ||
           reader_fail(reader, value, "to takes s3://BUCKET/PREFIX, and no commands beside it");
}

#define AT(member) offsetof(struct publisher, member)
static const struct key publisher_keys[] = {
    {"publish", read_texts, AT(publish)},
    {"check", read_texts, AT(check)},
    {"withdraw", read_texts, AT(withdraw)},
    {"to", read_text, AT(bucket)},
    {"replace", read_bool, AT(may_replace)},
    {"secrets", read_texts, AT(secrets)},
    {"env", read_variables, AT(environment)},
    {"timeout", read_duration, AT(timeout_ms)},
    {"attestation", read_text, AT(attestation)},
    {"automatic", read_bool, AT(is_automatic)},
    {0},
};
#undef AT
static const struct section publisher_section = {sizeof(struct publisher), publisher_keys, NULL,
                                                 finish_publisher};

bool read_publishers(struct reader *reader, const struct key *key, const struct value *value,
                     void *member)
{
    struct publishers *publishers = member;
    if (value->kind != VALUE_MAP) {
        return reader_fail(reader, value, "%s must be a map, by name", key->name);
    }
    LIST_EACH(entry, &value->children) {
        if (!text_is_name(entry->key, "-_.")) {
            return reader_fail(reader, entry, "a destination cannot be named \"%s\"", entry->key);
        }
        LIST_ADD(reader->pool, publishers,
                 (struct publisher){entry->key, .timeout_ms = USUAL_PUBLISH_MS});
        if (!section_read(reader, &publisher_section, entry, LIST_LAST(publishers))) {
            return false;
        }
    }
    return true;
}

static bool is_used_before_release(const struct policy *policy, const char *name)
{
    bool is_used = false;
    LIST_EACH(secret, &policy->job.secrets) {
        is_used |= text_equal(secret->name, name);
    }
    LIST_EACH(output, &policy->outputs) {
        LIST_EACH(use, &output->oracles) {
            is_used |= rules_use_secret(&use->network, name);
        }
    }
    return is_used;
}

bool publishers_check_secrets(struct reader *reader, const struct value *value,
                              const struct policy *policy)
{
    LIST_EACH(publisher, &policy->destinations) {
        LIST_EACH(name, &publisher->secrets) {
            if (is_used_before_release(policy, *name)) {
                return reader_fail(
                    reader, value_get(value, "destinations"),
                    "%s is a secret of the destination %s, so no job or oracle can have it", *name,
                    publisher->name);
            }
        }
    }
    return true;
}
