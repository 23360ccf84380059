/* Files that are open and wait to be copied, so that many small ones can share the cores. */
#pragma once

#include "quarantine/intake/intake.h"

enum {
    BACKLOG_SIZE = 128
};

struct backlog {
    struct intake *intake;
    struct pool pool;
    struct waiting_file {
        int fd;
        size_t index;       /* among the intake's artifacts */
        const char *origin; /* as the user would know it, for errors */
        bool is_staged;
    } files[BACKLOG_SIZE];
    size_t count;
};

/* Takes the descriptor of the intake's newest artifact, whose size is still the stated one. */
bool backlog_take(struct backlog *backlog, int fd, const char *origin, struct error *err);
/* Gives each waiting artifact its digest and its true size. */
bool backlog_flush(struct backlog *backlog, struct error *err);
void backlog_drop(struct backlog *backlog);

#define AUTO_BACKLOG CLEANUP(backlog_drop) struct backlog
