#include "cli/reports.h"

#include "base/data/json_writer.h"
#include "base/os/ci_log.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "cli/operations.h"
#include "cli/report_place.h"
#include "report/formats/formats.h"
#include "report/json.h"

#include <stdio.h>
#include <string.h>

struct report_option {
    const struct report_format *format;
    const char *path;
};

static bool read_report_option(struct pool *pool, const char *text, struct report_option *out,
                               struct error *err)
{
    char *path = pool_text(pool, text);
    const char *name = strsep(&path, "=");
    struct texts known = {0};
    if (!path || !*path) {
        return error_set(err, ERROR_USAGE, "--report takes FORMAT=FILE, not \"%s\"", text);
    }
    for (const struct report_format *format = report_formats; format->name; format++) {
        if (text_equal(format->name, name)) {
            *out = (struct report_option){format, path};
            return true;
        }
        LIST_ADD(pool, &known, format->name);
    }
    unknown_word("report format", name, &known, err);
    return error_advise(err, "choose from %s", texts_join(pool, &known, ", "));
}

/* `places` has those of the call's earlier reports. */
static bool prepare_one(struct invocation *call, const char *text, struct texts *places,
                        struct error *err)
{
    struct report_option report_option = {0};
    if (!read_report_option(call->pool, text, &report_option, err)) {
        return false;
    }
    const char *place = report_place_name(call->pool, report_option.path);
    if (texts_have(places, place)) {
        return error_set(err, ERROR_USAGE, "two reports would go to %s", report_option.path);
    }
    LIST_ADD(call->pool, places, place);
    if (report_place_is_output(report_option.path)) {
        call->has_report_on_output = true;
        return !call->arguments.wants_json ||
               error_set(err, ERROR_USAGE, "--json and --report %s would share standard output",
                         text);
    }
    return report_place_clear(call, report_option.path, err);
}

bool reports_prepare(struct invocation *call, struct error *err)
{
    struct texts places = {0};
    struct error later;
    bool ok = true;
    LIST_EACH(text, &call->arguments.reports) {
        ok = prepare_one(call, *text, &places, ok ? err : &later) && ok;
    }
    return ok;
}

static bool write_json(const struct invocation *call, int fd)
{
    const struct run *run = &call->shown;
    AUTO_WRITER writer = {JSON_STYLE_INDENTED, run->history.count > 0
                                                   ? call->operations->report(call, run)
                                                   : report_scan(call->pool, run)};
    AUTO_BUFFER part = {0};
    bool ok = true;
    for (bool has_more = true; ok && has_more; buffer_truncate(&part, 0)) {
        has_more = json_writer_fill(&writer, &part, FD_CHUNK_SIZE);
        buffer_add_text(&part, has_more ? "" : "\n");
        ok = ci_log_write(fd, part.bytes, part.size, SPELL_AS_JSON);
    }
    return ok;
}

static bool write_report(const struct invocation *call, const char *text, struct error *err)
{
    AUTO_BUFFER report = {0};
    struct report_option report_option = {0};
    if (!read_report_option(call->pool, text, &report_option, err)) {
        return false;
    }
    const struct report_format *format = report_option.format;
    if (format->write) {
        format->write(
            &(struct report_subject){call->pool, &call->shown, call->arguments.order.paths},
            &report);
    }
    fflush(stdout);
    int own = report_place_stream(report_option.path);
    AUTO_CLOSE int file = own >= 0 ? -1 : report_place_open(report_option.path);
    int fd = MAX(own, file);
    enum spelling spelling = text_equal(format->name, "sarif") ? SPELL_AS_JSON : SPELL_AS_MARKUP;
    return (fd >= 0 && (format->write ? ci_log_write(fd, report.bytes, report.size, spelling)
                                      : write_json(call, fd))) ||
           error_errno(err, "cannot write the report %s", report_option.path);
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
