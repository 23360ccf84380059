/* The JSON reports. Programs rely on these: fields are only ever added. Each is a new reference. */
#pragma once

#include "base/data/buffer.h"
#include "report/logs.h"
#include "store/ledger/ledger.h"

enum {
    REPORT_FORMAT = 1
};

/* Which of a run's artifacts its report lists, and how. */
struct report_form {
    bool is_compact; /* nothing is repeated for each artifact */
    int64_t offset;
    int64_t limit; /* 0 for all */
};

/* These four defer their lists (deferred.h), which need the pool and the run's records. */
json_t *report_run(const struct gate *gate, const struct run *run, struct report_form form);
/* The two halves of report_run, for a service and its client. An outline lists no artifacts. */
json_t *report_outline(const struct gate *gate, const struct run *run);
void report_fill(struct pool *pool, json_t *outline, const struct run *run,
                 struct report_form form);
json_t *report_scan(struct pool *pool, const struct run *run);
json_t *report_list(const struct run_page *page);
/* With the whole of each log, where a run's report has only their ends. */
json_t *report_logs(const struct gate *gate, const struct run *run, struct log_offsets from);
json_t *report_error(const struct error *err);
/* A struct's fields, after `format`. */
json_t *report_struct(const struct codec *codec, const void *value);
