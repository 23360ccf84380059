#include "runner/janitor.h"

#include "base/os/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct janitor janitor_hire(void (*chore)(void *context), void *context)
{
    int ends[2] = {-1, -1};
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) {
        char end_of_file = 0;
        setsid(); /* to survive a kill of our whole process group */
        fd_close(&ends[1]);
        fd_close_others(&ends[0], 1);
        fd_read(ends[0], &end_of_file, 1);
        chore(context);
        _exit(EXIT_SUCCESS);
    }
    fd_close(&ends[0]);
    if (pid < 0) {
        fd_close(&ends[1]);
    }
    return (struct janitor){MAX(pid, 0), ends[1]};
}

void janitor_dismiss(struct janitor *janitor)
{
    if (janitor->pid > 0) {
        kill(janitor->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(janitor->pid, NULL, 0));
        fd_close(&janitor->lifeline_fd);
        janitor->pid = 0;
    }
}
