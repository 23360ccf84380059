/*
 * CI systems take orders from a job's log: ::error::, ##[error], ##vso[, ##teamcity[ and GitLab's
 * section_start:. On a stream that is guarded, the last character of each such mark is spelled out.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* How to spell it, so that a document means what it did. */
enum spelling {
    SPELL_AS_TEXT,   /* \x5b */
    SPELL_AS_JSON,   /* \u005b */
    SPELL_AS_MARKUP, /* &#91; */
};

/* For standard output or error. Until then, a write changes nothing. */
void ci_log_guard(int fd, bool is_guarded);
/* As fd_write_all. A mark is also found across writes. */
bool ci_log_write(int fd, const void *bytes, size_t size, enum spelling spelling);
