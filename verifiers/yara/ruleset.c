#include "verifiers/yara/ruleset.h"

#include "base/text/path.h"

#include <yara.h>

/* Published collections of rules expect these to be defined. */
static const char *const variables[] = {"filepath", "filename", "extension"};

struct compilation {
    struct pool *pool;
    const struct pairs *sources;
    const char *file_name;
    const char *problem;
};

static void on_message(int level, const char *file_name, int line, UNUSED const YR_RULE *rule,
                       const char *message, void *context)
{
    struct compilation *compilation = context;
    if (level == YARA_ERROR_LEVEL_ERROR && !compilation->problem) {
        compilation->problem =
            pool_format(compilation->pool, "%s:%d: %s",
                        file_name ? file_name : compilation->file_name, line, message);
    }
}

/* Only what the policy lists was copied and hashed, so nothing else can be included. */
static const char *on_include(const char *name, const char *includer, UNUSED const char *space,
                              void *context)
{
    struct compilation *compilation = context;
    struct pool *pool = compilation->pool;
    const char *folder = path_parent(pool, includer ? includer : compilation->file_name);
    const char *path = path_normalize(pool, path_join(pool, folder, name));
    const char *text = pairs_get(compilation->sources, path);
    if (!text && !compilation->problem) {
        compilation->problem = pool_format(pool, "%s includes %s, which checks.yara does not list",
                                           compilation->file_name, path);
    }
    return text;
}

const char *ruleset_compile(struct ruleset *ruleset, struct pool *pool, const struct pairs *sources)
{
    struct compilation compilation = {pool, sources};
    YR_COMPILER *compiler = NULL;
    if (yr_initialize() != ERROR_SUCCESS || yr_compiler_create(&compiler) != ERROR_SUCCESS) {
        return "libyara would not start";
    }
    yr_compiler_set_callback(compiler, on_message, &compilation);
    yr_compiler_set_include_callback(compiler, on_include, NULL, &compilation);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        yr_compiler_define_string_variable(compiler, variables[i], "");
    }
    bool ok = true;
    LIST_EACH(source, sources) {
        compilation.file_name = source->key;
        ok = ok && yr_compiler_add_string(compiler, source->value, source->key) == 0;
    }
    ok = ok && yr_compiler_get_rules(compiler, &ruleset->rules) == ERROR_SUCCESS;
    yr_compiler_destroy(compiler);
    return !ok ? compilation.problem ? compilation.problem : "the rules do not compile"
           : ruleset->rules->num_rules == 0 ? "its files hold no rules"
                                            : NULL;
}

struct scan {
    struct sample *sample;
    struct pool pool;
    struct {
        LIST_OF(uint32_t);
    } cut_short; /* the rules with a string that had more matches than the library keeps */
};

static bool was_cut_short(const struct scan *scan, const YR_SCAN_CONTEXT *scanner,
                          const YR_RULE *rule)
{
    LIST_EACH(index, &scan->cut_short) {
        if (&scanner->rules->rules_table[*index] == rule) {
            return true;
        }
    }
    return false;
}

static int on_event(YR_SCAN_CONTEXT *scanner, int event, void *data, void *context)
{
    struct scan *scan = context;
    const YR_RULE *rule = data;
    if (event == CALLBACK_MSG_RULE_MATCHING) {
        sample_report(scan->sample, RULE_YARA_MATCH, NOT_OBSERVED, "the rule %s matches",
                      rule->identifier);
    } else if (event == CALLBACK_MSG_RULE_NOT_MATCHING && was_cut_short(scan, scanner, rule)) {
        sample_report(scan->sample, RULE_YARA_INCOMPLETE, NOT_OBSERVED,
                      "a string of the rule %s has too many matches to be judged",
                      rule->identifier);
    } else if (event == CALLBACK_MSG_TOO_MANY_MATCHES) {
        LIST_ADD(&scan->pool, &scan->cut_short, ((const YR_STRING *)data)->rule_idx);
    }
    return CALLBACK_CONTINUE;
}

static int scan_bytes(const struct ruleset *ruleset, struct scan *scan, const uint8_t *bytes)
{
    const struct sample *sample = scan->sample;
    const char *values[COUNT_OF(variables)] = {
        sample->name, path_base(sample->name),
        pool_format(&scan->pool, "%s%s", sample->extension[0] ? "." : "", sample->extension)};
    YR_SCANNER *scanner = NULL;
    int status = yr_scanner_create(ruleset->rules, &scanner);
    if (status != ERROR_SUCCESS) {
        return status;
    }
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        yr_scanner_define_string_variable(scanner, variables[i], values[i]);
    }
    yr_scanner_set_callback(scanner, on_event, scan);
    yr_scanner_set_timeout(scanner, (int)MIN(MAX(ruleset->timeout_ms / SECOND_MS, 1), INT32_MAX));
    /* Or it would catch signals, and call a crash of its own an unreadable file. */
    yr_scanner_set_flags(scanner, SCAN_FLAGS_NO_TRYCATCH);
    status = yr_scanner_scan_mem(scanner, bytes, (size_t)sample->bytes.size);
    yr_scanner_destroy(scanner);
    return status;
}

enum account ruleset_check(const struct ruleset *ruleset, struct sample *sample)
{
    AUTO_MAPPING mapping = {0};
    struct scan scan = {sample};
    bool is_in_head = (int64_t)sample->head_size == sample->bytes.size;
    int status = is_in_head || source_map(sample->bytes, &mapping)
                     ? scan_bytes(ruleset, &scan, is_in_head ? sample->head : mapping.bytes)
                     : ERROR_COULD_NOT_MAP_FILE;
    if (status == ERROR_SCAN_TIMEOUT) {
        sample_report(sample, RULE_YARA_INCOMPLETE, NOT_OBSERVED,
                      "the rules took over half of checks.deadline");
    } else if (status != ERROR_SUCCESS) {
        sample_report(sample, RULE_YARA_INCOMPLETE, NOT_OBSERVED, "libyara gave its error %d",
                      status);
    }
    pool_free(&scan.pool);
    return ACCOUNT_READ;
}
