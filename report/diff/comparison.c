#include "report/diff/comparison.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/verify/bundle.h"
#include "report/diff/shares.h"
#include "verifiers/client/compare_client.h"
#include "verifiers/compare/pairing.h"

#include <inttypes.h>
#include <string.h>

/* Under a limit, the list of members is bounded too, for an archive can have a million. */
#define LARGEST_LIST (8 * MIB)
enum {
    ROW_SIZE = 512,     /* about what a change or a highlight takes, besides its texts */
    ALWAYS_LISTED = 20, /* members of each artifact */
};

struct comparer {
    struct pool *pool;
    struct compare_client *client;
    const struct run *before;
    const struct run *after;
    struct shares shares;
    /* Bytes of each list: one for each kind of highlight, and one of members. */
    int64_t listed[HIGHLIGHT_KIND_COUNT + 1];
    struct highlights highlights[HIGHLIGHT_KIND_COUNT];
    int64_t unlisted; /* members and highlights of the current artifact */
    struct comparison result;
};

static bool has_room(struct comparer *comparer, size_t list, size_t text_size)
{
    comparer->listed[list] += ROW_SIZE + (int64_t)text_size;
    return comparer->shares.limit == NO_LIMIT || comparer->listed[list] <= LARGEST_LIST;
}

/* Returns whether there was room for it. */
static bool highlight(struct comparer *comparer, enum highlight_kind kind, const char *path,
                      const char *text)
{
    struct pool *pool = comparer->pool;
    if (!has_room(comparer, kind, strlen(path) + strlen(text))) {
        comparer->unlisted++;
        return false;
    }
    highlights_add(pool, &comparer->highlights[kind], kind, pool_text(pool, path),
                   pool_text(pool, text));
    return true;
}

static bool highlight_executable(struct comparer *comparer, const struct change *change)
{
    return change_makes_executable(change) &&
           highlight(comparer, HIGHLIGHT_EXECUTABLE, change->path,
                     change->before.path ? "it has become executable" : "a new executable file");
}

static void add_gap(struct comparer *comparer, struct change *change, const char *reason)
{
    LIST_ADD(comparer->pool, &change->notes, reason);
    highlights_add(comparer->pool, &comparer->highlights[HIGHLIGHT_NOT_COMPARED],
                   HIGHLIGHT_NOT_COMPARED, change->path, reason);
}

/* A piece is only lent. The patch is left out, since it is kept by its share. */
static bool copy_change(struct pool *pool, struct change change, struct change *out,
                        struct error *err)
{
    change.patch = NULL;
    AUTO_JSON *json = codec_encode(&change_codec, &change);
    return codec_decode(pool, &change_codec, json, out, err);
}

static bool take_piece(void *context, const struct compare_piece *piece, struct error *err)
{
    struct comparer *comparer = context;
    struct artifact_change *artifact = LIST_LAST(&comparer->result.changes);
    struct change found = piece->change;
    struct change *change = artifact->change;
    if (piece->is_last) { /* what the records say is not the helper's to change */
        found.path = change->path;
        found.before = change->before;
        found.after = change->after;
        found.aspects = change->aspects;
    }
    bool is_highlighted = !piece->is_last && highlight_executable(comparer, &found);
    LIST_EACH(item, &piece->highlights) {
        is_highlighted |= highlight(comparer, item->kind, found.path, item->text);
    }
    if (!piece->is_last) {
        if (!is_highlighted && artifact->members.count >= ALWAYS_LISTED &&
            !has_room(comparer, HIGHLIGHT_KIND_COUNT, 3 * strlen(found.path))) {
            comparer->unlisted++;
            return true;
        }
        change = POOL_NEW(comparer->pool, struct change);
    }
    if (!copy_change(comparer->pool, found, change, err)) {
        return false;
    }
    if (!piece->is_last) {
        LIST_ADD(comparer->pool, &artifact->members, change);
    }
    if (found.patch) {
        shares_add(&comparer->shares, change, found.patch, is_highlighted);
    }
    return true;
}

static int by_path(const void *left, const void *right)
{
    return strcmp((*(struct change *const *)left)->path, (*(struct change *const *)right)->path);
}

static bool compare_bytes(struct comparer *comparer, const struct change *change, struct error *err)
{
    if (!change_needs_reading(change) ||
        (!side_is_file(&change->before) && !side_is_file(&change->after))) {
        return true;
    }
    return (!change->before.path || run_check_bytes_kept(comparer->before, err)) &&
           (!change->after.path || run_check_bytes_kept(comparer->after, err)) &&
           compare_client_compare(comparer->client, change,
                                  &(struct piece_sink){take_piece, comparer}, err);
}

