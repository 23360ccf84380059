#include "quarantine/intake.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/interrupt.h"
#include "base/text/path.h"
#include "base/text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 256,
    MAX_PATH_LENGTH = 3072,
    MOST_NOTES = 1000
};

/* One name in the tree being walked. */
struct entry {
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

static void note(struct intake *intake, enum rule_id rule, const struct entry *entry,
                 const char *message)
{
    /* The last one names no place, so no waiver for the others can cover what goes unlisted. */
    size_t count = intake->notes.findings.count;
    if (count <= MOST_NOTES) {
        findings_add(intake->pool, &intake->notes.findings,
                     count < MOST_NOTES ? rule : RULE_CONTRACT_TOO_MANY,
                     count < MOST_NOTES ? pool_text(intake->pool, entry->path) : NULL,
                     count < MOST_NOTES ? message : "there are too many faulty files to list");
    }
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
    if (intake->max_bytes > 0 && entry->status.st_size > intake->max_bytes - intake->bytes) {
        note(intake, RULE_CONTRACT_TOO_LARGE, entry,
             pool_format(intake->pool, "its %s bring the total over %s, so it was not taken in",
                         size_format(entry->status.st_size).text,
                         size_format(intake->max_bytes).text));
        return true;
    }
    mode_t mode = entry->status.st_mode;
    if ((mode & S_ISUID) || ((mode & S_ISGID) && (mode & S_IXGRP))) {
        note(intake, RULE_ENTRY_SETUID, entry, "this file is setuid or setgid");
    }
    struct artifact file = {.kind = ARTIFACT_FILE, .executable = mode & S_IXUSR};
    if (intake->blobs ? !blobs_stage(intake->blobs, fd, &file.sha256, &file.size, err)
                      : !digest_copy(fd, -1, &file.sha256, &file.size, err)) {
        return error_wrap(err, "%s", entry->origin);
    }
    intake->bytes += file.size;
    add(intake, entry, file);
    return true;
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
                     (blobs->store && is_same_folder(blobs->store->dir_fd, &entry->status)));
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
        struct entry child = {fd,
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

bool intake_ignores(const struct globs *ignore, const char *path, bool is_folder)
{
    AUTO_POOL pool = {0};
    return globs_match(ignore, path) ||
           (is_folder && globs_match(ignore, pool_format(&pool, "%s/", path)));
}

static bool is_ignored(const struct intake *intake, const struct entry *entry)
{
    return intake->ignore && entry->path[0] &&
           intake_ignores(intake->ignore, entry->path, S_ISDIR(entry->status.st_mode));
}

static bool is_within_limits(struct intake *intake, const struct entry *entry)
{
    if (entry->depth > MAX_DEPTH || strlen(entry->path) > MAX_PATH_LENGTH) {
        note(intake, RULE_CONTRACT_TOO_MANY, entry,
             "this lies over 256 folders deep, or its path is over 3,072 bytes long, so it was not "
             "taken in");
        return false;
    }
    intake->seen += !entry->is_ignored && !S_ISDIR(entry->status.st_mode);
    if (intake->max_files > 0 &&
        MAX(intake->seen, (int64_t)intake->artifacts.count) > intake->max_files) {
        note(intake, RULE_CONTRACT_TOO_MANY, entry,
             pool_format(intake->pool,
                         "there are more than %" PRId64
                         " files; from this one on, none was taken in",
                         intake->max_files));
        intake->has_given_up = true;
    }
    return !intake->has_given_up;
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
    if (!is_within_limits(intake, entry)) {
        return true;
    }
    if (S_ISDIR(mode)) {
        return take_folder(intake, entry, err);
    }
    if (entry->is_ignored) {
        intake->notes.ignored++;
        return true;
    }
    if (S_ISREG(mode) || S_ISLNK(mode)) {
        return S_ISREG(mode) ? take_file(intake, entry, err) : take_link(intake, entry, err);
    }
    const char *kind = S_ISFIFO(mode) ? "a FIFO" : S_ISSOCK(mode) ? "a socket" : "a device";
    note(intake, RULE_ENTRY_SPECIAL, entry,
         pool_format(intake->pool, "this is %s, not a file", kind));
    return entry->depth > 0 ||
           error_set(err, ERROR_INPUT, "%s is %s, not a file or folder", entry->origin, kind);
}

bool intake_folder(struct intake *intake, int folder_fd, struct error *err)
{
    if (intake->may_unlock) {
        fchmod(folder_fd, S_IRWXU);
    }
    return take(intake, &(struct entry){folder_fd, ".", "", "."}, err);
}

bool intake_named(struct intake *intake, const char *name, const char *path, struct error *err)
{
    return take(intake, &(struct entry){AT_FDCWD, path, name, path, .follows_link = true}, err);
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

bool intake_submitted(struct intake *intake, const struct texts *paths, struct error *err)
{
    LIST_EACH(path, paths) {
        struct stat status;
        bool is_folder = lstat(*path, &status) == 0 && S_ISDIR(status.st_mode);
        if (!take(intake,
                  &(struct entry){AT_FDCWD, *path, is_folder ? "" : path_base(*path), *path},
                  err)) {
            return false;
        }
    }
    bool ok = intake_finish(intake, err);
    LIST_EACH(path, paths) {
        ok = ok && check_named_link(intake, *path, err);
    }
    return ok;
}

/* Another artifact that has this one's name, or the name of one of its folders. */
static const struct artifact *find_clash(const struct artifacts *artifacts,
                                         const struct artifact *artifact)
{
    AUTO_POOL pool = {0};
    if (artifact > artifacts->items && text_equal(artifact[-1].path, artifact->path)) {
        return artifact;
    }
    char *folder = pool_text(&pool, artifact->path);
    for (char *slash = NULL; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        const struct artifact *other = artifacts_find(artifacts, folder);
        if (other && other->kind != ARTIFACT_FOLDER) {
            return other;
        }
    }
    return NULL;
}

bool intake_finish(struct intake *intake, struct error *err)
{
    intake->notes.taken_at = clock_now_ms();
    artifacts_sort(&intake->artifacts);
    LIST_EACH(artifact, &intake->artifacts) {
        const struct artifact *clash = find_clash(&intake->artifacts, artifact);
        if (clash) {
            return error_set(err, ERROR_INPUT, "two of the paths would both be named %s",
                             clash->path);
        }
    }
    return true;
}
