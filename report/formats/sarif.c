/*
 * SARIF 2.1.0, within what GitHub code scanning takes.
 *
 * Two properties are left out on purpose. With a rule's security-severity, GitHub fails a pull
 * request by that and not by each result's level, so a waived finding would fail it. And with
 * automationDetails, the upload action drops the category that its user gave.
 */
#include "report/formats/writers.h"

#include "base/data/map.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "report/formats/checkout.h"
#include "report/formats/inert.h"
#include "report/formats/outline.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* GitHub shows 5,000 results, and refuses a file of over 10 MB once it is compressed. */
enum {
    MOST_RESULTS = 5000,
    MOST_RESULT_BYTES = 8 * 1000 * 1000,
    MOST_NOTICES = 100,
    LONGEST_TEXT = 2000,
    DUMP_FLAGS = JSON_COMPACT | JSON_ENSURE_ASCII,
};

/* Readers look only at results, so what holds a run without any finding needs results too. */
static const struct rule not_releasable = {
    "run.not_releasable", VERDICT_FAIL, 0, "this run may not be released",
    "do what the message says; `holdgate show RUN --all` has the details"};
static const struct rule no_oracle = {
    "run.no_oracle", VERDICT_UNKNOWN, 0, "nothing says that these artifacts are right",
    "give each output an oracle in the policy, or `oracles: none`; or have a reviewer accept it"};

struct sarif {
    struct pool *pool;
    const struct outline *outline;
    struct checkout checkout;
    json_t *rules;
    json_t *rule_indexes; /* by name */
    json_t *results;
    size_t result_bytes;
    size_t left_out;
    struct map occurrences; /* by the digest of a rule and a place */
};

/* Even plain text has syntax here: [text](target) is a link, and {0} is a placeholder. */
static json_t *encode_message(struct pool *pool, const char *text)
{
    AUTO_BUFFER plain = {0};
    for (const char *at = inert_text(pool, text, LONGEST_TEXT); *at; at++) {
        if (strchr("[]\\", *at)) {
            buffer_add_char(&plain, '\\');
        } else if (strchr("{}", *at)) {
            buffer_add_char(&plain, *at);
        }
        buffer_add_char(&plain, *at);
    }
    return json_pack("{s:s}", "text", buffer_text(&plain));
}

static json_t *encode_uri(struct pool *pool, const char *path)
{
    AUTO_BUFFER uri = {0};
    for (const char *at = inert_text(pool, path, PATH_MAX); *at; at++) {
        if (isalnum((uint8_t)*at) || strchr("-._~/", *at)) {
            buffer_add_char(&uri, *at);
        } else {
            buffer_format(&uri, "%%%02X", (uint8_t)*at);
        }
    }
    return json_pack("{s:s}", "uri", buffer_text(&uri));
}

static struct rule rule_of(struct pool *pool, const struct finding *finding)
{
    const struct rule *known = text_equal(finding->rule, not_releasable.name) ? &not_releasable
                               : text_equal(finding->rule, no_oracle.name)
                                   ? &no_oracle
                                   : rule_find(finding->rule);
    if (known) {
        return *known;
    }
    const char *name = inert_text(pool, finding->rule, NAME_MAX / 2);
    return (struct rule){
        name, VERDICT_FAIL, 0, pool_format(pool, "one of the policy's oracles reports %s", name),
        "the message is the oracle's own; `holdgate logs RUN` has what it printed"};
}

static json_t *encode_rule(struct pool *pool, const struct rule *rule)
{
    const char *meaning =
        pool_format(pool, "%c%s", toupper((uint8_t)rule->meaning[0]), rule->meaning + 1);
    const char *help = pool_format(pool, "%s.\n\nRemedy: %s.", meaning, rule->remedy);
    const char *family = pool_bytes(pool, rule->name, strcspn(rule->name, "."));
    return json_pack(
        "{s:s, s:s, s:{s:s}, s:{s:s+}, s:{s:s, s:s}, s:{s:s}, s:{s:[s]}}", "id", rule->name, "name",
        rule->name, "shortDescription", "text", meaning, "fullDescription", "text", meaning, ".",
        "help", "text", help, "markdown", help, "defaultConfiguration", "level",
        verdict_blocks(rule->verdict) ? "error" : "note", "properties", "tags", family);
}

