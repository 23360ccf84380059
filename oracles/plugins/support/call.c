#include "support/call.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <unistd.h>

void call_check_count(const holdgate_call *call, const holdgate_file *file, const char *things,
                      uint64_t count, struct count_range range)
{
    bool is_low = count < range.min;
    const char *bound = range.min == range.max ? "exactly" : is_low ? "at least" : "at most";
    if (is_low || count > range.max) {
        holdgate_report(call, HOLDGATE_FAIL, things, file, 0,
                        "the number of %s is %" PRIu64 ", and must be %s %" PRIu64, things, count,
                        bound, is_low ? range.min : range.max);
    }
}

void call_note(const holdgate_call *call, const holdgate_file *file, const char *key,
               const char *format, ...)
{
    char value[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(value, sizeof(value), format, args);
    va_end(args);
    OWNED char *full_key = format_text("%s: %s", file->name, key);
    call->add_evidence(call, call->subjects->count > 1 ? full_key : key, value);
}

int call_open(const holdgate_call *call, const holdgate_file *file)
{
    int fd = call->open_file(call, file);
    if (fd < 0) {
        holdgate_unknown(call, file, 0, "it cannot be opened: %s", strerror(errno));
    }
    return fd;
}

void close_descriptor(const int *fd)
{
    if (*fd >= 0) {
        close(*fd);
    }
}
