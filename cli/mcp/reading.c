/* The tools that look at what there is. None uses `cat` or `diff`, which show held bytes. */
#include "cli/mcp/tools.h"

#include "base/os/fd.h"
#include "base/text/encode.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "cli/mcp/outcome.h"
#include "cli/mcp/schema.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 12 * 1024,
    LONGEST_WAIT_SECONDS = 3600,
};

const char *const stream_names[] = {"stdout", "stderr", NULL};

struct policy_list {
    struct texts policies;
};

struct page_content {
    const char *notice;
    const char *text;
    const char *base64;
};

struct page {
    int64_t size;
    int64_t next_offset;
    const char *sha256;
    const char *released_to;
    struct page_content untrusted;
};

static const struct field policy_list_fields[] = {FIELD(struct policy_list, policies)};
const struct codec policy_list_codec = CODEC(struct policy_list, policy_list_fields);

static const struct field content_fields[] = {
    FIELD(struct page_content, notice),
    FIELD(struct page_content, text),
    FIELD(struct page_content, base64),
};
static const struct codec content_codec = CODEC(struct page_content, content_fields);

static const struct field page_fields[] = {
    FIELD(struct page, size),
    OPTIONAL_FIELD(struct page, next_offset),
    FIELD(struct page, sha256),
    FIELD(struct page, released_to),
    STRUCT_FIELD(struct page, untrusted, content_codec),
};
const struct codec page_codec = CODEC(struct page, page_fields);

bool tool_list_policies(struct tool_call *use, struct error *err)
{
    struct policy_list list = {0};
    if (!use->call->operations->policies(use->call, &list.policies, err)) {
        return false;
    }
    use->reply = schema_encode(&policy_list_codec, &list);
    return true;
}

bool tool_get_result(struct tool_call *use, struct error *err)
{
    struct invocation *call = use->call;
    struct run run;
    call->arguments.timeout_ms = MIN(use->arguments.wait_seconds, LONGEST_WAIT_SECONDS) * SECOND_MS;
    call->arguments.waits_for_review = true;
    if (!tool_load_run(use, use->arguments.run_id, &run, err) ||
        (call->arguments.timeout_ms > 0 && !call->operations->wait(call, NULL, &run, err))) {
        return false;
    }
    use->reply = outcome_reply(call, &run);
    return true;
}

/* `bytes` are those from the offset on: all of them, or more than a page. */
static void reply_with_page(struct tool_call *use, struct page page, const char *bytes, size_t size)
{
    struct pool *pool = use->call->pool;
    size = whole_characters(bytes, size, PAGE_BYTES);
    int64_t end = MIN(use->arguments.offset, page.size) + (int64_t)size;
    bool is_text = utf8_span(bytes, size) == size && !memchr(bytes, 0, size);
    page.next_offset = end < page.size ? end : NOT_OBSERVED;
    page.untrusted =
        (struct page_content){UNTRUSTED_NOTICE, is_text ? pool_bytes(pool, bytes, size) : NULL,
                              is_text ? NULL : base64_encode(pool, bytes, size)};
    use->reply = schema_encode(&page_codec, &page);
}

bool tool_get_logs(struct tool_call *use, struct error *err)
{
    AUTO_JSON *logs = NULL;
    struct run run;
    if (!tool_load_run(use, use->arguments.run_id, &run, err) ||
        !use->call->operations->logs(use->call, run.request.attempt_id, &logs, err)) {
        return false;
    }
    const json_t *log =
        json_object_get(json_object_get(logs, "logs"), stream_names[use->arguments.stream]);
    const char *problem = json_string_value(json_object_get(log, "problem"));
    const json_t *text = json_object_get(log, "text");
    if (problem) {
        return error_set(err, ERROR_SYSTEM, "%s", problem);
    }
    size_t size = json_string_length(text);
    size_t start = MIN(size, (size_t)use->arguments.offset);
    reply_with_page(use, (struct page){(int64_t)size},
                    size > 0 ? json_string_value(text) + start : "", size - start);
    return true;
}

/* Links are refused, so only bytes that were checked can be reached. */
static bool check_is_file(const struct tool_call *use, const struct run *run, struct error *err)
{
    const struct artifact *file = artifacts_find(&run->artifacts, use->arguments.path);
    if (!file || file->kind != ARTIFACT_FILE) {
        error_record(err, ERROR_NOT_FOUND, "run %s has no regular file \"%.200s\"",
                     run->request.run_id, use->arguments.path);
        return error_advise(err, "give a path as get_result lists it, without /out/");
    }
    return true;
}

/* Each read is a release, so that a run that has been withdrawn since gives no more. The folder is
 * the same each time, so that it is recorded once. */
bool tool_read_file(struct tool_call *use, struct error *err)
{
    struct invocation *call = use->call;
    const char *kept_in = call->arguments.order.destination.path;
    struct run run;
    if (!tool_load_run(use, use->arguments.run_id, &run, err) ||
        !tool_check_releasable(&run, err) || !check_is_file(use, &run, err)) {
        return false;
    }
    struct artifact file = *artifacts_find(&run.artifacts, use->arguments.path);
    /* A release locks the folder above it, and the server holds the lock of its own. */
    const char *above = kept_in ? kept_in : path_join(call->pool, use->folder, "released");
    const char *folder = path_join(call->pool, above, run.request.attempt_id);
    call->arguments.order.destination.path = folder;
    if (!call->operations->release(call, run.request.attempt_id, &run, err)) {
        return false;
    }
    char bytes[PAGE_BYTES + 1];
    AUTO_CLOSE int fd =
        open(path_join(call->pool, folder, use->arguments.path), O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    ssize_t got =
        fd < 0 ? -1 : pread(fd, bytes, sizeof(bytes), MIN(use->arguments.offset, file.size));
    if (got < 0) {
        return error_errno(err, "cannot read the released %.200s", use->arguments.path);
    }
    reply_with_page(
        use,
        (struct page){file.size, .sha256 = file.sha256.hex, .released_to = kept_in ? folder : NULL},
        bytes, (size_t)got);
    return true;
}
