#include "process.h"

#include "mention.h"
#include "support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KEPT_SIZE = 4 * 1024 * 1024,
    READ_SIZE = 64 * 1024,
    LOOK_INTERVAL_MS = 20
};

/* Returns whether there was anything to read. */
static bool read_some(struct pollfd *pipe, struct output *output)
{
    if (output->size > output->limit) {
        size_t dropped = output->size - output->limit / 2;
        output->was_cut = true;
        output->dropped_a_verdict |= mentions_verdict(output->text, dropped);
        memmove(output->text, output->text + dropped, output->limit / 2);
        output->size = output->limit / 2;
    }
    ssize_t got = pipe->fd >= 0 ? read(pipe->fd, output->text + output->size, READ_SIZE) : -1;
    if (got == 0) {
        close(pipe->fd);
        pipe->fd = -1;
    }
    for (ssize_t i = 0; i < got; i++, output->size++) {
        if (output->text[output->size] == '\0') {
            output->text[output->size] = ' ';
        }
    }
    output->text[output->size] = '\0';
    return got > 0;
}

/* Something that it left running may hold the pipes open, so its exit is what we wait for. */
static void collect(pid_t pid, int out_fd, int err_fd, struct process *process)
{
    struct pollfd pipes[] = {{out_fd, POLLIN}, {err_fd, POLLIN}};
    fcntl(out_fd, F_SETFL, O_NONBLOCK);
    fcntl(err_fd, F_SETFL, O_NONBLOCK);
    for (bool has_exited = false, has_more = true; !has_exited || has_more;) {
        if (!has_exited) {
            bool is_silent = pipes[0].fd < 0 && pipes[1].fd < 0;
            poll(pipes, 2, is_silent ? 0 : LOOK_INTERVAL_MS);
            has_exited = waitpid(pid, &process->wait_status, is_silent ? 0 : WNOHANG) != 0;
        }
        has_more = read_some(&pipes[0], &process->out);
        has_more |= read_some(&pipes[1], &process->err);
    }
}

static bool spawn(char *const *argv, struct process *out)
{
    int out_pipe[2];
    int err_pipe[2];
    if (pipe2(out_pipe, O_CLOEXEC) != 0 || pipe2(err_pipe, O_CLOEXEC) != 0) {
        return false;
    }

    pid_t pid = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out_pipe[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err_pipe[1], STDERR_FILENO);
    int problem = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(out_pipe[1]);
    close(err_pipe[1]);
    if (problem == 0) {
        collect(pid, out_pipe[0], err_pipe[0], out);
    }
    errno = problem;
    return problem == 0;
}

bool process_run(const holdgate_call *call, const char *const *argv, const char *const *keep,
                 size_t least_output, struct process *out)
{
    size_t limit = least_output > KEPT_SIZE ? least_output : KEPT_SIZE;
    holdgate_process ended;
    *out = (struct process){
        .wait_status = -1,
        .out = {calloc(limit + READ_SIZE + 1, 1), .limit = limit},
        .err = {calloc(KEPT_SIZE + READ_SIZE + 1, 1), .limit = KEPT_SIZE},
        .folder = ".",
    };
    if (!out->out.text || !out->err.text) {
        return false;
    }
    if ((errno = call->run_program(call, argv, keep, &ended)) != 0) {
        out->problem = errno == ENOSYS ? NULL : ended.problem;
        return errno == ENOSYS && spawn((char *const *)argv, out);
    }
    struct pollfd streams[] = {{ended.stdout_fd}, {ended.stderr_fd}};
    while (read_some(&streams[0], &out->out) || read_some(&streams[1], &out->err)) {
    }
    out->wait_status = ended.wait_status;
    out->folder = ended.kept;
    out->was_sandboxed = true;
    return true;
}

void process_free(struct process *process)
{
    free(process->out.text);
    free(process->err.text);
}

const char *process_last_line(struct process *process)
{
    struct output *output = process->err.size > 0 ? &process->err : &process->out;
    while (output->size > 0 && strchr(" \r\n", output->text[output->size - 1])) {
        output->text[--output->size] = '\0';
    }
    const char *newline = strrchr(output->text, '\n');
    return newline ? newline + 1 : output->text;
}

/* Landlock tells nobody of its denials, so all that shows one is what the program said. */
const char *process_find_denial(const struct process *process, const char *also_said)
{
    static const char *const signs[] = {
        "Permission denied",
        "permission denied",
        "not permitted",
        "Function not implemented",
        "Read-only file system",
        "EACCES",
        "EPERM",
        "ENOSYS",
        "out of pty devices",
    };
    const char *const texts[] = {process->err.text, process->out.text, also_said};
    for (size_t i = 0; !process->was_sandboxed && i < COUNT_OF(texts) * COUNT_OF(signs); i++) {
        const char *text = texts[i % COUNT_OF(texts)];
        const char *line = strstr(text, signs[i / COUNT_OF(texts)]);
        while (line && line > text && line[-1] != '\n') {
            line--;
        }
        if (line) {
            return line;
        }
    }
    return NULL;
}
