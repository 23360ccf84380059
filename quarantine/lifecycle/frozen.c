#include "quarantine/lifecycle/frozen.h"

#include "quarantine/intake/intake.h"

#include <errno.h>
#include <unistd.h>

/*
 * The frozen copy is what would run. A source that differs shows that somebody now wants something
 * else. A checkout may be gone for any reason, but a service's policy is gone when it is withdrawn.
 */
static bool has_changed(const struct request *request, const struct source_record *source)
{
    AUTO_POOL pool = {0};
    struct intake now = {&pool};
    struct error unreadable;
    if (access(source->path, F_OK) != 0 && errno == ENOENT) {
        return request->project != NULL;
    }
    if (!intake_named(&now, source->name, source->path, &unreadable)) {
        return true;
    }
    struct digest digest = artifacts_digest(&now.artifacts);
    return !digest_equal(&digest, &source->contents);
}

const char *frozen_changed_source(const struct request *request)
{
    LIST_EACH(source, &request->sources) {
        if (has_changed(request, source)) {
            return source->path;
        }
    }
    return NULL;
}
