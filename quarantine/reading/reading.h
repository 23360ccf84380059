/* Looking at held files without being harmed by them, and without learning their secrets. */
#pragma once

#include "quarantine/gate.h"
#include "verifiers/reader_client.h"

#define NO_LIMIT INT64_MAX

/* A client under the run's archive limits and deadline. */
bool reading_begin(const struct gate *gate, const struct run *run, struct reader_client *out,
                   struct error *err);

/*
 * Writes the inert text of `path`, which is as findings print it, to the sink. It covers at most
 * `limit` bytes of text, or a sixteenth as many of a binary.
 */
bool gate_cat(const struct gate *gate, const struct run *run, const char *path, int64_t limit,
              const struct text_sink *sink, struct preview *out, struct error *err);
