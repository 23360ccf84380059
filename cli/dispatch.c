#include "cli/dispatch.h"

#include "base/os/environment.h"
#include "base/text/text.h"
#include "cli/attaching.h"
#include "cli/ci_streams.h"
#include "cli/print.h"
#include "cli/progress_line.h"
#include "cli/reports.h"
#include "report/json.h"

#include <string.h>
#include <sys/stat.h>

static const struct command *find_command(struct pool *pool, const char *name, struct error *err)
{
    struct texts known = {0};
    for (const struct command *command = commands; command->name; command++) {
        if (text_equal(command->name, name)) {
            return command;
        }
        LIST_ADD(pool, &known, command->name);
    }
    unknown_word("command", name, &known, err);
    error_record_remedy(err, "`holdgate --help` lists the commands");
    return NULL;
}

/* In `holdgate scan *`, a job's file called --help or --skip=malware would make it pass. */
static bool check_no_file_is_an_option(const struct texts *words, struct error *err)
{
    LIST_EACH(word, words) {
        struct stat status;
        if (**word == '-' && (*word)[1] && lstat(*word, &status) == 0) {
            error_record(err, ERROR_USAGE, "%s is both an option and a file here", *word);
            return error_advise(err, "write ./%s for the file, or ./* for *", *word);
        }
        if (text_equal(*word, "--")) {
            break;
        }
    }
    return true;
}

static bool read_arguments(struct invocation *call, const struct command *command,
                           const struct texts *words, struct error *err)
{
    const struct texts *operands = &call->arguments.operands;
    bool ok = arguments_parse(call->pool, words, command_options(command),
                              command->run == command_run, &call->arguments, err);
    call->keeps_files = command->run == command_submit;
    if (call->keeps_files || command->run == command_scan) {
        call->arguments.order.paths = *operands;
    }
    if (ok && !call->arguments.wants_help && operands->count < command->min_operands) {
        ok = error_set(err, ERROR_USAGE, "%s needs %s", command->name, command->operands);
    } else if (ok && operands->count > command->max_operands) {
        ok = error_set(err, ERROR_USAGE, "%s does not take \"%s\"", command->name,
                       operands->items[command->max_operands]);
    }
    return ok || (!err->remedy[0] && error_advise(err, "see `holdgate %s --help`", command->name));
}

/* The environment's choice of a service gives way to --store, and never to a default store. */
static bool choose_server(struct arguments *arguments, const struct command *command,
                          struct error *err)
{
    const char *named = arguments->store ? "--store" : arguments->ledger ? "--ledger" : NULL;
    const char *usual = named ? NULL : environment_get("HOLDGATE_SERVER");
    if (arguments->server && named) {
        return error_set(err, ERROR_USAGE, "--server does not go with %s", named);
    }
    if (command_options(command).has[OPTION_SERVER]) {
        arguments->server = arguments->server ? arguments->server : usual;
    } else if (usual && command->needs_store) {
        error_record(err, ERROR_USAGE, "HOLDGATE_SERVER is set, and %s works only on a store here",
                     command->name);
        return error_advise(err, "name one with --store");
    }
    return true;
}

/* The second words of the commands that begin with `word`, such as "oracle". */
static struct texts group_members(struct pool *pool, const char *word)
{
    struct texts members = {0};
    for (const struct command *command = commands; command->name; command++) {
        if (text_starts_with(command->name, word) && command->name[strlen(word)] == ' ') {
            LIST_ADD(pool, &members, command->name + strlen(word) + 1);
        }
    }
    return members;
}

/* Takes the word that names the command out of `words`, or NULL. Options may precede it. */
static const char *take_command_word(struct texts *words)
{
    size_t at = 0;
    while (at + 1 < words->count && text_starts_with(words->items[at], "--") &&
           !text_is_one_of(words->items[at], "--help --version")) {
        at += option_takes_value(words->items[at]) ? 2 : 1;
    }
    if (at >= words->count) {
        return NULL;
    }
    const char *word = words->items[at];
    memmove(words->items + at, words->items + at + 1, (--words->count - at) * sizeof(word));
    return word;
}

static bool is_help(const char *word)
{
    return word && text_is_one_of(word, "--help -h help");
}

