/*
 * holdgate-unpack: unpacks a job's image, confined to the folder that it fills. This is the one
 * place where members are written under their names. Owners, devices and setuid bits are dropped.
 */
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "runner/confine/confine.h"
#include "runner/helper.h"
#include "runner/image/protocol.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool archive_error(struct archive *archive, struct error *err)
{
    const char *reason = archive_error_string(archive);
    return error_set(err, ERROR_SYSTEM, "%s", reason ? reason : "it is not a tarball");
}

/* Relative to the root, or NULL for a name that climbs out of it. */
static const char *inside_name(struct pool *pool, const char *name)
{
    const char *plain = name ? path_normalize(pool, name + strspn(name, "/")) : "..";
    return path_is_within(plain, "..") ? NULL : plain;
}

static bool write_file(struct archive *archive, struct archive_entry *entry, const char *path)
{
    mode_t mode = archive_entry_perm(entry) & 0111 ? 0755 : 0644;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    /* Python holds its byte code against the time of the source. */
    struct timespec modified = {archive_entry_mtime(entry)};
    if (fd < 0) {
        return false;
    }
    errno = EIO;
    return archive_read_data_into_fd(archive, fd) == ARCHIVE_OK &&
           futimens(fd, (struct timespec[]){modified, modified}) == 0;
}

static bool write_entry(struct archive *archive, struct archive_entry *entry, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *path = inside_name(&pool, archive_entry_pathname(entry));
    const char *twin =
        archive_entry_hardlink(entry) ? inside_name(&pool, archive_entry_hardlink(entry)) : "";
    if (!path || !twin) {
        return error_set(err, ERROR_SYSTEM, "a member's name climbs out of the root");
    }
    unsigned type = archive_entry_filetype(entry);
    bool ok = folder_make_parents(AT_FDCWD, path, 0755);
    if (type == AE_IFDIR) {
        ok = ok && folder_make(AT_FDCWD, path, 0755);
    } else if (twin[0] || type == AE_IFLNK || type == AE_IFREG) {
        const char *target = archive_entry_symlink(entry);
        unlink(path);
        ok = ok && (twin[0]            ? link(twin, path) == 0
                    : type == AE_IFLNK ? symlink(target ? target : "", path) == 0
                                       : write_file(archive, entry, path));
    }
    return ok || error_errno(err, "cannot write %s", path);
}

static bool unpack(struct unpack_request request, int fd, struct error *err)
{
    struct archive *archive = must_have(archive_read_new());
    archive_read_support_format_tar(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    if (archive_read_open_fd(archive, fd, FD_CHUNK_SIZE) != ARCHIVE_OK) {
        return archive_error(archive, err);
    }
    struct archive_entry *entry = NULL;
    for (int status = 0; (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
        if (status < ARCHIVE_WARN) {
            return archive_error(archive, err);
        }
        if (--request.max_entries < 0 || archive_entry_size(entry) > request.max_bytes) {
            return error_set(err, ERROR_SYSTEM,
                             "it is over checks.archives.max_entries or max_expanded");
        }
        request.max_bytes -= MAX(0, archive_entry_size(entry));
        if (!write_entry(archive, entry, err)) {
            return false;
        }
    }
    return true;
}

int main(void)
{
    struct channel channel = helper_attach();
    struct pool pool = {0};
    struct unpack_request request;
    struct attached_fds tarball = {{-1}};
    struct view view = {0};
    struct error err;
    setlocale(LC_CTYPE, "C.UTF-8");
    umask(022);

    bool ok = channel_receive(&channel, &pool, &unpack_request_codec, &request, &tarball, &err);
    if (ok) {
        ok = confine_in_folder(&pool, request.folder, &view, FILTER_UNPACKER, &err) &&
             unpack(request, tarball.fds[0], &err);
    }
    helper_report(&channel, ok, &err);
    _exit(EXIT_SUCCESS);
}
