/* Overwriting tokens and keys in what a job or an oracle printed, before that is stored. */
#pragma once

#include "quarantine/verify/evaluation.h"

/* In place, as `cat` would mask them. */
void mask_log(struct evaluation *evaluation, char *bytes, size_t size);
/* A masked copy; NULL stays NULL. */
const char *mask_text(struct evaluation *evaluation, const char *text);
/* The paths that were asked for, and the reasons for refusals, which may quote a body. */
void mask_requests(struct evaluation *evaluation, struct network_events *events);