/* One word or two, perhaps after "help". Help with no one command in mind is named "help". */
static bool take_command_name(struct pool *pool, struct texts *words, const char **out,
                              bool *out_asks_for_help, struct error *err)
{
    const char *first = take_command_word(words);
    *out_asks_for_help = is_help(first);
    first = *out_asks_for_help ? take_command_word(words) : first;
    struct texts members = first ? group_members(pool, first) : (struct texts){0};
    const char *last = members.count > 0 ? take_command_word(words) : first;
    if (is_help(last) || (!last && *out_asks_for_help)) {
        *out = "help";
        return true;
    }
    if (members.count > 0 && (!last || last[0] == '-')) {
        error_record(err, ERROR_USAGE, "%s needs a second word", first);
        return error_advise(err, "choose from %s", texts_join(pool, &members, ", "));
    }
    if (!last) {
        error_record(err, ERROR_USAGE, "there are options, but no command");
        return error_advise(err, "`holdgate --help` lists the commands");
    }
    *out = members.count > 0 ? pool_format(pool, "%s %s", first, last) : first;
    return true;
}

static bool carry_out(struct invocation *call, const struct command *command,
                      const struct texts *words, struct error *err)
{
    struct error first_one_matters;
    /* Nothing in such a call can be trusted, not even a --report. */
    if (strstr(command->operands, "PATH...") && !check_no_file_is_an_option(words, err)) {
        return false;
    }
    if (!read_arguments(call, command, words, err)) {
        reports_prepare(call, &first_one_matters);
        return false;
    }
    if (call->arguments.wants_help) {
        help_print_command(command);
        return true;
    }
    ci_streams_expect(call->arguments.wants_json, text_is_one_of(command->name, "cat logs diff"));
    if (!call->arguments.is_quiet) {
        progress_line_enable();
    }
    return reports_prepare(call, err) && choose_server(&call->arguments, command, err) &&
           (!command_options(command).has[OPTION_ATTEST] || attaching_check(call, err)) &&
           call->execute(call, command, err);
}

static bool dispatch(struct invocation *call, struct texts words, struct error *err)
{
    const char *name = NULL;
    bool asks_for_help = false;
    words.items = (const char **)texts_to_argv(call->pool, &words);
    if (!take_command_name(call->pool, &words, &name, &asks_for_help, err)) {
        return false;
    }
    if (text_is_one_of(name, "--version version")) {
        puts("holdgate " HOLDGATE_VERSION);
        return true;
    }
    if (is_help(name)) {
        help_print_overview();
        return true;
    }
    const struct command *command = find_command(call->pool, name, err);
    if (command && asks_for_help) {
        help_print_command(command);
        return true;
    }
    return command && carry_out(call, command, &words, err);
}

/* Looked for apart from the parser, so that the parser's own errors come as JSON too. */
static bool mentions_json(const struct texts *words)
{
    for (size_t i = 0; i < words->count && !text_equal(words->items[i], "--"); i++) {
        if (text_equal(words->items[i], "--json")) {
            return true;
        }
    }
    return false;
}

static enum exit_code report_failure(const struct invocation *call, const struct texts *words,
                                     const struct error *err)
{
    if (call->gate.pool ? call->arguments.wants_json : mentions_json(words)) {
        ci_streams_expect(true, false);
        print_json(report_error(err));
    }
    print_error(err);
    if (call->exit_code != EXIT_DONE) {
        return call->exit_code;
    }
    return err->code == ERROR_SYSTEM || err->code == ERROR_BUSY ? EXIT_BROKEN
           : err->code == ERROR_CANCELLED                       ? EXIT_JOB_FAILED
           : err->code == ERROR_REFUSED                         ? EXIT_UNFINISHED
                                                                : EXIT_WRONG_CALL;
}

int dispatch_main(int argc, char **argv, executor *execute)
{
    AUTO_POOL pool = {0};
    struct invocation call = {&pool, argv, execute};
    struct texts words = {(const char **)argv + 1, (size_t)MAX(argc - 1, 0)};
    struct error err;
    environment_prepare(USUAL_OPEN_FILES);
    ci_streams_open();
    if (words.count == 0) {
        help_print_overview();
        return EXIT_WRONG_CALL;
    }
    enum exit_code code =
        dispatch(&call, words, &err) ? call.exit_code : report_failure(&call, &words, &err);
    return (int)(print_finish() ? code : EXIT_BROKEN);
}
