#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_cause(struct error *err, const char *cause)
{
    size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof(err->message) - used, ": %s", cause);
}

void error_record(struct error *err, enum error_code code, const char *format, ...)
{
    struct error fresh = {.code = code};
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.message, sizeof(fresh.message), format, args);
    va_end(args);
    *err = fresh;
}

void error_record_errno(struct error *err, const char *format, ...)
{
    struct error fresh = {.code = errno == ECANCELED ? ERROR_CANCELLED : ERROR_SYSTEM,
                          .errnum = errno};
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.message, sizeof(fresh.message), format, args);
    va_end(args);
    append_cause(&fresh, strerror(fresh.errnum));
    *err = fresh;
}

void error_record_context(struct error *err, const char *format, ...)
{
    struct error inner = *err;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof(err->message), format, args);
    va_end(args);
    append_cause(err, inner.message);
}

void error_record_remedy(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->remedy, sizeof(err->remedy), format, args);
    va_end(args);
}

const char *const error_code_names[] = {
    [ERROR_SYSTEM] = "system",
    [ERROR_USAGE] = "usage",
    [ERROR_INPUT] = "input",
    [ERROR_POLICY] = "policy",
    [ERROR_NOT_FOUND] = "not_found",
    [ERROR_REFUSED] = "refused",
    [ERROR_CANCELLED] = "cancelled",
    [ERROR_CONFLICT] = "conflict",
    [ERROR_UNAUTHORIZED] = "unauthorized",
    [ERROR_FORBIDDEN] = "forbidden",
    [ERROR_TOO_LARGE] = "too_large",
    [ERROR_BUSY] = "busy",
    NULL,
};

bool error_is_outage(const struct error *err)
{
    return err->code == ERROR_SYSTEM &&
           (err->errnum == ENOSPC || err->errnum == EDQUOT || err->errnum == ENOTCONN ||
            err->errnum == ECONNRESET || err->errnum == EAGAIN);
}
