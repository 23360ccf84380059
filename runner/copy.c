#include "runner/copy.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_file(const char *folder, const struct artifact *file)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int from = open(path_join(&pool, folder, file->path), O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int to =
        open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->executable ? 0755 : 0644);
    ssize_t sent = from >= 0 && to >= 0 ? 1 : -1;
    while (sent > 0) {
        sent = sendfile(to, from, NULL, (size_t)GIB);
    }
    /* make goes by these. */
    struct timespec modified = {file->modified_at / 1000, file->modified_at % 1000 * 1000000};
    return sent == 0 && futimens(to, (struct timespec[]){modified, modified}) == 0;
}

bool copy_tree(const char *from, const struct artifacts *artifacts, struct error *err)
{
    LIST_EACH(artifact, artifacts) {
        bool ok =
            folder_make_parents(AT_FDCWD, artifact->path, 0755) &&
            (artifact->kind == ARTIFACT_FILE   ? copy_file(from, artifact)
             : artifact->kind == ARTIFACT_LINK ? symlink(artifact->target, artifact->path) == 0
                                               : folder_make(AT_FDCWD, artifact->path, 0755));
        if (!ok) {
            return error_errno(err, "cannot copy %s", artifact->path);
        }
    }
    return true;
}
