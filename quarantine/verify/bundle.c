#include "quarantine/verify/bundle.h"

#include "base/os/standard_input.h"
#include "base/text/path.h"
#include "quarantine/policy/yaml.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool read_text_of(const char *path, struct buffer *out, struct error *err)
{
    if (!path) {
        buffer_add_text(out, default_policy_text);
        return true;
    }
    return yaml_read_file("policy", path, out, err);
}

static bool parse(struct pool *pool, const struct buffer *text, const struct pairs *parameters,
                  const char *label, struct policy *out, struct error *err)
{
    return (policy_parse(pool, buffer_text(text), text->size, out, err) &&
            policy_set_parameters(pool, out, parameters, err)) ||
           error_wrap(err, "%s", label ? label : "the default policy");
}

static const char *name_of(const struct policy *policy, const char *path)
{
    return policy->name                 ? policy->name
           : !path                      ? "default"
           : names_standard_input(path) ? "stdin"
                                        : path_base(path);
}

bool bundle_read_file(struct pool *pool, const char *path, struct policy *out, struct error *err)
{
    AUTO_BUFFER text = {0};
    return read_text_of(path, &text, err) &&
           (policy_parse(pool, buffer_text(&text), text.size, out, err) ||
            error_wrap(err, "%s", path));
}

bool bundle_read_name(struct pool *pool, const char *path, const char **out, struct error *err)
{
    struct policy policy;
    if (!bundle_read_file(pool, path, &policy, err)) {
        return false;
    }
    *out = name_of(&policy, path);
    return true;
}

bool bundle_load_text(struct evaluation *evaluation, const struct buffer *text, const char *path,
                      struct error *err)
{
    struct stored_policy *stored = &evaluation->bundle;
    char folder[PATH_MAX];
    if (!parse(evaluation->pool, text, &evaluation->run.request.parameters, path,
               &evaluation->policy, err)) {
        return false;
    }
    if (!realpath(path ? path_parent(evaluation->pool, path) : "/", folder)) {
        return error_errno(err, "cannot find the folder of %s", path);
    }
    *stored = (struct stored_policy){
        .name = name_of(&evaluation->policy, path),
        .folder = pool_text(evaluation->pool, folder),
    };
    return blobs_stage_bytes(&evaluation->blobs, text->bytes, text->size, &stored->text, err);
}

bool bundle_load(struct evaluation *evaluation, const char *path, const struct pairs *parameters,
                 struct error *err)
{
    AUTO_BUFFER text = {0};
    evaluation->run.request.parameters = *parameters;
    if (!read_text_of(path, &text, err) || !bundle_load_text(evaluation, &text, path, err) ||
        !policy_check_parameters(&evaluation->policy, parameters, err)) {
        return false;
    }
    struct stat status;
    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        struct artifact file = {"policy", ARTIFACT_FILE, evaluation->bundle.text,
                                .executable = status.st_mode & S_IXUSR};
        evaluation_note_source(evaluation, file.path, evaluation_path(evaluation, path_base(path)),
                               &(struct artifacts){&file, 1});
    }
    return true;
}

bool bundle_read_stored(struct pool *pool, const struct blobs *blobs, const struct run *run,
                        struct policy *out, struct error *err)
{
    AUTO_BUFFER text = {0};
    return blobs_read(blobs, &run_policy(run)->text, &text, err) &&
           parse(pool, &text, &run->request.parameters, "the stored policy", out, err);
}

bool bundle_read_round(struct pool *pool, const struct blobs *blobs, const struct run *run,
                       int64_t round, struct policy *out, struct error *err)
{
    struct run then = *run;
    then.rounds.count = (size_t)round;
    return bundle_read_stored(pool, blobs, &then, out, err);
}

bool bundle_restore(struct evaluation *evaluation, struct error *err)
{
    evaluation->bundle = *run_policy(&evaluation->run);
    return bundle_read_stored(evaluation->pool, &evaluation->blobs, &evaluation->run,
                              &evaluation->policy, err);
}

bool bundle_replace(struct evaluation *evaluation, const char *path, struct error *err)
{
    AUTO_BUFFER text = {0};
    return read_text_of(path, &text, err) && bundle_load_text(evaluation, &text, path, err) &&
           bundle_gather(evaluation, path, err);
}
