#include "quarantine/verify/evaluation.h"

#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "base/os/standard_input.h"
#include "base/text/path.h"
#include "base/text/text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

struct request request_identify(struct pool *pool, const char *run_id, int64_t number)
{
    enum {
        RUN_ID_LENGTH = 16
    };
    char fresh_id[RUN_ID_LENGTH + 1];
    random_hex(fresh_id, RUN_ID_LENGTH);
    run_id = run_id ? run_id : pool_text(pool, fresh_id);
    return (struct request){run_id, pool_format(pool, "%s.%" PRId64, run_id, number), number};
}

bool evaluation_open_as(struct evaluation *evaluation, const struct gate *gate,
                        struct request identity, struct error *err)
{
    *evaluation = (struct evaluation){
        .gate = gate,
        .pool = gate->pool,
        .blobs = {gate->store, &evaluation->workspace, &evaluation->blob_session},
        .run = {identity, .receipt = receipt_blank(NULL)},
    };
    interrupt_arm();
    return workspace_create(gate->store ? gate->store->node : NULL, gate->pool, identity.attempt_id,
                            &evaluation->workspace, err);
}

bool evaluation_open(struct evaluation *evaluation, const struct gate *gate, struct error *err)
{
    return evaluation_open_as(evaluation, gate, request_identify(gate->pool, NULL, 1), err);
}

void evaluation_close(struct evaluation *evaluation)
{
    inspector_stop(&evaluation->inspector);
    reader_client_close(&evaluation->reader);
    workspace_remove(&evaluation->workspace);
    blob_session_free(&evaluation->blob_session);
}

bool evaluation_inputs(const struct evaluation *evaluation, struct artifacts *out,
                       struct error *err)
{
    *out = (struct artifacts){0};
    LIST_EACH(input, &evaluation->run.request.inputs) {
        LIST_ADD(evaluation->pool, out, *input);
    }
    LIST_EACH(download, &evaluation->policy.job.fetch) {
        AUTO_CLOSE int fd = -1;
        if (evaluation->run.request.route != ROUTE_LOCAL_RUN) {
            break;
        }
        if (!blobs_open(&evaluation->blobs, &download->sha256, &fd, err)) {
            return false;
        }
        LIST_ADD(evaluation->pool, out,
                 (struct artifact){download->name, ARTIFACT_FILE, download->sha256,
                                   lseek(fd, 0, SEEK_END)});
    }
    artifacts_sort(out);
    return true;
}

void evaluation_note_source(struct evaluation *evaluation, const char *name, const char *path,
                            const struct artifacts *contents)
{
    if (names_standard_input(path)) {
        return;
    }
    char here[PATH_MAX];
    const char *absolute =
        path_join(evaluation->pool, getcwd(here, sizeof(here)) ? here : "", path);
    LIST_EACH(known, &evaluation->run.request.sources) {
        if (text_equal(known->path, absolute)) {
            return;
        }
    }
    LIST_ADD(evaluation->pool, &evaluation->run.request.sources,
             (struct source_record){name, absolute, artifacts_digest(contents)});
}

const char *evaluation_path(const struct evaluation *evaluation, const char *path)
{
    return path_normalize(evaluation->pool,
                          path_join(evaluation->pool, evaluation->bundle.folder, path));
}

bool evaluation_mounts(const struct evaluation *evaluation, const struct texts *mounts,
                       struct texts *out, struct error *err)
{
    *out = (struct texts){0};
    LIST_EACH(mount, mounts) {
        const char *path = evaluation_path(evaluation, *mount);
        char real[PATH_MAX];
        if (!realpath(path, real)) {
            error_record_errno(err, "cannot mount %s", path);
            return error_blame(err, ERROR_POLICY);
        }
        const struct store *store = evaluation->gate->store;
        if (store ? node_overlaps(store->node, real)
                  : path_is_within(evaluation->workspace.path, real)) {
            error_record(err, ERROR_POLICY, "mounting %s would expose the store %s", path,
                         store ? store->location : evaluation->workspace.path);
            return error_advise(err, "mount a narrower folder, or keep the store elsewhere");
        }
        if (path_is_within(real, "/proc") || text_is_one_of(path, "/dev /in /out /tmp")) {
            return error_set(err, ERROR_POLICY,
                             "%s cannot be mounted, since the sandbox has its own", path);
        }
        LIST_ADD(evaluation->pool, out, path);
    }
    return true;
}
