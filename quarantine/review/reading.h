/* Looking at held files without being harmed by them, and without learning their secrets. */
#pragma once

#include "quarantine/gate.h"
#include "verifiers/client/reader_client.h"

#define NO_LIMIT INT64_MAX
#define USUAL_CAT_LIMIT (64 * KIB)
#define USUAL_DIFF_LIMIT (256 * KIB)
#define LARGEST_SERVED_TEXT (8 * MIB)

/* A client under the run's archive limits and deadline. */
bool reading_begin(const struct gate *gate, const struct run *run, struct reader_client *out,
                   struct error *err);

struct reading {
    const char *path; /* as findings print it */
    int64_t limit;    /* bytes of text, or a sixteenth as many of a binary */

    /* As in a read_request. */
    enum read_form form;
    int64_t section;
    int64_t line;
    int64_t offset;
};

/* Writes the file's inert text to the sink. */
bool gate_cat(const struct gate *gate, const struct run *run, const struct reading *reading,
              const struct text_sink *sink, struct preview *out, struct error *err);

/* All that is said of a preview but its text. A new reference. */
json_t *report_preview(const struct run *run, const char *path, const struct preview *preview);
