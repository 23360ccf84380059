#include "cli/reports.h"

#include "base/os/fd.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/report/formats/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct wish {
    const struct report_format *format;
    const char *path;
};

static bool read_wish(struct pool *pool, const char *text, struct wish *out, struct error *err)
{
    char *path = pool_text(pool, text);
    const char *name = strsep(&path, "=");
    struct texts known = {0};
    if (!path || !*path) {
        return error_set(err, ERROR_USAGE, "--report takes FORMAT=FILE, not \"%s\"", text);
    }
    for (const struct report_format *format = report_formats; format->name; format++) {
        if (text_equal(format->name, name)) {
            *out = (struct wish){format, path};
            return true;
        }
        LIST_ADD(pool, &known, format->name);
    }
    unknown_word("report format", name, &known, err);
    return error_advise(err, "choose from %s", texts_join(pool, &known, ", "));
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

/* Our own output or error, or -1. Opening that anew would wipe a log that it is appended to. */
static int own_stream_at(const char *path)
{
    struct stat named;
    struct stat own;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (text_equal(path, "-") ||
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
static bool is_to_be_read(const struct arguments *arguments, const char *path)
{
    const struct order *order = &arguments->order;
    const struct texts *const lists[] = {&arguments->operands, &order->inputs};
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

static bool check_place(const struct invocation *call, const char *path, struct error *err)
{
    if (own_stream_at(path) >= 0) {
        return true;
    }
    if (is_to_be_read(&call->arguments, path)) {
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

bool reports_check(const struct invocation *call, struct error *err)
{
    struct texts paths = {0};
    LIST_EACH(text, &call->arguments.reports) {
        struct wish wish = {0};
        if (!read_wish(call->pool, *text, &wish, err)) {
            return false;
        }
        if (texts_have(&paths, wish.path)) {
            return error_set(err, ERROR_USAGE, "two reports would go to %s", wish.path);
        }
        if (!check_place(call, wish.path, err)) {
            return false;
        }
        LIST_ADD(call->pool, &paths, wish.path);
    }
    /* If this call fails, an earlier call's report must not be taken for its own. */
    LIST_EACH(path, &paths) {
        if (own_stream_at(*path) < 0 && truncate(*path, 0) != 0 && errno != ENOENT &&
            errno != EINVAL) {
            return error_errno(err, "cannot write the report %s", *path);
        }
    }
    return true;
}

static bool write_report(const struct invocation *call, const char *text, struct error *err)
{
    AUTO_BUFFER report = {0};
    struct wish wish = {0};
    if (!read_wish(call->pool, text, &wish, err)) {
        return false;
    }
    wish.format->write(&call->gate, &call->shown, &report);
    int own = own_stream_at(wish.path);
    fflush(stdout);
    AUTO_CLOSE int fd =
        own >= 0 ? dup(own)
                 : open(wish.path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);
    return (fd >= 0 && fd_write_all(fd, report.bytes, report.size)) ||
           error_errno(err, "cannot write the report %s", wish.path);
}

bool reports_finish(struct invocation *call, struct error *err)
{
    LIST_EACH(text, &call->arguments.reports) {
        if (!write_report(call, *text, err)) {
            call->arguments.wants_json = false; /* the one document has been printed */
            call->exit_code = EXIT_BROKEN;
            return false;
        }
    }
    return true;
}
