#include "verifiers/reader/descent.h"

#include "base/text/text.h"
#include "verifiers/archive/open.h"
#include "verifiers/reader/mask.h"
#include "verifiers/reader/member_path.h"

#include <inttypes.h>
#include <string.h>

/* A file on the way down. The walk has to have seen it alike, or its parts would differ. */
struct level {
    struct source bytes;
    const char *name; /* empty if it has none of its own */
    bool is_mixture;
    int64_t depth;
};

struct entry {
    struct listing *listing;
    const struct member *member;
    int64_t depth;
};

/* A file, seen through its compression layers. */
struct opened {
    struct level content;
    bool wants_parts;
    bool is_archive;
    const char *fault; /* why some of it cannot be read, or NULL */
    struct {
        LIST_OF(struct entry);
    } entries;          /* of every layer, since bytes can follow a compressed stream */
    struct texts names; /* one for each entry, spelled as in a finding */
};

/* What keeps the member `name`, or with NULL the container itself, from being read in full. */
static const char *fault_of(const struct listing *listing, const char *name)
{
    LIST_EACH(finding, &listing->findings.kept) {
        bool hinders = finding_has_trait(finding, TRAIT_LEAVES_UNREAD);
        if (hinders && text_equal(finding->path.count ? finding->path.items[0] : NULL, name)) {
            return pool_format(listing->pool, "%s (%s)", finding->message, finding->rule);
        }
    }
    return NULL;
}

static const char *excess_of(const struct descent *descent)
{
    return pool_format(descent->pool, "it is over the policy's archive limits: %s",
                       budget_describe_excess(&descent->budget, descent->pool));
}

static void note(struct descent *descent, const char *name, const char *text)
{
    LIST_ADD(descent->pool, &descent->preview.notes,
             pool_format(descent->pool, "%s: %s", name, text));
}

static struct listing *new_listing(struct descent *descent, struct level file)
{
    struct listing *listing = POOL_NEW(descent->pool, struct listing);
    listing->source = file.bytes;
    listing->is_mixture = file.is_mixture;
    listing->pool = listing->findings.pool = descent->pool;
    listing->blank_sink = (struct sink){descent->spool, &descent->budget};
    listing->end = -1;
    return listing;
}

static void open_layers(struct descent *descent, struct level file, struct opened *out)
{
    struct pool *pool = descent->pool;
    struct listing *listing = new_listing(descent, file);
    enum container container = container_open(listing, file.name);
    bool is_too_deep =
        listing->members.count > 0 && !budget_allow_depth(&descent->budget, file.depth + 1);
    if (container == CONTAINER_NONE && out->wants_parts) {
        parts_list(listing, file.name, descent->unpack);
    }
    const char *fault = fault_of(listing, NULL);
    out->content = file;
    out->fault = fault ? fault : out->fault;
    if (is_too_deep || (listing->members.count == 0 && fault)) {
        out->is_archive = false;
        return;
    }
    out->is_archive = container != CONTAINER_NONE;
    LIST_EACH(member, &listing->members) {
        if (member->kind != MEMBER_LAYER) {
            bool is_part = member->kind >= MEMBER_ATTACHMENT && container == CONTAINER_NONE;
            LIST_ADD(pool, &out->entries, (struct entry){listing, member, file.depth + !is_part});
            LIST_ADD(pool, &out->names, text_to_utf8(pool, member->name));
            continue;
        }
        struct level layer = {member->data, container_layer_name(pool, container, file.name),
                              .depth = file.depth + 1};
        if (descent->budget.is_spent) {
            out->content = layer;
            out->is_archive = false;
        } else {
            open_layers(descent, layer, out);
        }
    }
}

static bool has_content(const struct member *member)
{
    return member->packing != PACKING_NONE && member->kind != MEMBER_SYMLINK &&
           (member->kind != MEMBER_HARDLINK || member->data.size > 0);
}

static void describe(const struct entry *entry, struct buffer *line)
{
    static const char *const kinds[] = {
        [MEMBER_FILE] = "file",         [MEMBER_FOLDER] = "folder",   [MEMBER_SYMLINK] = "link",
        [MEMBER_HARDLINK] = "hardlink", [MEMBER_SPECIAL] = "special",
    };
    const struct member *member = entry->member;
    bool is_named = member_is_named(member);
    buffer_format(line, "%-8s %12" PRId64 "  ",
                  member->is_setuid ? "setuid"
                  : is_named        ? kinds[member->kind]
                                    : "bytes",
                  is_named ? member->size : member->data.size);
    text_escape_into(line, member->name, strlen(member->name), ESCAPE_ONE_LINE);
    if (member->target) {
        buffer_add_text(line, " -> ");
        text_escape_into(line, member->target, strlen(member->target), ESCAPE_ONE_LINE);
    }
    buffer_add_char(line, '\n');
}

