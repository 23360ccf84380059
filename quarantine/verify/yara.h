/* The YARA rules that a policy names. They are among its files, and only the worker parses them. */
#pragma once

#include "quarantine/verify/evaluation.h"

/* The listed files, and the .yar and .yara files in listed folders. */
struct artifacts yara_files(const struct evaluation *evaluation);
/* Their names and texts. */
bool yara_read(struct evaluation *evaluation, struct pairs *out, struct error *err);
/* Has a worker compile them, so that a mistake stops the run before it starts. */
bool yara_validate(struct evaluation *evaluation, struct error *err);
