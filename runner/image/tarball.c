#include "runner/image/tarball.h"

#include "base/data/map.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "base/text/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"

enum {
    MOST_LINKS = 40 /* in one path, as the kernel allows */
};

struct unpacking {
    struct archive *archive;
    int root_fd;
    bool is_layer;
    struct allowance *allowance;
    struct pool *pool;
    struct map written; /* by this layer, with the folders that lead there */
};

static const char *resolve(struct pool *pool, int root_fd, const char *path, int *links)
{
    const char *at = ".";
    char *rest = pool_text(pool, path);
    for (const char *name = NULL; (name = strsep(&rest, "/"));) {
        const char *next = text_equal(name, "..")
                               ? path_parent(pool, at)
                               : path_normalize(pool, pool_format(pool, "%s/%s", at, name));
        char target[PATH_MAX];
        ssize_t length = readlinkat(root_fd, next, target, sizeof(target));
        if (length < 0 && errno == ENAMETOOLONG) {
            return NULL;
        }
        if (length > 0) {
            const char *onward = path_join(pool, at, pool_bytes(pool, target, (size_t)length));
            errno = ELOOP;
            next = ++*links > MOST_LINKS ? NULL : resolve(pool, root_fd, onward, links);
            if (!next || faccessat(root_fd, next, F_OK, 0) != 0) {
                return NULL;
            }
        }
        at = next;
    }
    return at;
}

const char *root_resolve(struct pool *pool, int root_fd, const char *path)
{
    int links = 0;
    return resolve(pool, root_fd, path, &links);
}

/* Where a member belongs. Its own name is not followed, since the member replaces what has it. */
static bool locate(struct pool *pool, int root_fd, const char *name, const char **out,
                   struct error *err)
{
    const char *plain = name ? path_normalize(pool, name + strspn(name, "/")) : "..";
    if (path_is_within(plain, "..")) {
        return error_set(err, ERROR_SYSTEM, "a member's name climbs out of the root");
    }
    const char *folder = root_resolve(pool, root_fd, path_parent(pool, plain));
    if (!folder) {
        return error_errno(err, "cannot write %s", plain);
    }
    *out = path_normalize(pool, path_join(pool, folder, path_base(plain)));
    return true;
}

/* A whiteout hides only what lower layers made, wherever in its own layer it stands. */
static bool remove_lower(struct unpacking *self, const char *path, bool only_contents)
{
    if (!only_contents && !map_get(&self->written, path)) {
        return tree_remove(self->root_fd, path);
    }
    AUTO_POOL pool = {0};
    struct texts names = {0};
    int fd = folder_open(self->root_fd, path);
    bool ok = fd >= 0 ? folder_list(&pool, fd, &names) : errno == ENOTDIR;
    fd_close(&fd);
    LIST_EACH(name, &names) {
        ok = ok && remove_lower(self, path_normalize(&pool, path_join(&pool, path, *name)), false);
    }
    return ok;
}

static bool white_out(struct unpacking *self, struct pool *pool, const char *path,
                      struct error *err)
{
    const char *folder = path_parent(pool, path);
    const char *name = path_base(path) + strlen(WHITEOUT);
    if (!path_is_plain(name)) {
        return error_set(err, ERROR_SYSTEM, "the whiteout %s names nothing in its folder", path);
    }
    bool is_opaque = text_equal(path_base(path), OPAQUE);
    const char *hidden = is_opaque ? folder : path_normalize(pool, path_join(pool, folder, name));
    return remove_lower(self, hidden, is_opaque) || errno == ENOENT || errno == ENOTDIR ||
           error_errno(err, "cannot remove %s", hidden);
}

/* Folders that a name only implies take up room too. */
static void remember(struct unpacking *self, struct pool *pool, const char *path)
{
    for (const char *at = path; !map_get(&self->written, at); at = path_parent(pool, at)) {
        map_put(self->pool, &self->written, pool_text(self->pool, at), self);
        self->allowance->entries -= at != path && faccessat(self->root_fd, at, F_OK, 0) != 0;
    }
}

static bool write_folder(const struct unpacking *self, const char *path)
{
    if (self->is_layer) {
        unlinkat(self->root_fd, path, 0); /* a folder stays, and anything else gives way */
    }
    return folder_make(self->root_fd, path, 0755);
}

