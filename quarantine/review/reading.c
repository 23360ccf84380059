#include "quarantine/review/reading.h"

#include "base/text/text.h"
#include "quarantine/lifecycle/permission.h"
#include "quarantine/verify/bundle.h"
#include "verifiers/reader/member_path.h"

#include <string.h>

bool reading_begin(const struct gate *gate, const struct run *run, struct reader_client *out,
                   struct error *err)
{
    struct policy policy;
    if (!bundle_read_stored(gate->pool, &(struct blobs){gate->store}, run, &policy, err)) {
        return false;
    }
    *out = (struct reader_client){gate->pool, gate->store, policy.checks.archives,
                                  policy.checks.deadline_ms};
    return true;
}

#define INPUTS "/in/"
#define EVIDENCE "/evidence/"

/* No artifact's path starts with a slash, so an input can go by its path in the sandbox, and an
 * attachment by /evidence/VERIFICATION_ID/NAME. */
static bool find_file(struct pool *pool, const struct run *run, const char *path,
                      const struct artifact **out, struct path_step *out_step, struct error *err)
{
    const char *folder = text_starts_with(path, INPUTS)     ? INPUTS
                         : text_starts_with(path, EVIDENCE) ? EVIDENCE
                                                            : "";
    struct artifacts attachments = run_attachments(pool, run, 0, "");
    const struct artifacts *files = text_equal(folder, INPUTS) ? &run->request.inputs
                                    : *folder                  ? &attachments
                                                               : &run->artifacts;
    struct texts names = {0};
    LIST_EACH(file, files) {
        LIST_ADD(pool, &names, file->path);
    }
    if (!member_path_step(&names, path + strlen(folder), *folder ? folder : "the run", out_step,
                          err)) {
        return !*folder && error_advise(err, "`holdgate show %s --all` lists its artifacts",
                                        run->request.run_id);
    }
    *out = &files->items[out_step->index];
    return true;
}

static bool show_link(struct pool *pool, const char *target, const struct text_sink *sink,
                      struct preview *out, struct error *err)
{
    const char *line = pool_format(pool, "%s\n", text_escape(pool, target));
    int64_t size = (int64_t)strlen(line);
    *out = (struct preview){PREVIEW_LINK, size, size};
    return sink->write(sink->context, line, strlen(line), err);
}

bool gate_cat(const struct gate *gate, const struct run *run, const struct reading *reading,
              const struct text_sink *sink, struct preview *out, struct error *err)
{
    const struct artifact *artifact = NULL;
    struct path_step step;
    if (!permission_check_role(&gate->caller, REVIEWERS, err) || !run_check_bytes_kept(run, err) ||
        !find_file(gate->pool, run, reading->path, &artifact, &step, err)) {
        return false;
    }
    if (artifact->purged) {
        return error_set(err, ERROR_NOT_FOUND,
                         "%s was purged: it held a declared secret, so it was never stored",
                         artifact->path);
    }
    if (artifact->kind == ARTIFACT_LINK && !step.rest) {
        return show_link(gate->pool, artifact->target, sink, out, err);
    }
    if (artifact->kind != ARTIFACT_FILE) {
        return error_set(err, ERROR_INPUT, "%s is not a file", artifact->path);
    }
    AUTO_READER_CLIENT client = {0};
    struct read_request request = {
        artifact->path,        artifact->size,           step.rest,
        reading->limit,        .form = reading->form,    .section = reading->section,
        .line = reading->line, .offset = reading->offset};
    return reading_begin(gate, run, &client, err) &&
           reader_client_read(&client, &artifact->sha256, &request, sink, out, err);
}

json_t *report_preview(const struct run *run, const char *path, const struct preview *preview)
{
    json_t *object = codec_encode(&preview_codec, preview);
    json_object_set_new(object, "cut", json_boolean(preview_is_cut(preview)));
    json_object_set_new(object, "attempt_id", json_from_text(run->request.attempt_id));
    json_object_set_new(object, "path", json_from_text(path));
    return object;
}
