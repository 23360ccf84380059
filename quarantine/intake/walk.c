/* Taking in a tree of files on this machine. */
#include "quarantine/intake/admission.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/interrupt.h"
#include "base/os/progress.h"
#include "base/os/standard_input.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/intake/backlog.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One name in the tree being walked. */
struct entry {
    struct backlog *backlog;
    int dir_fd;
    const char *name;   /* in dir_fd */
    const char *path;   /* as an artifact */
    const char *origin; /* as the user would know it, for errors */
    int depth;
    bool is_ignored;
    bool follows_link;
    struct stat status;
};

static bool take(struct intake *intake, struct entry *entry, struct error *err);

static bool unreadable(const struct entry *entry, struct error *err)
{
    error_record_errno(err, "cannot read %s", entry->origin);
    return error_blame(err, ERROR_INPUT);
}

static void add(struct intake *intake, const struct entry *entry, struct artifact artifact)
{
    const struct timespec *modified = &entry->status.st_mtim;
    artifact.path = pool_text(intake->pool, entry->path);
    artifact.modified_at =
        MAX(0, MIN(modified->tv_sec, INT64_C(1) << 36)) * SECOND_MS + modified->tv_nsec / 1000000;
    LIST_ADD(intake->pool, &intake->artifacts, artifact);
}

/* The name may have changed hands since it was looked at: a FIFO must not block us, nor a link lead
 * us off. */
static int open_entry(const struct intake *intake, struct entry *entry)
{
    mode_t type = entry->status.st_mode & S_IFMT;
    mode_t needed = type == S_IFDIR ? S_IRUSR | S_IXUSR : S_IRUSR;
    if (intake->may_unlock && (entry->status.st_mode & needed) != needed &&
        fchmodat(entry->dir_fd, entry->name, (entry->status.st_mode & ALLPERMS) | needed, 0) != 0) {
        return -1;
    }
    AUTO_CLOSE int fd = openat(entry->dir_fd, entry->name,
                               O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC |
                                   (entry->follows_link ? 0 : O_NOFOLLOW));
    if (fd < 0 || fstat(fd, &entry->status) != 0) {
        return -1;
    }
    errno = ESTALE;
    return (entry->status.st_mode & S_IFMT) == type ? fd_take(&fd) : -1;
}

static bool take_file(struct intake *intake, struct entry *entry, struct error *err)
{
    AUTO_CLOSE int fd = open_entry(intake, entry);
    if (fd < 0) {
        return unreadable(entry, err);
    }
    /* By its stated size: a sparse file of a terabyte fits anywhere until it is copied. */
    if (!intake_has_room_for(intake, entry->path, entry->status.st_size)) {
        return true;
    }
    mode_t mode = entry->status.st_mode;
    if ((mode & S_ISUID) || ((mode & S_ISGID) && (mode & S_IXGRP))) {
        intake_note(intake, RULE_ENTRY_SETUID, entry->path, "this file is setuid or setgid");
    }
    struct artifact file = {
        .kind = ARTIFACT_FILE, .size = entry->status.st_size, .executable = mode & S_IXUSR};
    intake->bytes += file.size;
    add(intake, entry, file);
    return backlog_take(entry->backlog, fd_take(&fd), entry->origin, err);
}

static bool take_link(struct intake *intake, const struct entry *entry, struct error *err)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(entry->dir_fd, entry->name, target, sizeof(target));
    if (length < 0) {
        return unreadable(entry, err);
    }
    add(intake, entry,
        (struct artifact){.kind = ARTIFACT_LINK,
                          .target = pool_bytes(intake->pool, target, (size_t)length)});
    return true;
}

static bool is_same_folder(int fd, const struct stat *status)
{
    struct stat other;
    return fstat(fd, &other) == 0 && other.st_dev == status->st_dev &&
           other.st_ino == status->st_ino;
}

/* Copying these into themselves would never end. */
static bool is_our_own(const struct intake *intake, const struct entry *entry)
{
    const struct blobs *blobs = intake->blobs;
    return blobs && (is_same_folder(blobs->workspace->fd, &entry->status) ||
                     (blobs->store && node_is(blobs->store->node, &entry->status)));
}

static bool take_folder(struct intake *intake, struct entry *entry, struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int fd = open_entry(intake, entry);
    struct texts names = {0};
    if (fd < 0 || !folder_list(&pool, fd, &names)) {
        return unreadable(entry, err);
    }
    if (is_our_own(intake, entry)) {
        intake->notes.ignored++;
        return entry->depth > 0 ||
               error_set(err, ERROR_INPUT, "%s is the store itself", entry->origin);
    }
    if (names.count == 0 && entry->path[0] && !entry->is_ignored) {
        add(intake, entry, (struct artifact){.kind = ARTIFACT_FOLDER});
    }
    for (size_t i = 0; i < names.count && !intake->has_given_up; i++) {
        AUTO_POOL scratch = {0};
        struct entry child = {entry->backlog,
                              fd,
                              names.items[i],
                              path_join(&scratch, entry->path, names.items[i]),
                              path_join(&scratch, entry->origin, names.items[i]),
                              entry->depth + 1,
                              entry->is_ignored};
        if (!take(intake, &child, err)) {
            return false;
        }
    }
    return true;
}

