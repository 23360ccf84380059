/*
 * The one error convention: a function that can fail returns false and fills in a struct error.
 * An error says that our own operation did not work. It is never a verdict on an artifact.
 */
#pragma once

#include "base/macros.h"

enum error_code {
    ERROR_SYSTEM,    /* Holdgate itself could not work */
    ERROR_USAGE,     /* a wrong call */
    ERROR_INPUT,     /* a path that the caller named cannot be used */
    ERROR_POLICY,    /* an invalid policy */
    ERROR_NOT_FOUND, /* no such run or record */
    ERROR_REFUSED,   /* the run's state does not allow it */
    ERROR_CANCELLED,
    ERROR_CONFLICT,     /* a wrong call, because the run has moved on */
    ERROR_UNAUTHORIZED, /* the service does not know the caller */
    ERROR_FORBIDDEN,    /* this caller may not do it */
    ERROR_TOO_LARGE,
    ERROR_BUSY, /* nothing was done, and it is worth asking again later */
};

/* Ends with NULL. */
extern const char *const error_code_names[];

struct error {
    enum error_code code;
    int errnum;         /* errno, where a system call was the cause */
    char message[1024]; /* one sentence without a full stop; may hold a user's raw bytes */
    char remedy[512];   /* what to do about it, or empty */
};

void error_record(struct error *err, enum error_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);
void error_record_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_record_context(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_record_remedy(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Macros hand back this false, so that compilers and analysers can see it. */
static inline bool error_failed(void)
{
    return false;
}

/* Each of these is false, for `return error_set(...)`. */
#define error_set(...) (error_record(__VA_ARGS__), error_failed())
/* ERROR_SYSTEM, with ": " and the text of errno appended. */
#define error_errno(...) (error_record_errno(__VA_ARGS__), error_failed())
/* Puts context and ": " in front of an error that is on its way up. */
#define error_wrap(...) (error_record_context(__VA_ARGS__), error_failed())
#define error_advise(...) (error_record_remedy(__VA_ARGS__), error_failed())

/* Whether the cause is likely to pass: a full disk, or a database or bucket out of reach. */
bool error_is_outage(const struct error *err);

/* Reclassifies an error, for a caller that knows whose fault it is. */
static inline bool error_blame(struct error *err, enum error_code code)
{
    err->code = code;
    return false;
}
