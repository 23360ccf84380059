/* Answering the system calls that a job's filter denies, and counting them by name. */
#pragma once

#include "runner/job/job.h"

/* For a seccomp listener that poll has found ready. */
void denial_answer(int listener_fd, struct pool *pool, const struct job *job,
                   struct receipt *receipt);
