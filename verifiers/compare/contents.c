#include "verifiers/compare/contents.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/archive/open.h"

/* What keeps the member `name`, or with NULL the container itself, from being read in full. */
static const char *fault_in(struct pool *pool, const struct listing *listing, const char *name)
{
    LIST_EACH(finding, &listing->findings.kept) {
        if (text_equal(finding->path.count ? finding->path.items[0] : NULL, name) &&
            finding_has_trait(finding, TRAIT_LEAVES_UNREAD)) {
            return pool_format(pool, "%s (%s)", finding->message, finding->rule);
        }
    }
    return NULL;
}

static const char *excess_of(struct pool *pool, const struct budget *budget)
{
    return pool_format(pool, "it is over the policy's archive limits: %s",
                       budget_describe_excess(budget, pool));
}

static void add_folders(struct pool *pool, const struct members *members, struct map *folders)
{
    map_put(pool, folders, ".", members);
    LIST_EACH(member, members) {
        AUTO_POOL scratch = {0};
        const char *name = member_is_named(member) ? member->name : "";
        const char *parent = path_parent(&scratch, path_normalize(&scratch, name));
        if (!map_get(folders, parent)) {
            map_put(pool, folders, pool_text(pool, parent), members);
        }
    }
}

bool contents_implies(const struct contents *contents, const struct member *member)
{
    AUTO_POOL pool = {0};
    return member->kind == MEMBER_FOLDER &&
           map_get(&contents->folders, path_normalize(&pool, member->name));
}

static void add_entries(struct pool *pool, struct listing *listing, struct contents *out)
{
    add_folders(pool, &listing->members, &out->folders);
    LIST_EACH(member, &listing->members) {
        if (member->kind != MEMBER_LAYER && !contents_implies(out, member)) {
            struct entry *entry = POOL_NEW(pool, struct entry);
            *entry = (struct entry){listing, member, fault_in(pool, listing, member->name)};
            LIST_ADD(pool, &out->entries, (struct named){member->name, member->size, entry});
        }
    }
}

static void open_layers(struct pool *pool, struct sink sink, const char *name, struct contents *out)
{
    struct listing *listing = POOL_NEW(pool, struct listing);
    *listing = (struct listing){out->bytes, .pool = pool, .blank_sink = sink, .findings = {pool},
                                .end = -1};
    if (container_open(listing, name) == CONTAINER_NONE) {
        return;
    }
    /* A copy, so that one deep member does not end the comparison of those after it. */
    struct budget trial = *sink.budget;
    out->is_archive = true;
    if (!budget_allow_depth(&trial, ++out->depth)) {
        out->fault = excess_of(pool, &trial);
        return;
    }
    out->fault = out->fault ? out->fault : fault_in(pool, listing, NULL);
    add_entries(pool, listing, out);
    LIST_EACH(member, &listing->members) {
        if (member->kind == MEMBER_LAYER) {
            out->bytes = member->data;
            out->is_archive = false;
            open_layers(pool, sink, "", out);
        }
    }
}

struct contents contents_open(struct pool *pool, struct sink sink, struct source file,
                              const char *name, int64_t depth)
{
    struct contents contents = {file, .depth = depth};
    if (file.size > 0) {
        open_layers(pool, sink, name, &contents);
    }
    return contents;
}

static const char *decompress(struct pool *pool, const struct entry *entry, struct source *out)
{
    struct listing listing = *entry->listing;
    struct budget *budget = listing.blank_sink.budget;
    struct budget trial = *budget; /* a member that cannot fit spends nothing */
    if (!budget_foresee(&trial, entry->member->size)) {
        return excess_of(pool, &trial);
    }
    /* A collector keeps only so many findings, and no fault may go unnoticed. */
    listing.findings = (struct collector){.pool = pool};
    *out = container_unpack(&listing, entry->member);
    return budget->is_spent ? excess_of(pool, budget)
                            : fault_in(pool, &listing, entry->member->name);
}

const char *entry_unpack(struct pool *pool, const struct entry *entry, struct source *out)
{
    const struct member *member = entry->member;
    const char *fault = NULL;
    *out = (struct source){0};
    if (member->packing == PACKING_ZIP || member->packing == PACKING_SPARSE_TAR) {
        fault = decompress(pool, entry, out);
    } else if (member->packing != PACKING_NONE) {
        *out = member->data;
    }
    bool is_short = member->kind == MEMBER_FILE && out->size < member->size;
    return entry->fault ? entry->fault : fault ? fault : is_short ? "it cannot be unpacked" : NULL;
}