static json_t *index_rule(struct sarif *sarif, const struct rule *rule)
{
    if (!json_object_get(sarif->rule_indexes, rule->name)) {
        json_object_set_new(sarif->rule_indexes, rule->name,
                            json_integer((json_int_t)json_array_size(sarif->rules)));
        json_array_append_new(sarif->rules, must_have(encode_rule(sarif->pool, rule)));
    }
    return json_object_get(sarif->rule_indexes, rule->name);
}

/* A member is no file that a reader could open, so it is placed at the top of its archive. */
static json_t *encode_location(const struct sarif *sarif, const struct finding *finding)
{
    bool has_file = finding->path.count > 0 && path_is_plain(finding->path.items[0]);
    bool has_line =
        has_file && finding->path.count == 1 && finding->line > 0 && finding->line <= INT32_MAX;
    const char *file =
        has_file ? checkout_find(&sarif->checkout, finding->path.items[0]) : sarif->checkout.anchor;
    int line = has_line ? (int)finding->line : 1;
    json_t *location =
        json_pack("{s:{s:o, s:{s:i, s:i, s:i, s:i}}}", "physicalLocation", "artifactLocation",
                  encode_uri(sarif->pool, file), "region", "startLine", line, "startColumn", 1,
                  "endLine", line, "endColumn", 1);
    if (finding->path.count > 1) {
        const char *member = finding_location(sarif->pool, finding);
        json_object_set_new(location, "logicalLocations",
                            json_pack("[{s:s}]", "fullyQualifiedName",
                                      inert_text(sarif->pool, member, LONGEST_TEXT)));
    }
    return location;
}

/* Without the line, the message or the content, which change while a fault stays the same. */
static const char *fingerprint(struct sarif *sarif, const struct finding *finding)
{
    struct hasher hasher = {0};
    hasher_add_text(&hasher, finding->rule);
    LIST_EACH(step, &finding->path) {
        hasher_add_text(&hasher, *step);
    }
    const char *digest = pool_text(sarif->pool, hasher_finish(&hasher).hex);
    size_t *occurrences = map_get(&sarif->occurrences, digest);
    if (!occurrences) {
        occurrences = POOL_NEW(sarif->pool, size_t);
        map_put(sarif->pool, &sarif->occurrences, digest, occurrences);
    }
    return pool_format(sarif->pool, "%.32s:%zu", digest, ++*occurrences);
}

/* An UNKNOWN holds a run as surely as a FAIL does, until a reviewer accepts it. */
static const char *level_of(const struct sarif *sarif, const struct finding *finding)
{
    return !verdict_blocks(finding->verdict)         ? "note"
           : sarif->outline->verdict == VERDICT_PASS ? "warning"
                                                     : "error";
}

static json_t *encode_result(struct sarif *sarif, const struct finding *finding)
{
    struct pool *pool = sarif->pool;
    struct rule rule = rule_of(pool, finding);
    const char *text = pool_format(
        pool, "%s%s%s: %s", finding->waiver ? "Waived" : verdict_names[finding->verdict],
        finding->path.count > 0 ? " in " : "", finding_place(pool, finding), finding->message);
    json_t *result = must_have(json_pack(
        "{s:s, s:O, s:s, s:o, s:[o], s:{s:s}, s:{s:s}, s:[]}", "ruleId", rule.name, "ruleIndex",
        index_rule(sarif, &rule), "level", level_of(sarif, finding), "message",
        encode_message(pool, text), "locations", encode_location(sarif, finding),
        "partialFingerprints", "primaryLocationLineHash", fingerprint(sarif, finding), "properties",
        "verdict", verdict_names[finding->verdict], "suppressions"));
    if (finding->waiver) {
        json_array_append_new(json_object_get(result, "suppressions"),
                              json_pack("{s:s, s:s, s:s}", "kind", "external", "status", "accepted",
                                        "justification",
                                        inert_text(pool, finding->waiver, LONGEST_TEXT)));
    }
    return result;
}

static void add_result(struct sarif *sarif, const struct finding *finding)
{
    if (json_array_size(sarif->results) >= MOST_RESULTS ||
        sarif->result_bytes >= MOST_RESULT_BYTES) {
        sarif->left_out++;
        return;
    }
    json_t *result = encode_result(sarif, finding);
    sarif->result_bytes += json_dumpb(result, NULL, 0, DUMP_FLAGS);
    json_array_append_new(sarif->results, result);
}

