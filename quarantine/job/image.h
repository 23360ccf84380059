/* Pinned runtimes. */
#pragma once

#include "quarantine/verify/evaluation.h"
#include "runner/image/protocol.h"
#include "runner/job/job.h"

/* Checks the image against its digest and unpacks it, unless both were done before. */
bool image_open(struct evaluation *evaluation, const struct image *image, const char **out_root,
                struct image_settings *out_settings, struct error *err);
/* Gives `job` its root and variables, and its command and folder if the image is to start it. */
bool image_provide(struct evaluation *evaluation, const struct image *image, struct job *job,
                   struct error *err);
