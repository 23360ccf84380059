#include "runner/reaper.h"

#include "base/os/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct reaper reaper_start(void (*cleanup)(void *context), void *context)
{
    int ends[2] = {-1, -1};
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) {
        char end_of_file = 0;
        setsid(); /* to survive a kill of our whole process group */
        fd_close(&ends[1]);
        fd_close_others(&ends[0], 1);
        fd_read(ends[0], &end_of_file, 1);
        cleanup(context);
        _exit(EXIT_SUCCESS);
    }
    fd_close(&ends[0]);
    if (pid < 0) {
        fd_close(&ends[1]);
    }
    return (struct reaper){MAX(pid, 0), ends[1]};
}

void reaper_stop(struct reaper *reaper)
{
    if (reaper->pid > 0) {
        kill(reaper->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(reaper->pid, NULL, 0));
        fd_close(&reaper->lifeline_fd);
        reaper->pid = 0;
    }
}
