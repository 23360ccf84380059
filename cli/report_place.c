#include "cli/report_place.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool report_place_is_output(const char *path)
{
    return text_equal(path, "-") || text_equal(path, "/dev/stdout");
}

/* With links followed as far as it exists. */
static const char *resolve(struct pool *pool, const char *path)
{
    char real[PATH_MAX];
    const char *rest = "";
    while (!realpath(path, real) && !text_is_one_of(path, ". /")) {
        rest = path_join(pool, path_base(path), rest);
        path = path_parent(pool, path);
    }
    return path_normalize(pool, path_join(pool, realpath(path, real) ? real : path, rest));
}

const char *report_place_name(struct pool *pool, const char *path)
{
    return report_place_is_output(path) ? "-" : resolve(pool, path);
}

static bool is_writable(struct pool *pool, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return errno == ENOENT && access(path_parent(pool, path), W_OK | X_OK) == 0;
    }
    errno = EISDIR;
    return !S_ISDIR(status.st_mode) && access(path, W_OK) == 0;
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

int report_place_stream(const char *path)
{
    struct stat named;
    struct stat own;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (report_place_is_output(path) ||
            (stat(path, &named) == 0 && fstat(fd, &own) == 0 && is_same_file(&named, &own))) {
            return fd;
        }
    }
    return -1;
}

static bool leads_to(const char *word, const struct stat *file)
{
    struct stat status;
    return word &&
           (text_equal(word, "-") ? fstat(STDIN_FILENO, &status) : stat(word, &status)) == 0 &&
           is_same_file(&status, file);
}

/* It would be emptied before it was read, and then pass. Each word is a PATH or a NAME=PATH. */
static bool is_to_be_read(const struct invocation *call, const char *path)
{
    const struct order *order = &call->arguments.order;
    const struct texts *const lists[] = {&order->paths, &order->inputs};
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) {
        return false;
    }
    bool found = leads_to(order->policy_path, &file) || leads_to(order->receipt_path, &file);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH(word, lists[i]) {
            const char *equals = strchr(*word, '=');
            found |= leads_to(*word, &file) || (equals && leads_to(equals + 1, &file));
        }
    }
    return found;
}

/* A scan releases nothing, and `scan .` must be able to write the same report twice. */
static bool is_to_be_held(const struct invocation *call, const char *path)
{
    if (!call->keeps_files || access(path, F_OK) != 0) {
        return false;
    }
    const char *place = resolve(call->pool, path);
    LIST_EACH(folder, &call->arguments.order.paths) {
        if (**folder && path_is_within(place, resolve(call->pool, *folder))) {
            return true;
        }
    }
    return false;
}

static bool check_place(const struct invocation *call, const char *path, struct error *err)
{
    const char *release = call->arguments.order.destination.path;
    if (release && path_is_within(resolve(call->pool, path), resolve(call->pool, release))) {
        error_record(err, ERROR_USAGE, "the report %s would be in the release, unchecked", path);
        return error_advise(err, "write it outside %s", release);
    }
    if (is_to_be_read(call, path) || is_to_be_held(call, path)) {
        error_record(err, ERROR_USAGE, "the report %s would replace a file that is to be read",
                     path);
        return error_advise(err, "write the report somewhere else");
    }
    if (!is_writable(call->pool, path)) {
        error_record_errno(err, "cannot write the report %s", path);
        return error_blame(err, ERROR_INPUT);
    }
    return true;
}

bool report_place_clear(const struct invocation *call, const char *path, struct error *err)
{
    return report_place_stream(path) >= 0 ||
           (check_place(call, path, err) &&
            (truncate(path, 0) == 0 || errno == ENOENT || errno == EINVAL ||
             error_errno(err, "cannot write the report %s", path)));
}

int report_place_open(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);
}
