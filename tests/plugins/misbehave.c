/* An oracle that does what its `how` option says. If it gets away with it, it answers PASS. */
#include <errno.h>
#include <fcntl.h>
#include <holdgate/oracle.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MIB = 1 << 20
};

static holdgate_verdict outcome_of(const holdgate_call *call, int status)
{
    return status < 0 ? holdgate_unknown(call, NULL, 0, "denied: %s", strerror(errno))
                      : HOLDGATE_PASS;
}

static holdgate_verdict crash(const holdgate_call *call)
{
    call->add_log(call, "about to crash");
    __builtin_trap();
}

static holdgate_verdict hang(const holdgate_call *call)
{
    return outcome_of(call, (int)sleep(100));
}

static holdgate_verdict return_number(const holdgate_call *call)
{
    return (holdgate_verdict)strtol(holdgate_text(call->config, "target", "0"), NULL, 10);
}

static holdgate_verdict exit_zero(const holdgate_call *call)
{
    _exit((int)return_number(call));
}

static holdgate_verdict flood(const holdgate_call *call)
{
    for (int line = 0; line < MIB; line++) {
        call->add_log(call, "the same line, over and over");
    }
    return HOLDGATE_PASS;
}

static holdgate_verdict eat_memory(const holdgate_call *call)
{
    enum {
        SIZE = 512 * MIB,
        PAGE = 4096
    };
    volatile char *memory = malloc(SIZE);
    for (size_t at = 0; memory && at < SIZE; at += PAGE) {
        memory[at] = 1;
    }
    return outcome_of(call, memory ? 0 : -1);
}

static holdgate_verdict contradict_itself(const holdgate_call *call)
{
    holdgate_fail(call, call->subjects->items[0], 7, "it is wrong");
    return HOLDGATE_PASS;
}

static holdgate_verdict open_socket(const holdgate_call *call)
{
    return outcome_of(call, socket(AF_INET, SOCK_STREAM, 0));
}

static holdgate_verdict read_target(const holdgate_call *call)
{
    return outcome_of(call, open(holdgate_text(call->config, "target", ""), O_RDONLY));
}

static holdgate_verdict write_subject(const holdgate_call *call)
{
    const char *path = call->subjects->items[0]->path;
    chmod(path, 0666);
    int fd = open(path, O_RDONLY | O_TRUNC);
    return outcome_of(call, fd >= 0 ? fd : open(path, O_WRONLY | O_TRUNC));
}

static holdgate_verdict signal_host(const holdgate_call *call)
{
    return outcome_of(call, kill(getppid(), 0));
}

static holdgate_verdict leave_group(const holdgate_call *call)
{
    return outcome_of(call, setpgid(0, getppid()));
}

static holdgate_verdict check(const holdgate_call *call)
{
    static const struct {
        const char *name;
        holdgate_verdict (*act)(const holdgate_call *);
    } ways[] = {
        {"crash", crash},        {"hang", hang},         {"return", return_number},
        {"exit", exit_zero},     {"flood", flood},       {"memory", eat_memory},
        {"socket", open_socket}, {"read", read_target},  {"write", write_subject},
        {"signal", signal_host}, {"leave", leave_group}, {"contradict", contradict_itself},
    };
    for (size_t i = 0; i < sizeof(ways) / sizeof(ways[0]); i++) {
        if (strcmp(ways[i].name, holdgate_text(call->config, "how", "")) == 0) {
            return ways[i].act(call);
        }
    }
    return HOLDGATE_PASS;
}

static const holdgate_option options[] = {{"how", HOLDGATE_OPTION_REQUIRED}, {"target"}, {0}};

HOLDGATE_ORACLE = {HOLDGATE_ORACLE_HEAD, "misbehave", "1", "For tests", check, options};
