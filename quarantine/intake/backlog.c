#include "quarantine/intake/backlog.h"

#include "base/os/fd.h"
#include "base/os/parallel.h"
#include "base/os/progress.h"
#include "quarantine/intake/admission.h"

#include <unistd.h>

/* With fewer, a thread costs more than it saves. */
enum {
    FEWEST_SHARED = 16
};

bool backlog_take(struct backlog *backlog, int fd, const char *origin, struct error *err)
{
    const struct artifacts *artifacts = &backlog->intake->artifacts;
    backlog->files[backlog->count++] =
        (struct waiting_file){fd, artifacts->count - 1, pool_text(&backlog->pool, origin)};
    /* The folders above need descriptors too, so under a low limit nothing waits. */
    bool may_wait = backlog->count < BACKLOG_SIZE && fd < sysconf(_SC_OPEN_MAX) / 4;
    return may_wait || backlog_flush(backlog, err);
}

static void stage_if_small(void *context, UNUSED size_t thread, size_t index)
{
    struct backlog *backlog = context;
    struct waiting_file *waiting = &backlog->files[index];
    struct artifact *file = &backlog->intake->artifacts.items[waiting->index];
    waiting->is_staged =
        blobs_stage_small(backlog->intake->blobs, waiting->fd, file->size, &file->sha256);
}

/* What the threads have left, whatever the reason, is done from its start and with an error. */
static bool finish(struct intake *intake, const struct waiting_file *waiting, struct error *err)
{
    struct artifact *file = &intake->artifacts.items[waiting->index];
    progress_at("reading", file->path);
    if (waiting->is_staged) {
        progress_add(file->size);
        return true;
    }
    int64_t stated_size = file->size;
    bool ok = intake->blobs
                  ? blobs_stage(intake->blobs, waiting->fd, &file->sha256, &file->size, err)
                  : digest_copy(waiting->fd, -1, &file->sha256, &file->size, err);
    intake_recount(intake, file, stated_size);
    return ok || error_wrap(err, "%s", waiting->origin);
}

bool backlog_flush(struct backlog *backlog, struct error *err)
{
    bool ok = true;
    if (backlog->intake->blobs && backlog->count >= FEWEST_SHARED) {
        parallel_for(backlog->count, parallel_thread_count(), stage_if_small, backlog);
    }
    for (size_t i = 0; ok && i < backlog->count; i++) {
        ok = finish(backlog->intake, &backlog->files[i], err);
    }
    backlog_drop(backlog);
    return ok;
}

void backlog_drop(struct backlog *backlog)
{
    while (backlog->count > 0) {
        fd_close(&backlog->files[--backlog->count].fd);
    }
    pool_free(&backlog->pool);
}
