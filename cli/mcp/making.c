/* The tools that make a run. What a model sends is written to files, and taken in as any others. */
#include "cli/mcp/tools.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/encode.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/mcp/outcome.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define MOST_INLINE_BYTES (4 * MIB)
#define MOST_INLINE_FILES 200

struct staged_files {
    struct pool *pool;
    const char *folder;
    struct texts inputs; /* each NAME=PATH */
    size_t bytes;
};

static bool write_inline(struct staged_files *staged, const char *path, const char *bytes,
                         size_t size, struct error *err)
{
    staged->bytes += size;
    if (staged->bytes > MOST_INLINE_BYTES || staged->inputs.count > MOST_INLINE_FILES) {
        error_record(err, ERROR_TOO_LARGE, "a call takes up to %d files, and %s in all",
                     MOST_INLINE_FILES, size_format(MOST_INLINE_BYTES).text);
        return error_advise(err, "have a job make the data, and pass that run on with `from`");
    }
    return (folder_make_parents(AT_FDCWD, path, 0700) &&
            file_create(AT_FDCWD, path, 0644, bytes, size)) ||
           error_set(err, ERROR_INPUT, "cannot write %.200s: %s", path_base(path), strerror(errno));
}

static bool stage(struct staged_files *staged, const struct pairs *files, bool is_base64,
                  struct error *err)
{
    LIST_EACH(file, files) {
        AUTO_BUFFER bytes = {0};
        if (!path_is_plain(file->key) || strchr(file->key, '=')) {
            error_record(err, ERROR_INPUT, "\"%.200s\" cannot be a file's name", file->key);
            return error_advise(err, "give a relative path such as src/job.py, with no .. or =");
        }
        if (!is_base64) {
            buffer_add_text(&bytes, file->value);
        } else if (!base64_decode(file->value, strlen(file->value), &bytes)) {
            return error_set(err, ERROR_INPUT, "%.200s is not in padded base64", file->key);
        }
        const char *path = path_join(staged->pool, staged->folder, file->key);
        LIST_ADD(staged->pool, &staged->inputs,
                 pool_format(staged->pool, "%s=%s", file->key, path));
        if (!write_inline(staged, path, buffer_text(&bytes), bytes.size, err)) {
            return false;
        }
    }
    return true;
}

static bool stage_files(const struct tool_call *use, struct staged_files *out, struct error *err)
{
    *out =
        (struct staged_files){use->call->pool, path_join(use->call->pool, use->scratch, "files")};
    return stage(out, &use->arguments.files, false, err) &&
           stage(out, &use->arguments.binary_files, true, err);
}

static bool make(struct tool_call *use, bool is_job, struct order order, struct error *err)
{
    const struct tool_arguments *arguments = &use->arguments;
    struct invocation *call = use->call;
    struct run run;
    order.policy_path = arguments->policy ? arguments->policy : "default";
    order.parameters = arguments->parameters;
    order.purpose = arguments->purpose;
    order.idempotency_key = arguments->idempotency_key;
    call->arguments.order = order;
    if (!call->operations->make(call, is_job, &run, err) ||
        !tool_load_run(use, run.request.attempt_id, &run, err)) {
        return false;
    }
    use->reply = outcome_reply(call, &run);
    return true;
}

/* The gate lets a caller build on its own held run, but a job could then print the held files. */
static bool choose_sources(const struct tool_call *use, struct pairs *out, struct error *err)
{
    struct pool *pool = use->call->pool;
    LIST_EACH(from, &use->arguments.from) {
        struct run run;
        if (!tool_load_run(use, from->value, &run, err) || !tool_check_releasable(&run, err)) {
            return false;
        }
        pairs_set(pool, out, from->key, pool_text(pool, run.request.attempt_id));
    }
    return true;
}

bool tool_run_job(struct tool_call *use, struct error *err)
{
    struct staged_files staged;
    if (!stage_files(use, &staged, err)) {
        return false;
    }
    struct order order = {.command = use->arguments.command, .inputs = staged.inputs};
    const char *text = use->arguments.standard_input;
    order.stdin_path = text ? path_join(staged.pool, use->scratch, STDIN_INPUT) : NULL;
    return (!text || write_inline(&staged, order.stdin_path, text, strlen(text), err)) &&
           choose_sources(use, &order.from, err) && make(use, true, order, err);
}

bool tool_submit_files(struct tool_call *use, struct error *err)
{
    struct staged_files staged;
    return stage_files(use, &staged, err) &&
           (staged.inputs.count > 0 ||
            error_set(err, ERROR_USAGE, "there is nothing in files or binary_files")) &&
           make(use, false, (struct order){.paths = {&staged.folder, 1}}, err);
}
