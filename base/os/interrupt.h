/*
 * Ctrl-C and its relatives as a request to stop, which long work looks out for, so that it can
 * clean up and leave a true record. SIGIO counts too: it is how `holdgate cancel` arrives.
 */
#pragma once

#include "base/error.h"

/* Until this is called, the signals kill as usual and nothing is ever pending. */
void interrupt_arm(void);
/* Readable while an interrupt is pending; -1 if not armed. */
int interrupt_fd(void);
/* Fails with ERROR_CANCELLED while an interrupt is pending. */
bool interrupt_check(struct error *err);
/* Forgets an interrupt that has been acted on. */
void interrupt_clear(void);