/* Text of our own goes to the spool too, so that it is masked like any other. */
static bool spool_text(struct descent *descent, const struct buffer *text, struct source *out,
                       struct error *err)
{
    *out = (struct source){descent->spool->fd, descent->spool->end, (int64_t)text->size};
    descent->spool->end += out->size;
    return scratch_write(*out, 0, text->bytes, text->size, err);
}

static bool list_members(struct descent *descent, const struct opened *opened, struct source *out,
                         struct error *err)
{
    AUTO_BUFFER list = {0};
    LIST_EACH(entry, &opened->entries) {
        describe(entry, &list);
    }
    descent->preview.kind = PREVIEW_ARCHIVE;
    return spool_text(descent, &list, out, err);
}

static bool show_whole(struct descent *descent, const struct opened *opened, const char *name,
                       struct source *out, struct error *err)
{
    *out = descent->content = opened->content.bytes;
    descent->name = opened->content.name;
    descent->is_mixture = opened->content.is_mixture;
    if (opened->is_archive && !list_members(descent, opened, out, err)) {
        return false;
    }
    if (descent->budget.is_spent || opened->fault) {
        note(descent, name, descent->budget.is_spent ? excess_of(descent) : opened->fault);
    }
    if (!opened->is_archive && opened->names.count > 0) {
        note(descent, name,
             pool_format(descent->pool, "it also holds \"%s\"", opened->names.items[0]));
    }
    return true;
}

static bool show_link(struct descent *descent, const char *target, struct source *out,
                      struct error *err)
{
    AUTO_BUFFER line = {0};
    text_escape_into(&line, target, strlen(target), ESCAPE_ONE_LINE);
    buffer_add_char(&line, '\n');
    descent->preview.kind = PREVIEW_LINK;
    return spool_text(descent, &line, out, err);
}

static bool follow(struct descent *descent, struct level file, const char *name, const char *path,
                   struct source *out, struct error *err);

static bool enter(struct descent *descent, const struct entry *entry, const char *path,
                  struct source *out, struct error *err)
{
    const struct member *member = entry->member;
    if (member->target && !has_content(member) && !path) {
        return show_link(descent, member->target, out, err);
    }
    struct source content =
        has_content(member) ? container_unpack(entry->listing, member) : (struct source){0};
    const char *fault =
        descent->budget.is_spent ? excess_of(descent) : fault_of(entry->listing, member->name);
    if (!has_content(member) || (fault && content.size == 0)) {
        return error_set(err, ERROR_INPUT, "%s cannot be read: %s", member->name,
                         fault ? fault : "it is not a file");
    }
    if (fault && !descent->budget.is_spent) {
        note(descent, member->name, fault);
    }
    bool has_name = member_is_named(member) || member->kind == MEMBER_ATTACHMENT;
    struct level file = {content, has_name ? member->name : "", member->is_mixture, entry->depth};
    return follow(descent, file, member->name, path, out, err);
}

/* `name` is what messages call the file. */
static bool follow(struct descent *descent, struct level file, const char *name, const char *path,
                   struct source *out, struct error *err)
{
    struct opened opened = {.wants_parts = path != NULL};
    struct path_step step;
    open_layers(descent, file, &opened);
    if (!path) {
        return show_whole(descent, &opened, name, out, err);
    }
    if (descent->budget.is_spent || opened.entries.count == 0) {
        const char *fault = descent->budget.is_spent ? excess_of(descent) : opened.fault;
        return error_set(err, ERROR_INPUT, "%s cannot be opened: %s", name,
                         fault ? fault : "it has no members");
    }
    if (!member_path_step(&opened.names, path, name, &step, err)) {
        return opened.fault && error_wrap(err, "%s", opened.fault);
    }
    if (step.namesakes > 0) {
        note(descent, opened.names.items[step.index],
             "several members have this name, and this is the last of them");
    }
    return enter(descent, &opened.entries.items[step.index], step.rest, out, err);
}

bool descend(struct descent *descent, struct source file, const char *name, const char *path,
             struct source *out, struct error *err)
{
    return follow(descent, (struct level){file, name}, name, path, out, err);
}
