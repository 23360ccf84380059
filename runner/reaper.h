/* A process that tidies up after this one, should it be killed before it can do so itself. */
#pragma once

#include <sys/types.h>

struct reaper {
    pid_t pid; /* 0 when there is none */
    int lifeline_fd;
};

/* `cleanup` runs in a copy of this process as it is now. If none can be made, it never runs. */
struct reaper reaper_start(void (*cleanup)(void *context), void *context);
/* Ends it without running its callback. */
void reaper_stop(struct reaper *reaper);