static bool is_ignored(const struct intake *intake, const struct entry *entry)
{
    return intake->ignore && entry->path[0] &&
           ignore_names_entry(intake->ignore, entry->path, S_ISDIR(entry->status.st_mode));
}

static bool take(struct intake *intake, struct entry *entry, struct error *err)
{
    if (!interrupt_check(err)) {
        return false;
    }
    if (fstatat(entry->dir_fd, entry->name, &entry->status,
                entry->follows_link ? 0 : AT_SYMLINK_NOFOLLOW) != 0) {
        return unreadable(entry, err);
    }
    mode_t mode = entry->status.st_mode;
    entry->is_ignored = entry->is_ignored || is_ignored(intake, entry);
    if (entry->is_ignored && (!S_ISDIR(mode) || path_is_beyond_limits(entry->path))) {
        intake->notes.ignored++;
        return true;
    }
    if (!intake_admits(intake, entry->path, S_ISDIR(mode))) {
        return true;
    }
    if (S_ISDIR(mode)) {
        return take_folder(intake, entry, err);
    }
    if (S_ISREG(mode) || S_ISLNK(mode)) {
        return S_ISREG(mode) ? take_file(intake, entry, err) : take_link(intake, entry, err);
    }
    const char *kind = S_ISFIFO(mode) ? "a FIFO" : S_ISSOCK(mode) ? "a socket" : "a device";
    intake_note(intake, RULE_ENTRY_SPECIAL, entry->path,
                pool_format(intake->pool, "this is %s, not a file", kind));
    return entry->depth > 0 ||
           error_set(err, ERROR_INPUT, "%s is %s, not a file or folder", entry->origin, kind);
}

bool intake_folder(struct intake *intake, int folder_fd, struct error *err)
{
    PROGRESS_SCOPE;
    AUTO_BACKLOG backlog = {intake};
    if (intake->may_unlock) {
        fchmod(folder_fd, S_IRWXU);
    }
    return take(intake, &(struct entry){&backlog, folder_fd, ".", "", "."}, err) &&
           backlog_flush(&backlog, err);
}

bool intake_named(struct intake *intake, const char *name, const char *path, struct error *err)
{
    PROGRESS_SCOPE;
    AUTO_BACKLOG backlog = {intake};
    struct entry entry = {&backlog, AT_FDCWD, path, name, path, .follows_link = true};
    return names_standard_input(path) ? intake_piped(intake, name, path, err)
                                      : take(intake, &entry, err) && backlog_flush(&backlog, err);
}

/*
 * A link is not followed even when it is named, since a shell's glob may have picked it from a
 * job's output. But on its own it would pass, and seem to vouch for bytes that nobody read.
 */
static bool check_named_link(const struct intake *intake, const char *path, struct error *err)
{
    const struct artifact *link = artifacts_find(&intake->artifacts, path_base(path));
    struct stat status;
    if (!link || link->kind != ARTIFACT_LINK || lstat(path, &status) != 0 ||
        !S_ISLNK(status.st_mode) ||
        artifacts_find(&intake->artifacts, path_normalize(intake->pool, link->target))) {
        return true;
    }
    error_record(err, ERROR_INPUT, "%s is a link to %s, and links are never followed", path,
                 link->target);
    return error_advise(err, "name what it points to");
}

static bool take_submitted(struct backlog *backlog, const char *path, struct error *err)
{
    struct intake *intake = backlog->intake;
    const char *piped_name = intake_piped_name(intake->pool, path);
    struct stat status;
    if (piped_name) {
        return intake_piped(intake, piped_name, path, err);
    }
    bool is_folder = lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
    return take(intake,
                &(struct entry){backlog, AT_FDCWD, path, is_folder ? "" : path_base(path), path},
                err);
}

bool intake_submitted(struct intake *intake, const struct texts *paths, struct error *err)
{
    PROGRESS_SCOPE;
    AUTO_BACKLOG backlog = {intake};
    LIST_EACH(path, paths) {
        if (!take_submitted(&backlog, *path, err)) {
            return false;
        }
    }
    bool ok = backlog_flush(&backlog, err) && intake_finish(intake, err);
    LIST_EACH(path, paths) {
        ok = ok && check_named_link(intake, *path, err);
    }
    return ok;
}
