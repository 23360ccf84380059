/* SARIF 2.1.0: the parts that say whether a tool finished, and what it found where. */
#include "base/text/path.h"
#include "base/text/text.h"
#include "results.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>

enum {
    MOST_BASES = 8,
    LONGEST_MESSAGE = 2000
};

/* The value at a path of keys, such as "tool.driver.name", or NULL. */
static json_t *at(const json_t *value, const char *keys)
{
    size_t length = strcspn(keys, ".");
    json_t *inner = json_object_getn(value, keys, length);
    return keys[length] ? at(inner, keys + length + 1) : inner;
}

static const char *text_at(const json_t *value, const char *keys, const char *fallback)
{
    const char *text = json_string_value(at(value, keys));
    return text ? text : fallback;
}

/* An index or a line; SIZE_MAX, which indexes nothing, if there is none. */
static size_t number_at(const json_t *value, const char *keys)
{
    const json_t *number = at(value, keys);
    double real = json_number_value(number);
    return json_is_number(number) && real >= 0 && real <= UINT32_MAX ? (size_t)real : SIZE_MAX;
}

enum level sarif_level(const char *name)
{
    static const char *const names[] = {"", "none", "note", "warning", "error"};
    enum level level = LEVEL_ERROR;
    while (level > LEVEL_INVALID && !text_equal(name, names[level])) {
        level--;
    }
    return level;
}

double sarif_severity(const char *text)
{
    char *end = NULL;
    double score = text && *text ? strtod(text, &end) : -1;
    return end && score >= 0 && score <= 10 && *end == '\0' ? score : -1;
}

static const json_t *rule_named(const json_t *component, const char *id)
{
    size_t i = 0;
    const json_t *rule = NULL;
    json_array_foreach(at(component, "rules"), i, rule) {
        if (id && text_equal(text_at(rule, "id", NULL), id)) {
            return rule;
        }
    }
    return NULL;
}

/* A result may give the index and the id itself, or in a reference, which then has the say. */
static const json_t *find_rule(const json_t *run, const json_t *reference, size_t index,
                               const char *id)
{
    const json_t *extensions = at(run, "tool.extensions");
    const json_t *component =
        json_array_get(extensions, number_at(reference, "toolComponent.index"));
    component = component ? component : at(run, "tool.driver");
    id = text_at(reference, "id", id);
    const json_t *rule =
        json_array_get(at(component, "rules"), MIN(index, number_at(reference, "index")));
    rule = rule ? rule : rule_named(component, id);
    for (size_t i = 0; !rule && i < json_array_size(extensions); i++) {
        rule = rule_named(json_array_get(extensions, i), id);
    }
    return rule;
}

static const char *level_of(const json_t *run, const json_t *result, const json_t *rule)
{
    size_t i = number_at(result, "provenance.invocationIndex");
    const json_t *invocation = json_array_get(at(run, "invocations"), i == SIZE_MAX ? 0 : i);
    const char *level = text_at(rule, "defaultConfiguration.level", "warning");
    const json_t *override = NULL;
    json_array_foreach(at(invocation, "ruleConfigurationOverrides"), i, override) {
        if (rule && find_rule(run, at(override, "descriptor"), SIZE_MAX, NULL) == rule) {
            level = text_at(override, "configuration.level", level);
        }
    }
    return text_at(result, "level", level);
}

static bool is_suppressed(const json_t *result)
{
    size_t i = 0;
    const json_t *suppression = NULL;
    json_array_foreach(at(result, "suppressions"), i, suppression) {
        if (!text_equal(text_at(suppression, "status", "accepted"), "accepted")) {
            return false;
        }
    }
    return i > 0;
}

static double severity_of(const json_t *value)
{
    const json_t *score = at(value, "properties.security-severity");
    return json_is_number(score) ? json_number_value(score)
                                 : sarif_severity(json_string_value(score));
}

static holdgate_verdict judge(const struct threshold *threshold, const json_t *run,
                              const json_t *result, const json_t *rule)
{
    const char *kind = text_at(result, "kind", "fail");
    enum level level = sarif_level(level_of(run, result, rule));
    double severity = severity_of(result) >= 0 ? severity_of(result) : severity_of(rule);
    if (is_suppressed(result) || text_equal(kind, "informational")) {
        return HOLDGATE_NOTE;
    }
    /* The kinds `open` and `review` say that the tool could not decide. */
    if (!json_is_object(result) || !text_equal(kind, "fail") || level == LEVEL_INVALID) {
        return HOLDGATE_UNKNOWN;
    }
    /* Tools write 0 for a score that nobody has given yet. */
    bool fails = threshold->severity >= 0 && severity > 0 ? severity >= threshold->severity
                                                          : level >= threshold->level;
    return fails ? HOLDGATE_FAIL : HOLDGATE_NOTE;
}

/* Its text may be one of the rule's, with {0} for the first argument. */
static const char *message_of(struct pool *pool, const json_t *result, const json_t *rule)
{
    const json_t *shared =
        json_object_get(at(rule, "messageStrings"), text_at(result, "message.id", ""));
    const char *text = text_at(result, "message.text", text_at(shared, "text", "no message"));
    AUTO_BUFFER message = {0};
    buffer_add_text(&message, is_suppressed(result) ? "suppressed: " : "");
    for (; *text && message.size < LONGEST_MESSAGE; text++) {
        char *end = NULL;
        size_t index = *text == '{' && isdigit((unsigned char)text[1]) ? strtoul(text + 1, &end, 10)
                                                                       : SIZE_MAX;
        const char *argument =
            json_string_value(json_array_get(at(result, "message.arguments"), index));
        if (argument && end && *end == '}') {
            buffer_add_text(&message, argument);
            text = end;
        } else {
            buffer_add_char(&message, *text);
        }
    }
    return pool_text(pool, buffer_text(&message));
}

