/* Taking in the inputs of a job or of its oracles. */
#include "quarantine/intake/admission.h"

#include "base/os/progress.h"
#include "base/text/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file whose own name holds "=" is still a PATH. */
bool intake_input(struct intake *intake, const char *folder, const char *input,
                  struct source_record *out, struct error *err)
{
    struct pool *pool = intake->pool;
    const char *equals = strchr(input, '=');
    const char *path = path_join(pool, folder, input);
    const char *name = path_base(path_normalize(pool, path));
    const char *piped_name = *folder ? NULL : intake_piped_name(pool, input);
    char real[PATH_MAX];
    if (piped_name) {
        PROGRESS_SCOPE;
        *out = (struct source_record){piped_name, "-"};
        return intake_piped(intake, piped_name, input, err);
    }
    if (equals && access(path, F_OK) != 0) {
        name = pool_bytes(pool, input, (size_t)(equals - input));
        path = path_join(pool, folder, equals + 1);
    } else if (!path_is_plain(name) && realpath(path, real)) {
        name = pool_text(pool, path_base(real));
    }
    if (!path_is_plain(name)) {
        return error_set(err, ERROR_INPUT, "the input %s needs a plain name to go by under /in",
                         input);
    }
    *out = (struct source_record){name, path};
    return intake_named(intake, name, path, err);
}

bool intake_finish_inputs(struct intake *intake, struct error *err)
{
    LIST_EACH(finding, &intake->notes.findings) {
        if (!finding_is(finding, RULE_ENTRY_SETUID)) {
            return error_set(err, ERROR_INPUT, "the input %s cannot be used: %s",
                             finding_location(intake->pool, finding), finding->message);
        }
    }
    return intake_finish(intake, err);
}

void intake_note_deleted(struct intake *intake, const struct artifacts *copied)
{
    LIST_EACH(input, copied) {
        if (input->kind != ARTIFACT_FOLDER && !intake->has_given_up &&
            !artifacts_find(&intake->artifacts, input->path) &&
            !(intake->ignore && intake_ignores(intake->ignore, input))) {
            LIST_ADD(intake->pool, &intake->notes.deleted, input->path);
        }
    }
}
