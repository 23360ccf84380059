#include "kept.h"

#include "base/text/path.h"
#include "support/call.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <unistd.h>

bool kept_find(struct pool *pool, const char *folder, const struct globs *globs, struct kept *out)
{
    *out = (struct kept){folder};
    if (globs->count == 0) {
        return true;
    }
    FTS *walk =
        fts_open((char *[]){pool_text(pool, folder), NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk) {
        return false;
    }
    int problem = 0;
    for (const FTSENT *entry = NULL; (entry = fts_read(walk));) {
        const char *name = entry->fts_level > 0 ? entry->fts_path + strlen(folder) + 1 : "";
        if (entry->fts_info == FTS_F && globs_match(globs, name)) {
            LIST_ADD(pool, &out->names, pool_text(pool, name));
        }
        problem = entry->fts_errno != 0 ? entry->fts_errno : problem;
    }
    fts_close(walk);
    texts_sort(&out->names);
    errno = problem;
    return problem == 0;
}

bool kept_has(const struct kept *kept, const struct glob *glob)
{
    LIST_EACH(name, &kept->names) {
        if (glob_matches(glob, *name)) {
            return true;
        }
    }
    return false;
}

static int open_kept(const struct kept *kept, const char *name)
{
    AUTO_POOL pool = {0};
    return open(path_join(&pool, kept->folder, name),
                O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

bool kept_read(const struct kept *kept, const char *name, size_t limit, struct buffer *out)
{
    CLEANUP(close_descriptor) int fd = open_kept(kept, name);
    char chunk[64 * 1024];
    ssize_t got = -1;
    while (fd >= 0 && (got = read(fd, chunk, sizeof(chunk))) > 0) {
        buffer_add(out, chunk, (size_t)got);
        if (out->size > limit) {
            errno = EFBIG;
            return false;
        }
    }
    return got == 0;
}

void kept_attach(const holdgate_call *call, const struct kept *kept)
{
    LIST_EACH(name, &kept->names) {
        CLEANUP(close_descriptor) int fd = open_kept(kept, *name);
        int problem = fd < 0 ? errno : call->attach(call, *name, fd);
        if (problem != 0) {
            holdgate_report(call, HOLDGATE_UNKNOWN, "attach", NULL, 0, "%s cannot be attached: %s",
                            *name,
                            problem == EMFILE || problem == EFBIG
                                ? "a call can attach 100 files, of 256 MiB in all"
                                : strerror(problem));
            return;
        }
    }
}
