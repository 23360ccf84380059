/* What a model can do. One table drives the list of tools, their schemas and their calls. */
#pragma once

#include "cli/operations.h"

/* Those of all the tools. None can name a policy's text, a skip, signatures or a host's path. */
struct tool_arguments {
    struct texts command;
    const char *policy;
    struct pairs files;
    struct pairs binary_files;
    const char *standard_input;
    struct pairs from;
    struct pairs parameters;
    const char *purpose;
    const char *idempotency_key;
    const char *run_id;
    int64_t wait_seconds;
    int stream;
    const char *path;
    int64_t offset;
};

struct tool_call {
    struct invocation *call;
    const struct tool *tool;
    const char *scratch; /* a path for this call alone, where nothing is yet */
    const char *folder;  /* the server's own */
    struct tool_arguments arguments;
    json_t *reply;
};

typedef bool tool_fn(struct tool_call *use, struct error *err);

struct tool {
    const char *name;
    tool_fn *run;
    struct codec input;
    const char *required;
    const struct codec *output;
    const char *always_given;
    enum {
        TOOL_LOOKS,
        TOOL_RELEASES,
        TOOL_MAKES
    } effect;
    const char *description;
};

/* NULL for an unknown name, or none. */
const struct tool *tool_find(const char *name);
json_t *tools_describe(void);

/* These give the result of a tools/call. The first opens the store, or calls the service. */
json_t *tool_carry_out(struct tool_call *use, json_t *arguments);
json_t *tool_failure(const struct error *err);

/* Loads a run, if it is one that the model may see. */
bool tool_load_run(const struct tool_call *use, const char *name, struct run *out,
                   struct error *err);
bool tool_check_releasable(const struct run *run, struct error *err);

tool_fn tool_run_job, tool_submit_files;
tool_fn tool_list_policies, tool_get_result, tool_get_logs, tool_read_file;

extern const char *const stream_names[];
extern const struct codec policy_list_codec, page_codec;
