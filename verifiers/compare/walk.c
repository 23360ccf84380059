#include "verifiers/compare/walk.h"

#include "base/data/map.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/compare/contents.h"
#include "verifiers/compare/notable.h"

#include <string.h>

struct walk {
    const struct compare_job *job;
    struct budget before_budget;
    struct budget after_budget;
};

/* One of the two files that are being compared. */
struct side {
    struct artifact record; /* without a path if this side has no such file */
    const char *name;       /* in its archive */
    const struct member *member;
    struct source bytes;
    int64_t depth;
    const char *fault;
};

/* Two archives whose members are being compared. */
struct holder {
    struct pool *pool;
    struct compare_piece *piece;
    int64_t before_depth;
    int64_t after_depth;
    struct map moved_folders;
    bool has_changes;
};

static bool compare_bytes(struct walk *walk, struct pool *pool, const struct side *old,
                          const struct side *new, struct compare_piece *piece, struct error *err);

/* Names are masked only here, since most members never get this far. */
static bool send_piece(struct walk *walk, struct pool *pool, struct compare_piece *piece,
                       struct error *err)
{
    struct spool *spool = walk->job->differ.spool;
    struct change *change = &piece->change;
    bool ok = mask_text(spool, pool, &change->before.path, err) &&
              mask_text(spool, pool, &change->after.path, err) &&
              mask_text(spool, pool, &change->before.target, err) &&
              mask_text(spool, pool, &change->after.target, err);
    change->path = change->after.path ? change->after.path : change->before.path;
    LIST_EACH(note, &change->notes) {
        ok = ok && mask_text(spool, pool, note, err);
    }
    LIST_EACH(highlight, &piece->highlights) {
        ok = ok && mask_text(spool, pool, &highlight->text, err);
        highlight->path = NULL; /* it is the change's */
    }
    return ok && walk->job->sink.take(walk->job->sink.context, piece, err);
}

static const char *path_within(struct pool *pool, const struct artifact *archive, const char *name)
{
    return pool_format(pool, "%s!/%s", archive->path, name);
}

static struct side side_of(struct pool *pool, const struct artifact *archive,
                           const struct entry *entry, int64_t depth)
{
    if (!entry) {
        return (struct side){0};
    }
    const struct member *member = entry->member;
    struct side side = {
        {path_within(pool, archive, member->name)}, member->name, member, .depth = depth};
    side.fault = entry_unpack(pool, entry, &side.bytes);
    if (member->kind == MEMBER_FOLDER) {
        side.record.kind = ARTIFACT_FOLDER;
    } else if (member->kind == MEMBER_SYMLINK || (member->target && side.bytes.size == 0)) {
        side.record.kind = ARTIFACT_LINK;
        side.record.target = member->target;
        side.bytes = (struct source){0};
    } else {
        side.record.size = side.fault ? member->size : side.bytes.size;
        side.record.sha256 = side.fault ? (struct digest){0} : source_digest(side.bytes);
        side.record.executable = member->is_executable;
    }
    return side;
}

static bool is_setuid(const struct member *member)
{
    return member && member->is_setuid;
}

/* What an artifact's record has no room for. */
static void compare_headers(struct pool *pool, const struct member *old, const struct member *new,
                            struct compare_piece *piece)
{
    struct change *change = &piece->change;
    if (old && new && old->kind != new->kind) {
        texts_add_once(pool, &change->aspects, "kind");
    }
    if (old && new && old->is_setuid != new->is_setuid) {
        texts_add_once(pool, &change->aspects, "mode");
        LIST_ADD(pool, &change->notes,
                 new->is_setuid ? "it has become setuid" : "it is no longer setuid");
    }
    if (old && new && !text_equal(path_base(old->name), path_base(new->name))) {
        LIST_ADD(pool, &change->aspects, "name");
    }
    if (is_setuid(new) && !is_setuid(old)) {
        highlights_add(pool, &piece->highlights, HIGHLIGHT_EXECUTABLE, NULL, "newly setuid");
    }
    if (new && change->aspects.count > 0 &&
        (new->kind == MEMBER_SPECIAL || new->kind == MEMBER_HARDLINK)) {
        LIST_ADD(pool, &change->notes,
                 new->kind == MEMBER_SPECIAL ? "it is a device or a pipe" : "it is a hard link");
    }
}

/* Cuts both names after the last folder in which they differ. False if there is none. */
static bool cut_to_moved_folder(char *old, char *new)
{
    for (char *left = NULL, *right = NULL;
         (left = strrchr(old, '/')) && (right = strrchr(new, '/'));) {
        *left = *right = '\0';
        if (!text_equal(path_base(old), path_base(new))) {
            return true;
        }
    }
    return false;
}