static bool write_file(const struct unpacking *self, struct archive_entry *entry, const char *path)
{
    mode_t mode = archive_entry_perm(entry) & 0111 ? 0755 : 0644;
    AUTO_CLOSE int fd = openat(self->root_fd, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    /* Python holds its byte code against the time of the source. */
    struct timespec modified = {archive_entry_mtime(entry)};
    if (fd < 0) {
        return false;
    }
    errno = EIO;
    return archive_read_data_into_fd(self->archive, fd) == ARCHIVE_OK &&
           futimens(fd, (struct timespec[]){modified, modified}) == 0;
}

static bool write_member(const struct unpacking *self, struct archive_entry *entry,
                         const char *path, const char *twin)
{
    int root_fd = self->root_fd;
    unsigned type = archive_entry_filetype(entry);
    const char *target = archive_entry_symlink(entry);
    if (type == AE_IFDIR) {
        return write_folder(self, path);
    }
    errno = EISDIR;
    if (text_equal(path, ".") || !folder_make_parents(root_fd, path, 0755) ||
        !tree_remove(root_fd, path)) {
        return false;
    }
    if (twin) {
        return linkat(root_fd, twin, root_fd, path, 0) == 0;
    }
    if (type == AE_IFLNK) {
        return symlinkat(target ? target : "", root_fd, path) == 0;
    }
    return type != AE_IFREG || write_file(self, entry, path);
}

static bool take_member(struct unpacking *self, struct archive_entry *entry, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *path = NULL;
    const char *twin = archive_entry_hardlink(entry);
    if (!locate(&pool, self->root_fd, archive_entry_pathname(entry), &path, err) ||
        (twin && !locate(&pool, self->root_fd, twin, &twin, err))) {
        return false;
    }
    if (self->is_layer) {
        remember(self, &pool, path);
    }
    if (--self->allowance->entries < 0 || archive_entry_size(entry) > self->allowance->bytes) {
        return error_set(err, ERROR_SYSTEM,
                         "it is over checks.archives.max_entries or max_expanded");
    }
    self->allowance->bytes -= MAX(0, archive_entry_size(entry));
    if (self->is_layer && text_starts_with(path_base(path), WHITEOUT)) {
        return white_out(self, &pool, path, err);
    }
    return write_member(self, entry, path, twin) || error_errno(err, "cannot write %s", path);
}

static bool archive_error(struct archive *archive, struct error *err)
{
    const char *reason = archive_error_string(archive);
    return error_set(err, ERROR_SYSTEM, "%s", reason ? reason : "it is not a tarball");
}

static void archive_closep(struct archive **archive)
{
    archive_read_free(*archive);
}

static bool start_reading(struct archive *archive, int fd)
{
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    return lseek(fd, 0, SEEK_SET) == 0 &&
           archive_read_open_fd(archive, fd, FD_CHUNK_SIZE) == ARCHIVE_OK;
}

bool tarball_unpack(int fd, int root_fd, bool is_layer, struct allowance *allowance,
                    struct error *err)
{
    AUTO_POOL pool = {0};
    CLEANUP(archive_closep) struct archive *archive = must_have(archive_read_new());
    struct unpacking self = {archive, root_fd, is_layer, allowance, &pool};
    archive_read_support_format_tar(archive);
    if (is_layer) {
        archive_read_support_format_empty(archive);
    }
    if (!start_reading(archive, fd)) {
        return archive_error(archive, err);
    }
    struct archive_entry *entry = NULL;
    for (int status = 0; (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
        if (status < ARCHIVE_WARN) {
            return archive_error(archive, err);
        }
        if (!take_member(&self, entry, err)) {
            return false;
        }
    }
    return true;
}

bool tarball_digest(int fd, struct digest *out, struct error *err)
{
    CLEANUP(archive_closep) struct archive *archive = must_have(archive_read_new());
    struct archive_entry *entry = NULL;
    struct hasher hasher = {0};
    char chunk[FD_CHUNK_SIZE];
    archive_read_support_format_raw(archive);
    if (!start_reading(archive, fd) || archive_read_next_header(archive, &entry) != ARCHIVE_OK) {
        return archive_error(archive, err);
    }
    la_ssize_t size = 0;
    while ((size = archive_read_data(archive, chunk, sizeof(chunk))) > 0) {
        hasher_add(&hasher, chunk, (size_t)size);
    }
    *out = hasher_finish(&hasher);
    return size == 0 || archive_error(archive, err);
}
