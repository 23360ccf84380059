/* Pinned runtimes. */
#pragma once

#include "quarantine/verify/evaluation.h"
#include "runner/job/job.h"

/*
 * Checks the image against its digest and unpacks it, unless both were done before. Then gives
 * `job` its root and variables, and its command and folder if the image is to start the job.
 */
bool image_provide(struct evaluation *evaluation, const struct image *image, struct job *job,
                   struct error *err);
