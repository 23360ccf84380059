/* "-" in the place of a path. */
#pragma once

#include "base/error.h"

bool names_standard_input(const char *path);
/* Fails if it cannot be read, or cannot be what `word`, as the user wrote it, was meant for. */
bool standard_input_claim(const char *word, struct error *err);
/* Waits for some bytes, or for an interrupt. None means the end. */
bool standard_input_read(void *bytes, size_t size, size_t *out_size, struct error *err);
