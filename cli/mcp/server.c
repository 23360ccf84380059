/* `holdgate mcp`: it reads lines and signals, and leaves all that can take long to the calls. */
#include "cli/command.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "cli/mcp/protocol.h"
#include "service/hosted/policy_folder.h"
#include "store/node/workspace.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define LONGEST_LINE (16 * MIB)

struct server {
    struct session session;
    struct buffer line;
    bool is_line_too_long;
    bool is_ending;
};

static void end_line(struct server *server)
{
    if (server->is_line_too_long) {
        rpc_refuse(NULL, RPC_INVALID_REQUEST, "the message is over 16 MiB", NULL);
    } else if (strspn(buffer_text(&server->line), " \t\r") < server->line.size) {
        protocol_take(&server->session, server->line.bytes, server->line.size);
    }
    buffer_free(&server->line);
    server->is_line_too_long = false;
}

static void read_input(struct server *server)
{
    char chunk[FD_CHUNK_SIZE];
    ssize_t got = fd_read(STDIN_FILENO, chunk, sizeof(chunk));
    server->is_ending |= got == 0 || (got < 0 && errno != EAGAIN);
    for (ssize_t i = 0; i < got; i++) {
        if (chunk[i] == '\n') {
            end_line(server);
        } else if (server->line.size < LONGEST_LINE) {
            buffer_add_char(&server->line, chunk[i]);
        } else {
            server->is_line_too_long = true;
        }
    }
}

/* Not interrupt_arm: the calls would inherit its descriptor, and cancel one another through it. */
static int open_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        sigaddset(&set, numbers[i]);
    }
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void serve(struct server *server, int signal_fd)
{
    struct calls *calls = &server->session.calls;
    while (!server->is_ending || calls->count > 0) {
        struct pollfd watched[] = {{signal_fd, POLLIN},
                                   {server->is_ending ? -1 : STDIN_FILENO, POLLIN}};
        struct signalfd_siginfo caught;
        poll(watched, COUNT_OF(watched), clock_ms_until(calls_tell_progress(calls)));
        while (read(signal_fd, &caught, sizeof(caught)) > 0) {
            server->is_ending |= caught.ssi_signo != SIGCHLD;
        }
        if (watched[1].revents) {
            read_input(server);
        }
        if (server->is_ending) {
            calls_cancel(calls, NULL);
        }
        calls_collect(calls);
    }
    buffer_free(&server->line);
}

/* The operator hears of a mistake now, and not the model at its first call. */
static bool check_policies(const struct invocation *call, struct error *err)
{
    const char *folder = call->arguments.service.policies;
    struct policy_folder_survey survey;
    if (!folder == !call->arguments.server) {
        return error_set(err, ERROR_USAGE, "mcp needs either --policies DIR or --server URL%s",
                         folder ? ", and a service has its own policies" : "");
    }
    if (!folder) {
        return true;
    }
    if (!policy_folder_survey(call->pool, folder, call->gate.signatures, &survey, err)) {
        return false;
    }
    LIST_EACH(fault, &survey.faults) {
        fprintf(stderr, "holdgate: %s\n", text_escape(call->pool, *fault));
    }
    return (survey.count > 0 &&
            policy_folder_names(call->pool, folder, DEFAULT_PROJECT).count > 0) ||
           error_set(err, ERROR_USAGE, "%s holds no policy, such as default.yaml", folder);
}

bool command_mcp(struct invocation *call, struct error *err)
{
    CLEANUP(workspace_remove) struct workspace workspace = {0};
    char name[17];
    random_hex(name, sizeof(name) - 1);
    AUTO_CLOSE int signal_fd = open_signals();
    if (signal_fd < 0) {
        return error_errno(err, "cannot watch for signals");
    }
    if (!check_policies(call, err) || !workspace_create(NULL, call->pool, name, &workspace, err)) {
        return false;
    }
    call->arguments.is_quiet = true;
    serve(&(struct server){.session.calls = {call, workspace.path}}, signal_fd);
    return true;
}
