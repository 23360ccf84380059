/* Walking one artifact through every archive and layer in it, and queueing each piece. */
#pragma once

#include "verifiers/archive/spool.h"
#include "verifiers/worker/scanner.h"

struct walker {
    const struct archive_limits *limits;
    struct scanner *scanner;
    struct spool spool;
    struct spool measuring_spool;
};

struct walk_subject {
    const char *name;
    struct source bytes;
    const char *declared_type;
    enum place place; /* in the folder that was submitted */
};

void walk_artifact(struct walker *walker, const struct walk_subject *subject,
                   struct pending_result *file);
/* Scans what is still queued. Results are complete after this. */
void walker_flush(struct walker *walker);