static void add_run_results(struct sarif *sarif)
{
    struct pool *pool = sarif->pool;
    const struct outline *outline = sarif->outline;
    const struct findings *findings = &outline->summary.findings;
    const struct recovery *recovery = &outline->summary.recovery;
    const struct texts *unjudged = &outline->summary.judgement.without_oracle;
    bool findings_say_it_all =
        outline->is_scan && findings->count > 0 && verdict_blocks(findings->items[0].verdict);
    if (outline->verdict != VERDICT_PASS && !findings_say_it_all) {
        const char *message =
            pool_format(pool, "the run is %s%s%s%s%s", outline->state, outline->reason ? ": " : "",
                        outline->reason ? outline->reason : "", recovery->action ? ". Next: " : "",
                        recovery->action ? recovery->action : "");
        add_result(sarif,
                   &(struct finding){not_releasable.name, outline->verdict, .message = message});
    }
    if (!outline->is_scan && unjudged->count > 0) {
        const char *more = pool_format(pool, " and %zu more", unjudged->count - 1);
        const char *message = pool_format(pool, "no oracle checks %s%s", unjudged->items[0],
                                          unjudged->count > 1 ? more : "");
        add_result(sarif, &(struct finding){no_oracle.name, VERDICT_UNKNOWN, .message = message});
    }
}

static void add_notice(struct pool *pool, json_t *notices, const char *text)
{
    json_array_append_new(notices, json_pack("{s:s, s:o}", "level", "warning", "message",
                                             encode_message(pool, text)));
}

static json_t *encode_invocation(const struct sarif *sarif)
{
    struct pool *pool = sarif->pool;
    const struct texts *gaps = &sarif->outline->summary.not_covered;
    json_t *notices = json_array();
    for (size_t i = 0; i < MIN(gaps->count, MOST_NOTICES); i++) {
        add_notice(pool, notices, pool_format(pool, "Not covered: %s", gaps->items[i]));
    }
    if (gaps->count > MOST_NOTICES) {
        add_notice(pool, notices,
                   pool_format(pool, "Not covered: %zu more, which the JSON report lists",
                               gaps->count - MOST_NOTICES));
    }
    if (sarif->left_out > 0) {
        add_notice(pool, notices,
                   pool_format(pool, "Left out: %zu more finding%s, which the JSON report lists",
                               sarif->left_out, text_plural(sarif->left_out)));
    }
    /* This says that Holdgate worked. How the run went is in the results. */
    return json_pack("{s:b, s:o}", "executionSuccessful", true, "toolExecutionNotifications",
                     notices);
}

static json_t *encode_properties(struct pool *pool, const struct outline *outline)
{
    json_t *properties = json_pack("{s:s}", "state", outline->state);
    LIST_EACH(row, &outline->verdicts) {
        json_object_set_new(properties, pool_format(pool, "%s verdict", row->name),
                            json_string(verdict_names[row->verdict]));
    }
    LIST_EACH(fact, &outline->facts) {
        json_object_set_new(properties, fact->key,
                            json_string(inert_text(pool, fact->value, LONGEST_TEXT)));
    }
    return properties;
}

void sarif_write(const struct report_subject *subject, struct buffer *out)
{
    struct pool *pool = subject->pool;
    const struct run *run = subject->run;
    struct outline outline = outline_of(pool, run);
    AUTO_JSON *rule_indexes = json_object();
    struct sarif sarif = {pool,         &outline,     checkout_of(subject),
                          json_array(), rule_indexes, json_array()};
    add_run_results(&sarif);
    LIST_EACH(finding, &outline.summary.findings) {
        add_result(&sarif, finding);
    }
    json_t *driver = json_pack("{s:s, s:s, s:o}", "name", "Holdgate", "semanticVersion",
                               HOLDGATE_VERSION, "rules", sarif.rules);
    json_t *analysis = json_pack("{s:{s:o}, s:[o], s:o, s:o}", "tool", "driver", driver,
                                 "invocations", encode_invocation(&sarif), "results", sarif.results,
                                 "properties", encode_properties(pool, &outline));
    AUTO_JSON *log = must_have(json_pack("{s:s, s:s, s:[o]}", "$schema",
                                         "https://json.schemastore.org/sarif-2.1.0.json", "version",
                                         "2.1.0", "runs", analysis));
    char *text = must_have(json_dumps(log, DUMP_FLAGS));
    buffer_format(out, "%s\n", text);
    free(text);
}
