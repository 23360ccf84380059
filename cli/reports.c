#include "cli/reports.h"

#include "base/os/fd.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/report/formats/formats.h"

#include <errno.h>
#include <fcntl.h>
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
        if (!is_writable(call->pool, wish.path)) {
            error_record_errno(err, "cannot write the report %s", wish.path);
            return error_blame(err, ERROR_INPUT);
        }
        LIST_ADD(call->pool, &paths, wish.path);
    }
    /* If this call fails, an earlier call's report must not be taken for its own. */
    LIST_EACH(path, &paths) {
        if (truncate(*path, 0) != 0 && errno != ENOENT && errno != EINVAL) {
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
    AUTO_CLOSE int fd = open(wish.path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);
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
