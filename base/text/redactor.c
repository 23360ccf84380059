#include "base/text/redactor.h"

#include "base/text/redactor_graph.h"

#include <stdlib.h>
#include <string.h>

/* A spelling that has matched from `start` so far. Offsets count from the stream's start. */
struct attempt {
    const struct spelling_node *node;
    int64_t start;
};

struct attempts {
    LIST_OF(struct attempt);
};

struct occurrence {
    const char *name;
    int64_t start;
    int64_t end;
};

struct redaction_search {
    struct pool pool;
    int64_t offset;   /* how much was fed */
    int64_t released; /* how much was passed on or replaced; the rest is pending */
    const char *last_name;

    /* All in the order of their starts. */
    struct attempts live;
    struct attempts next;
    struct {
        LIST_OF(struct occurrence);
    } found;

    int64_t *reached_at; /* for each node, the offset at which an attempt last came to it */
};

/* A longer occurrence takes the place of those inside it. */
static void add_occurrence(struct redaction_search *search, const char *name, int64_t start)
{
    while (search->found.count > 0 && LIST_LAST(&search->found)->start >= start) {
        search->found.count--;
    }
    if (search->found.count == 0 || LIST_LAST(&search->found)->end < search->offset) {
        LIST_ADD(&search->pool, &search->found, (struct occurrence){name, start, search->offset});
    }
}

static void advance(struct redaction_search *search, struct attempt attempt, uint8_t byte)
{
    for (const struct spelling_edge *edge = attempt.node->edges; edge; edge = edge->next) {
        const struct spelling_node *node = edge->to;
        if (edge->byte != byte || search->reached_at[node->index] == search->offset) {
            continue;
        }
        search->reached_at[node->index] = search->offset;
        if (node->name) {
            add_occurrence(search, node->name, attempt.start);
        }
        if (node->edges) {
            LIST_ADD(&search->pool, &search->next, (struct attempt){node, attempt.start});
        }
    }
}

static void take_byte(struct redaction_search *search, const struct redactor *redactor,
                      uint8_t byte)
{
    search->offset++;
    search->next.count = 0;
    LIST_EACH(attempt, &search->live) {
        advance(search, *attempt, byte);
    }
    advance(search, (struct attempt){&redactor->root, search->offset - 1}, byte);

    struct attempts spent = search->live;
    search->live = search->next;
    search->next = spent;
}

/* How many bytes can begin no spelling. The last is never among them: its successor is unknown. */
static size_t idle_span(const struct redactor *redactor, const uint8_t *bytes, size_t size)
{
    size_t at = 0;
    while (at + 1 < size && !redactor->can_begin[bytes[at]][bytes[at + 1]]) {
        at++;
    }
    return at;
}

static void pass_on(struct redaction *redaction, int64_t end, struct buffer *out)
{
    struct redaction_search *search = redaction->search;
    if (out && end > search->released) {
        size_t at = redaction->pending.size - (size_t)(search->offset - search->released);
        buffer_add(out, redaction->pending.bytes + at, (size_t)(end - search->released));
    }
    search->released = MAX(search->released, end);
}

static void replace(struct redaction *redaction, struct occurrence found, struct buffer *out)
{
    struct redaction_search *search = redaction->search;
    if (found.start >= search->released || found.name != search->last_name) {
        pass_on(redaction, found.start, out);
        if (out) {
            buffer_format(out, "[redacted:%s]", found.name);
        }
        if (redaction->count++ == 0) {
            redaction->first_name = found.name;
        }
        if (redaction->notify) {
            redaction->notify(redaction->context, found.name);
        }
    }
    search->last_name = found.name;
    search->released = found.end;
}

/* Settles everything that starts before the oldest live attempt. */
static void release(struct redaction *redaction, struct buffer *out)
{
    struct redaction_search *search = redaction->search;
    int64_t settled = search->live.count > 0 ? search->live.items[0].start : search->offset;
    size_t kept = 0;
    LIST_EACH(found, &search->found) {
        if (found->start < settled) {
            replace(redaction, *found, out);
        } else {
            search->found.items[kept++] = *found;
        }
    }
    search->found.count = kept;

    pass_on(redaction, settled, out);
    size_t held = (size_t)(search->offset - search->released);
    buffer_drop_front(&redaction->pending, redaction->pending.size - held);
}

void redaction_feed(struct redaction *redaction, const void *bytes, size_t size, struct buffer *out)
{
    const struct redactor *redactor = redaction->redactor;
    struct redaction_search *search = redaction->search;
    if (!search) {
        search = redaction->search = must_have(calloc(1, sizeof(*search)));
        search->reached_at = pool_array(&search->pool, redactor->node_count, sizeof(int64_t));
    }

    const uint8_t *input = bytes;
    for (size_t at = 0; at < size; at++) {
        if (search->live.count == 0) {
            size_t idle = idle_span(redactor, input + at, size - at);
            search->offset += (int64_t)idle;
            at += idle;
        }
        take_byte(search, redactor, input[at]);
    }
    buffer_add(&redaction->pending, bytes, size);
    release(redaction, out);
}

void redaction_finish(struct redaction *redaction, struct buffer *out)
{
    if (redaction->search) {
        redaction->search->live.count = 0;
        release(redaction, out);
        pool_free(&redaction->search->pool);
        free(redaction->search);
        redaction->search = NULL;
    }
    buffer_free(&redaction->pending);
}

char *redactor_apply(const struct redactor *redactor, struct pool *pool, const char *text)
{
    AUTO_BUFFER out = {0};
    struct redaction redaction = {.redactor = redactor};
    redaction_feed(&redaction, text, strlen(text), &out);
    redaction_finish(&redaction, &out);
    return pool_text(pool, buffer_text(&out));
}
