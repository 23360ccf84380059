#include "base/text/path.h"
#include "base/text/text.h"
#include "cli/command.h"
#include "cli/print.h"
#include "cli/reports.h"
#include "quarantine/report/json.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Whoever started us may have left any of these in a state that would do harm. */
static void settle_process(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) {
            _exit(EXIT_BROKEN);
        }
    }
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 4096));
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

bool store_path_for(const struct invocation *call, const char **out, struct error *err)
{
    const char *state = variable("XDG_STATE_HOME");
    *out = call->arguments.store ? call->arguments.store : variable("HOLDGATE_STORE");
    if (!*out && state && state[0] == '/') {
        *out = path_join(call->pool, state, "holdgate");
    }
    if (!*out && variable("HOME")) {
        *out = path_join(call->pool, variable("HOME"), ".local/state/holdgate");
    }
    return *out || error_set(err, ERROR_USAGE,
                             "HOME is not set, so name a store with --store or HOLDGATE_STORE");
}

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

static bool read_arguments(struct invocation *call, const struct command *command,
                           const struct texts *words, struct error *err)
{
    const struct texts *operands = &call->arguments.operands;
    bool ok = arguments_parse(call->pool, words, command_options(command),
                              command->run == command_run, &call->arguments, err);
    if (ok && !call->arguments.wants_help && operands->count < command->min_operands) {
        ok = error_set(err, ERROR_USAGE, "%s needs %s", command->name, command->operands);
    } else if (ok && operands->count > command->max_operands) {
        ok = error_set(err, ERROR_USAGE, "%s does not take \"%s\"", command->name,
                       operands->items[command->max_operands]);
    }
    return ok || (!err->remedy[0] && error_advise(err, "see `holdgate %s --help`", command->name));
}

static bool execute(struct invocation *call, const struct command *command, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    AUTO_STORE *store = NULL;
    const char *path = NULL;
    if (!reports_check(call, err) || (command->needs_store && (!store_path_for(call, &path, err) ||
                                                               !store_open(path, &store, err)))) {
        return false;
    }
    call->gate = (struct gate){
        .pool = call->pool,
        .store = store,
        .signatures =
            arguments->signatures ? arguments->signatures : variable("HOLDGATE_SIGNATURES"),
        .actor = local_actor(call->pool),
        .echo_fd = arguments->is_quiet ? -1 : STDERR_FILENO,
    };
    if (store) {
        gate_settle(&call->gate);
    }
    return command->run(call, err) && reports_finish(call, err);
}

/* Takes the word that names the command out of `words`. Common options may come before it. */
static const char *take_command_word(struct texts *words)
{
    size_t at = 0;
    while (at + 1 < words->count && text_starts_with(words->items[at], "--") &&
           !text_equal(words->items[at], "--help")) {
        at += text_is_one_of(words->items[at], "--store --signatures") ? 2 : 1;
    }
    if (at >= words->count) {
        return "--help";
    }
    const char *word = words->items[at];
    memmove(words->items + at, words->items + at + 1, (--words->count - at) * sizeof(word));
    return word;
}

static bool is_help(const char *word)
{
    return text_is_one_of(word, "--help -h help");
}

static bool dispatch(struct invocation *call, struct texts words, struct error *err)
{
    words.items = (const char **)texts_to_argv(call->pool, &words);
    const char *name = take_command_word(&words);
    bool asks_for_help = is_help(name);
    name = asks_for_help ? take_command_word(&words) : name;
    if (text_equal(name, "oracle")) {
        const char *second = take_command_word(&words);
        name = is_help(second) ? second : pool_format(call->pool, "%s %s", name, second);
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
    if (!command || (!asks_for_help && !read_arguments(call, command, &words, err))) {
        return false;
    }
    if (asks_for_help || call->arguments.wants_help) {
        help_print_command(command);
        return true;
    }
    return execute(call, command, err);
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
        print_json(report_error(err));
    }
    print_error(err);
    if (call->exit_code != EXIT_DONE) {
        return call->exit_code;
    }
    return err->code == ERROR_SYSTEM      ? EXIT_BROKEN
           : err->code == ERROR_CANCELLED ? EXIT_JOB_FAILED
           : err->code == ERROR_REFUSED   ? EXIT_UNFINISHED
                                          : EXIT_WRONG_CALL;
}

int main(int argc, char **argv)
{
    AUTO_POOL pool = {0};
    struct invocation call = {.pool = &pool};
    struct texts words = {(const char **)argv + 1, (size_t)MAX(argc - 1, 0)};
    struct error err;
    settle_process();
    if (words.count == 0) {
        help_print_overview();
        return EXIT_WRONG_CALL;
    }
    enum exit_code code =
        dispatch(&call, words, &err) ? call.exit_code : report_failure(&call, &words, &err);
    return (int)(print_finish() ? code : EXIT_BROKEN);
}
