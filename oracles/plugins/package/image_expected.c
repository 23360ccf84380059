#include "image_expected.h"

/* linux/arm64 stands for linux/arm64/v8 too. */
static bool is_platform(const char *actual, const char *expected)
{
    return text_starts_with(actual, expected) && strchr("/", actual[strlen(expected)]);
}

/* crane gives an image that it starts from nothing no platform. */
static char *platform_of(const json_t *config)
{
    const char *os = json_text(config, "os");
    const char *architecture = json_text(config, "architecture");
    const char *variant = json_text(config, "variant");
    return format_text("%s/%s%s%s", *os ? os : "unknown", *architecture ? architecture : "unknown",
                       *variant ? "/" : "", variant);
}

static void check_platforms(const struct package *package, json_t *configs)
{
    const holdgate_value *expected = holdgate_get(package->call->config, "platform");
    json_auto_t *found = json_object();
    const char *key = NULL;
    const json_t *config = NULL;
    json_object_foreach(configs, key, config) {
        OWNED char *platform = platform_of(config);
        json_object_set_new(found, platform, json_boolean(holdgate_count(expected) == 0));
    }
    for (size_t i = 0; i < holdgate_count(expected); i++) {
        const char *wanted = holdgate_item(expected, i)->text;
        bool is_there = false;
        json_object_foreach(found, key, config) {
            if (is_platform(key, wanted)) {
                json_object_set(found, key, json_true());
                is_there = true;
            }
        }
        if (!is_there) {
            package_fail(package, "platform", "it has no image for %s", wanted);
        }
    }
    json_auto_t *list = json_array();
    const json_t *is_expected = NULL;
    json_object_foreach(found, key, is_expected) {
        json_array_append_new(list, json_string(key));
        if (json_is_false(is_expected)) {
            package_fail(package, "platform", "it has an image for %s, which is not expected", key);
        }
    }
    OWNED char *text = json_dumps(list, 0);
    call_note(package->call, package->file, "platform", "%s", text);
}

/* The group counts only if the policy names one. */
static char *plain_user(const char *user, bool with_group)
{
    size_t length = strcspn(user, ":");
    bool is_root = length == 0 || (length == 1 && user[0] == '0');
    return format_text("%.*s%s", is_root ? 4 : (int)length, is_root ? "root" : user,
                       with_group ? user + length : "");
}

static void check_user(const struct package *package, const char *user)
{
    const char *expected = holdgate_text(package->call->config, "user", user);
    OWNED char *wanted = plain_user(expected, true);
    OWNED char *actual = plain_user(user, strchr(expected, ':'));
    call_note(package->call, package->file, "user", "%s", actual);
    if (strcmp(wanted, actual) != 0) {
        package_fail(package, "user", "it runs as %s, not %s", actual, wanted);
    }
}

static void check_labels(const struct package *package, const json_t *labels)
{
    const holdgate_value *expected = holdgate_get(package->call->config, "labels");
    for (size_t i = 0; expected && i < expected->count; i++) {
        const holdgate_value *label = expected->items[i];
        const char *actual = json_string_value(json_object_get(labels, label->key));
        if (!actual) {
            package_fail(package, "labels", "it has no label %s", label->key);
        } else if (label->text && strcmp(actual, label->text) != 0) {
            package_fail(package, "labels", "its label %s is %s, not %s", label->key, actual,
                         label->text);
        }
    }
}

/* A reference is REGISTRY/NAME:TAG, or in an OCI layout often the tag alone. */
static bool is_tagged(const char *reference, const char *name, const char *version)
{
    const char *colon = strrchr(reference, ':');
    colon = colon && !strchr(colon, '/') ? colon : NULL;
    int length = colon ? (int)(colon - reference) : (int)strlen(reference);
    OWNED char *repository = format_text("/%.*s", length, reference);
    OWNED char *ending = format_text("/%s", name ? name : "");
    return (!name || text_ends_with(repository, ending)) &&
           (!version || strcmp(colon ? colon + 1 : reference, version) == 0);
}

static void check_tags(const struct package *package, const json_t *tags)
{
    const char *name = holdgate_text(package->call->config, "name", NULL);
    const char *version = holdgate_text(package->call->config, "version", NULL);
    bool is_met = !name && !version;
    for (size_t i = 0; i < json_array_size(tags); i++) {
        const char *tag = json_string_value(json_array_get(tags, i));
        is_met = is_met || (tag && is_tagged(tag, name, version));
    }
    OWNED char *text = json_dumps(tags, 0);
    call_note(package->call, package->file, "tags", "%s", text);
    if (!is_met) {
        package_fail(package, "tag", "it is not tagged %s:%s; its tags are %s", name ? name : "*",
                     version ? version : "*", text);
    }
}

void image_check_expected(const struct package *package, json_t *configs, const json_t *tags)
{
    if (json_object_size(configs) == 0) {
        package_report(package, HOLDGATE_UNKNOWN, "unrecognised", "no image in it can be read");
        return;
    }
    call_note(package->call, package->file, "kind", "image");
    check_platforms(package, configs);
    check_tags(package, tags);
    const char *digest = NULL;
    const json_t *config = NULL;
    json_object_foreach(configs, digest, config) {
        const json_t *run = json_object_get(config, "config");
        check_user(package, json_text(run, "User"));
        check_labels(package, json_object_get(run, "Labels"));
    }
}
