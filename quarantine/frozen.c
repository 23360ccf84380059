#include "quarantine/frozen.h"

#include "base/os/clock.h"
#include "quarantine/intake.h"

#include <errno.h>
#include <unistd.h>

/* The frozen copy is what would run. A source that differs shows that somebody now wants something
 * else. */
static bool has_changed(const struct source_record *source)
{
    AUTO_POOL pool = {0};
    struct intake now = {&pool};
    struct error unreadable;
    if (access(source->path, F_OK) != 0 && errno == ENOENT) {
        return false;
    }
    if (!intake_named(&now, source->name, source->path, &unreadable)) {
        return true;
    }
    struct digest digest = artifacts_digest(&now.artifacts);
    return !digest_equal(&digest, &source->contents);
}

const char *frozen_objection(const struct attempt *attempt)
{
    const struct request *request = &attempt->run.request;
    const struct approval *approval = &attempt->run.approval;
    struct digest digest = request_digest(request);
    if (attempt->policy.approval == APPROVAL_REQUIRED) {
        if (!approval->is_granted || !digest_equal(&approval->request_sha256, &digest)) {
            return "no approval is bound to this request";
        }
        if (clock_now_ms() > approval->expires_at) {
            return pool_format(attempt->pool, "its approval expired at %s",
                               time_format(approval->expires_at).text);
        }
    }
    LIST_EACH(source, &request->sources) {
        if (has_changed(source)) {
            return pool_format(attempt->pool, "%s has changed since the request was frozen",
                               source->path);
        }
    }
    return NULL;
}
