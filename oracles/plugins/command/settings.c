#include "settings.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "support/config.h"

#include <stdlib.h>

const holdgate_option settings_options[] = {
    {"run", HOLDGATE_OPTION_REQUIRED | HOLDGATE_OPTION_MAYBE_FILE,
     "the program and its first arguments; the artifacts' paths are appended"},
    {"append_paths", 0, "false to run it without the artifacts' paths"},
    {"fail_exit", 0, "the exit codes that mean FAIL; any other but 0 is UNKNOWN"},
    {"answer", 0, "exit (the default), or sarif or junit to read the program's results"},
    {"results", 0, "globs for the files that have the results; the default is standard output"},
    {"fail_level", 0, "sarif: the lowest level that fails: note, warning (the default) or error"},
    {"fail_severity", 0, "sarif: the lowest security-severity that fails, for rules that have one"},
    {"min_tests", 0, "junit: the fewest tests that must have run; the default is 1"},
    {"attach", 0, "globs for the files that it writes and that are kept as evidence"},
    {"last_release", 0, "true to find the last release of the policy under $HOLDGATE_LAST_RELEASE"},
    {0},
};

static bool read_run(const holdgate_call *call, struct settings *out)
{
    const holdgate_value *run = holdgate_get(call->config, "run");
    bool is_words = holdgate_count(run) > 0 && !(run->text && strchr(run->text, ' '));
    for (size_t i = 0; i < holdgate_count(run); i++) {
        is_words = is_words && holdgate_item(run, i)->text;
    }
    if (!is_words) {
        return config_refuse(call, "run must be a list of words, such as [python3, check.py]");
    }
    out->program = holdgate_item(run, 0)->text;
    return config_flag(call, call->config, "append_paths", &out->appends_paths);
}

static bool read_exit_codes(const holdgate_call *call, struct settings *out)
{
    const holdgate_value *codes = holdgate_get(call->config, "fail_exit");
    for (size_t i = 0; i < holdgate_count(codes); i++) {
        const holdgate_value *item = holdgate_item(codes, i);
        char *end = NULL;
        long code = item->text ? strtol(item->text, &end, 10) : 0;
        if (code < 1 || code > 255 || *end != '\0') {
            return config_refuse(call, "fail_exit takes exit codes from 1 to 255, not %s",
                                 item->json);
        }
        out->means_fail[code] = true;
    }
    return true;
}

static bool read_globs(const holdgate_call *call, struct pool *pool, const char *key,
                       struct globs *out)
{
    const holdgate_value *list = holdgate_get(call->config, key);
    for (size_t i = 0; i < holdgate_count(list); i++) {
        const holdgate_value *item = holdgate_item(list, i);
        const char *text = item->text ? path_normalize(pool, item->text) : "";
        struct glob glob;
        struct error err;
        if (!path_is_plain(text)) {
            return config_refuse(call, "%s takes globs within the program's folder, not %s", key,
                                 item->json);
        }
        if (!glob_compile(pool, text, &glob, &err)) {
            return config_refuse(call, "%s has the glob %s: %s", key, item->json, err.message);
        }
        LIST_ADD(pool, out, glob);
    }
    return true;
}

/* An option that would be ignored is a check that its writer believes to be made. */
static bool is_absent_unless(const holdgate_call *call, const char *key, const char *answers)
{
    return !holdgate_get(call->config, key) ||
           text_is_one_of(holdgate_text(call->config, "answer", "exit"), answers) ||
           config_refuse(call, "%s needs answer: %s", key, answers);
}

static bool read_answer(const holdgate_call *call, struct settings *out)
{
    const char *answer = "exit";
    if (!config_text(call, call->config, "answer", &answer)) {
        return false;
    }
    if (!word_is_among(answer, "exit, sarif, junit")) {
        return config_refuse(call, "answer must be exit, sarif or junit, not %s", answer);
    }
    out->read = text_equal(answer, "sarif")   ? sarif_read
                : text_equal(answer, "junit") ? junit_read
                                              : NULL;
    return is_absent_unless(call, "results", "sarif or junit") &&
           is_absent_unless(call, "fail_level", "sarif") &&
           is_absent_unless(call, "fail_severity", "sarif") &&
           is_absent_unless(call, "min_tests", "junit");
}

static bool read_thresholds(const holdgate_call *call, struct settings *out)
{
    const char *level = "warning";
    const char *severity = NULL;
    if (!config_text(call, call->config, "fail_level", &level) ||
        !config_text(call, call->config, "fail_severity", &severity) ||
        !config_count(call, call->config, "min_tests", &out->min_tests)) {
        return false;
    }
    out->threshold = (struct threshold){sarif_level(level), sarif_severity(severity)};
    if (out->threshold.level < LEVEL_NOTE) {
        return config_refuse(call, "fail_level must be note, warning or error, not %s", level);
    }
    if (severity && out->threshold.severity < 0) {
        return config_refuse(call, "fail_severity must be a number from 0 to 10, not %s", severity);
    }
    return out->min_tests > 0 || config_refuse(call, "min_tests must be at least 1");
}

/* The program starts among copies of these, and one might be left from a run by hand. */
static bool has_no_stale_results(const holdgate_call *call, const struct settings *settings)
{
    for (size_t i = 0; i < call->files->count; i++) {
        const char *name = call->files->items[i]->name;
        if (globs_match(&settings->results, name)) {
            return config_refuse(call, "results matches %s, which is there before the program runs",
                                 name);
        }
    }
    return true;
}

bool settings_read(const holdgate_call *call, struct pool *pool, struct settings *out)
{
    *out = (struct settings){.appends_paths = true, .min_tests = 1};
    return read_run(call, out) && read_exit_codes(call, out) && read_answer(call, out) &&
           read_thresholds(call, out) && read_globs(call, pool, "results", &out->results) &&
           read_globs(call, pool, "attach", &out->attachments) && has_no_stale_results(call, out) &&
           config_flag(call, call->config, "last_release", &out->wants_last_release);
}
