/*
 * Where unpacked bytes wait to be scanned: one nameless file, filled from the front. Members are
 * ranges of it, and are never written under their own names.
 */
#pragma once

#include "verifiers/archive/budget.h"
#include "verifiers/content/source.h"

struct spool {
    int fd;
    int64_t end;
};

/* Receives one member's bytes, charges them to the budget and appends them to the spool. */
struct sink {
    struct spool *spool;
    struct budget *budget;
    bool only_measures; /* keep the bytes only if they may hold a small archive */
    /* If set, up to `room` bytes go here instead, and are not charged. */
    struct buffer *memory;
    int64_t room;

    int64_t start;
    int64_t size;
    bool is_dropping;
    bool wants_crc;
    uint32_t crc;
};

/* False once the budget is spent, or the disk is. */
bool sink_write(struct sink *sink, const void *bytes, size_t size);
bool sink_copy(struct sink *sink, struct source bytes);
/* Undoes the writes, which must be the spool's last, and their charge. */
void sink_take_back(const struct sink *sink);
/* What was kept. */
struct source sink_result(const struct sink *sink);