static const char *path_of_uri(struct pool *pool, const char *uri)
{
    uri += text_starts_with(uri, "file:/") ? strlen("file:") : 0;
    char *path = pool_array(pool, strlen(uri) + 1, 1);
    for (char *to = path; *uri; to++) {
        bool is_escape =
            uri[0] == '%' && isxdigit((unsigned char)uri[1]) && isxdigit((unsigned char)uri[2]);
        *to = (char)(is_escape ? strtol((char[]){uri[1], uri[2], '\0'}, NULL, 16) : *uri);
        uri += is_escape ? 3 : 1;
    }
    return path;
}

static const char *path_of(struct pool *pool, const json_t *run, const json_t *location)
{
    if (!at(location, "uri")) {
        location =
            at(json_array_get(at(run, "artifacts"), number_at(location, "index")), "location");
    }
    const char *path = NULL;
    for (int i = 0; i < MOST_BASES && text_at(location, "uri", NULL); i++) {
        const char *part = path_of_uri(pool, json_string_value(at(location, "uri")));
        path = path_normalize(pool, path ? path_join(pool, part, path) : part);
        location =
            json_object_get(at(run, "originalUriBaseIds"), text_at(location, "uriBaseId", ""));
    }
    return path;
}

/* The host takes only a short word as a rule, and tools have ids such as "js/sql-injection". */
static const char *word_for(struct pool *pool, const char *id)
{
    char *word = pool_format(pool, "%.40s", id);
    for (char *letter = word; *letter; letter++) {
        *letter = (char)(isalnum((unsigned char)*letter) || *letter == '_' ? *letter : '-');
    }
    return word;
}

/* `item` is a result or a notification, which have their message and place in common. */
static void add(struct results *results, const json_t *run, const json_t *item, const json_t *rule,
                holdgate_verdict verdict, const char *id)
{
    struct pool *pool = results->pool;
    const json_t *place = at(json_array_get(at(item, "locations"), 0), "physicalLocation");
    size_t line = number_at(place, "region.startLine");
    struct result result = {
        .verdict = verdict,
        .rule = id ? word_for(pool, id) : NULL,
        .message = message_of(pool, item, rule),
        .path = path_of(pool, run, at(place, "artifactLocation")),
        .line = line == SIZE_MAX ? 0 : line,
    };
    if (!text_equal(result.rule, id)) {
        result.message = pool_format(pool, "%s [%.200s]", result.message, id);
    }
    LIST_ADD(pool, results, result);
}

static void read_result(struct results *results, const json_t *run, const json_t *result)
{
    if (text_is_one_of(text_at(result, "kind", "fail"), "pass notApplicable") ||
        text_equal(text_at(result, "baselineState", NULL), "absent")) {
        return;
    }
    const char *id = text_at(result, "ruleId", text_at(result, "rule.id", NULL));
    const json_t *rule = find_rule(run, at(result, "rule"), number_at(result, "ruleIndex"), id);
    add(results, run, result, rule, judge(&results->threshold, run, result, rule),
        id ? id : text_at(rule, "id", NULL));
}

/* A notification of an error means that the analysis is incomplete, whatever else is claimed. */
static void read_notifications(struct results *results, const json_t *run, const json_t *list)
{
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach(list, i, item) {
        enum level level = sarif_level(text_at(item, "level", "warning"));
        if (level >= LEVEL_WARNING) {
            add(results, run, item, NULL, level == LEVEL_ERROR ? HOLDGATE_UNKNOWN : HOLDGATE_NOTE,
                "tool");
        }
    }
}

static const char *read_run(struct results *results, const json_t *run)
{
    struct pool *pool = results->pool;
    const char *tool = text_at(run, "tool.driver.name", "the tool");
    const char *version =
        text_at(run, "tool.driver.version", text_at(run, "tool.driver.semanticVersion", NULL));
    texts_add_once(pool, &results->tools,
                   pool_format(pool, "%s%s%s", tool, version ? " " : "", version ? version : ""));
    bool has_failed = false;
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach(at(run, "invocations"), i, item) {
        has_failed |= !json_is_true(at(item, "executionSuccessful"));
        read_notifications(results, run, at(item, "toolExecutionNotifications"));
        read_notifications(results, run, at(item, "toolConfigurationNotifications"));
    }
    json_array_foreach(at(run, "results"), i, item) {
        read_result(results, run, item);
    }
    if (has_failed) {
        return pool_format(pool, "%s does not say that it finished", tool);
    }
    if (at(run, "externalPropertyFileReferences")) {
        return pool_format(pool, "%s keeps a part of its results in other files", tool);
    }
    return json_is_array(at(run, "results"))
               ? NULL
               : pool_format(pool, "%s gives no list of results, not even an empty one", tool);
}

const char *sarif_read(struct results *results, const char *text, size_t size)
{
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t error;
    json_auto_t *log =
        json_loadb(text + mark, size - mark,
                   JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    if (!log) {
        return pool_format(results->pool, "it is not JSON: %s, in line %d", error.text, error.line);
    }
    if (!text_starts_with(text_at(log, "version", ""), "2.1.")) {
        return "it is not SARIF 2.1";
    }
    const char *problem = json_array_size(at(log, "runs")) > 0 ? NULL : "it has no run of a tool";
    size_t i = 0;
    const json_t *run = NULL;
    json_array_foreach(at(log, "runs"), i, run) {
        const char *own = read_run(results, run);
        problem = problem ? problem : own;
    }
    return problem;
}