/* A folder with a new version in its name is one change, and not one for each file in it. */
static bool note_moved_folder(struct walk *walk, struct pool *pool, struct holder *holder,
                              const struct side *old, const struct side *new, struct error *err)
{
    char *from = pool_text(pool, name_plain(old->name));
    char *to = pool_text(pool, name_plain(new->name));
    if (!cut_to_moved_folder(from, to) || text_equal(map_get(&holder->moved_folders, to), from)) {
        return true;
    }
    map_put(holder->pool, &holder->moved_folders, pool_text(holder->pool, to),
            pool_text(holder->pool, from));
    const struct change *archive = &holder->piece->change;
    struct compare_piece piece = {{
        .before = {path_within(pool, &archive->before, from), ARTIFACT_FOLDER},
        .after = {path_within(pool, &archive->after, to), ARTIFACT_FOLDER},
    }};
    LIST_ADD(pool, &piece.change.aspects, "name");
    holder->has_changes = true;
    return send_piece(walk, pool, &piece, err);
}

static bool compare_member(struct walk *walk, struct holder *holder, const struct match *match,
                           struct error *err)
{
    AUTO_POOL pool = {0};
    struct change *archive = &holder->piece->change;
    struct side old = side_of(&pool, &archive->before, match->before, holder->before_depth);
    struct side new = side_of(&pool, &archive->after, match->after, holder->after_depth);
    struct compare_piece piece = {change_between(&pool, &old.record, &new.record)};
    if (old.member && new.member && (old.fault || new.fault)) {
        piece.change.aspects = (struct texts){0};
        LIST_ADD(&pool, &piece.change.aspects, "unknown");
        old.bytes = (struct source){0}; /* so the new one is shown whole, if it can be */
    }
    compare_headers(&pool, old.member, new.member, &piece);
    if (old.member && new.member && !note_moved_folder(walk, &pool, holder, &old, &new, err)) {
        return false;
    }
    if (piece.change.aspects.count == 0) {
        archive->members_unchanged++;
        return true;
    }
    piece_add_gap(&pool, &piece, old.fault);
    piece_add_gap(&pool, &piece, new.fault);
    bool has_lines = change_needs_reading(&piece.change) || (old.fault && !new.fault);
    bool ok = !has_lines || compare_bytes(walk, &pool, &old, &new, &piece, err);
    holder->has_changes = true;
    archive->members_unchanged += piece.change.members_unchanged;
    return ok && send_piece(walk, &pool, &piece, err);
}

/* A folder that was empty and has been filled is not gone, nor is one that was emptied new. */
static bool is_implied(const struct match *match, const struct contents *old,
                       const struct contents *new)
{
    const struct entry *before = match->before;
    const struct entry *after = match->after;
    return after ? !before && contents_implies(old, after->member)
                 : contents_implies(new, before->member);
}

static bool compare_members(struct walk *walk, struct holder *holder, const struct contents *old,
                            const struct contents *new, struct error *err)
{
    struct spool *spool = walk->job->differ.spool;
    int64_t in_use = spool->end;
    struct matches matches = pair_names(holder->pool, &old->entries, &new->entries);
    LIST_EACH(match, &matches) {
        spool->end = in_use;
        if (!is_implied(match, old, new) && !compare_member(walk, holder, match, err)) {
            return false;
        }
    }
    return true;
}

static struct contents open_side(struct walk *walk, struct pool *pool, const struct side *side,
                                 struct budget *budget)
{
    struct sink sink = {walk->job->differ.spool, budget};
    return contents_open(pool, sink, side->bytes, side->name, side->depth);
}

static struct source plain_bytes(const struct contents *contents)
{
    return contents->is_archive ? (struct source){0} : contents->bytes;
}

static bool compare_bytes(struct walk *walk, struct pool *pool, const struct side *old,
                          const struct side *new, struct compare_piece *piece, struct error *err)
{
    struct contents before = open_side(walk, pool, old, &walk->before_budget);
    struct contents after = open_side(walk, pool, new, &walk->after_budget);
    struct holder holder = {pool, piece, before.depth, after.depth};
    struct change *change = &piece->change;
    change->archive = before.is_archive || after.is_archive;
    notable_add_script(pool, change, &piece->highlights);
    piece_add_gap(pool, piece, before.fault);
    piece_add_gap(pool, piece, after.fault);
    if (after.fault && after.is_archive && after.entries.count == 0) {
        return true; /* or every old member would look removed */
    }
    if (!compare_members(walk, &holder, &before, &after, err)) {
        return false;
    }
    if (!before.is_archive || !after.is_archive) {
        return compare_lines(&walk->job->differ, pool, plain_bytes(&before), plain_bytes(&after),
                             piece, err);
    }
    if (!holder.has_changes && !before.fault && !after.fault) {
        LIST_ADD(pool, &change->notes,
                 "its members are the same but for times, owners, permissions, order or packing");
    }
    return true;
}

bool compare_artifacts(const struct compare_job *job, const struct change *change,
                       struct source before, struct source after, struct error *err)
{
    AUTO_POOL pool = {0};
    struct walk walk = {job, {job->limits, before.size}, {job->limits, after.size}};
    struct side old = {change->before, change->before.path, .bytes = before};
    struct side new = {change->after, change->after.path, .bytes = after};
    struct compare_piece piece = {*change, .is_last = true};
    job->differ.spool->end = 0;
    return compare_bytes(&walk, &pool, &old, &new, &piece, err) &&
           send_piece(&walk, &pool, &piece, err);
}