static bool add_artifact(struct comparer *comparer, struct change *change, struct error *err)
{
    struct pool *pool = comparer->pool;
    LIST_ADD(pool, &comparer->result.changes, (struct artifact_change){change});
    comparer->unlisted = 0;
    highlight_executable(comparer, change);
    if (!compare_bytes(comparer, change, err)) {
        if (err->code == ERROR_CANCELLED) {
            return false;
        }
        add_gap(comparer, change, text_escape(pool, err->message));
    }
    if (comparer->unlisted > 0) {
        comparer->result.is_cut = true;
        add_gap(comparer, change,
                pool_format(pool,
                            "%" PRId64 " more changes in it are not listed, at the limit on output",
                            comparer->unlisted));
    }
    LIST_SORT(&LIST_LAST(&comparer->result.changes)->members, by_path);
    return true;
}

static struct named_list names_of(struct pool *pool, const struct run *run)
{
    struct named_list names = {0};
    LIST_EACH(artifact, &run->artifacts) {
        LIST_ADD(pool, &names, (struct named){artifact->path, artifact->size, artifact});
    }
    return names;
}

static struct changes changes_of_records(struct comparer *comparer)
{
    static const struct artifact none;
    struct pool *pool = comparer->pool;
    struct named_list old = names_of(pool, comparer->before);
    struct named_list new = names_of(pool, comparer->after);
    struct matches matches = pair_names(pool, &old, &new);
    struct changes changes = {0};
    LIST_EACH(match, &matches) {
        struct change change = change_between(pool, match->before ? match->before : &none,
                                              match->after ? match->after : &none);
        if (match->before && !text_equal(change.before.path, change.path)) {
            LIST_ADD(pool, &change.aspects, "name");
        }
        if (change.aspects.count > 0) {
            LIST_ADD(pool, &changes, POOL_NEW(pool, struct change));
            **LIST_LAST(&changes) = change;
        }
    }
    comparer->result.unchanged = (int64_t)(matches.count - changes.count);
    LIST_SORT(&changes, by_path);
    return changes;
}

static void note_cut(struct comparer *comparer, struct change *change)
{
    if (change->cut) {
        comparer->result.is_cut = true;
        LIST_ADD(comparer->pool, &change->notes,
                 change->patch ? "its lines are cut short, at the limit on output"
                               : "its lines are left out, at the limit on output");
    }
}

static void conclude(struct comparer *comparer)
{
    struct comparison *result = &comparer->result;
    shares_settle(&comparer->shares);
    int64_t room = comparer->shares.limit - comparer->shares.held;
    LIST_EACH(artifact, &result->changes) {
        note_cut(comparer, artifact->change);
        LIST_EACH(member, &artifact->members) {
            note_cut(comparer, *member);
        }
        /* It repeats `members`, so it gets only what is left, and its cut hides nothing. */
        room -= list_members(comparer->pool, artifact, room);
    }
    highlight_new_findings(comparer->pool, comparer->before, comparer->after, &result->highlights);
    for (size_t kind = 0; kind < HIGHLIGHT_KIND_COUNT; kind++) {
        LIST_EACH(item, &comparer->highlights[kind]) {
            LIST_ADD(comparer->pool, &result->highlights, *item);
        }
    }
}

bool gate_diff(const struct gate *gate, const struct run *before, const struct run *after,
               int64_t limit, struct comparison *out, struct error *err)
{
    struct pool *pool = gate->pool;
    struct policy policy;
    if (!bundle_read_stored(pool, &(struct blobs){gate->store}, after, &policy, err)) {
        return false;
    }
    AUTO_COMPARE_CLIENT client = {pool,
                                  gate->store,
                                  {NULL, policy.checks.archives, MIN(limit, LARGEST_PATCH)},
                                  clock_monotonic_ms() + policy.checks.deadline_ms};
    struct comparer comparer = {
        pool,  &client,       before,
        after, {pool, limit}, .result = {before->request.attempt_id, after->request.attempt_id}};
    struct changes changes = changes_of_records(&comparer);
    LIST_EACH(change, &changes) {
        if (!add_artifact(&comparer, *change, err)) {
            return false;
        }
    }
    conclude(&comparer);
    *out = comparer.result;
    return true;
}
