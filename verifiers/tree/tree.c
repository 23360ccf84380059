#include "verifiers/tree/tree.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/tree/installed.h"
#include "verifiers/tree/names.h"
#include "verifiers/tree/virtual_tree.h"

#include <string.h>

/* Room for folders that no member names. Only names built to exhaust memory need more. */
enum {
    SPARE_NODES = 1000000
};

/* The members laid out under one spelling. */
struct survey {
    struct virtual_tree tree;
    struct members *members;
    struct collector *findings;
    struct node **nodes; /* by member */
    struct link **links;
    bool *is_reported; /* by member, across spellings: one link finding each is enough */
    bool has_links;
};

static void report(struct survey *survey, size_t index, enum rule_id rule, const char *detail,
                   const char *name)
{
    if (!survey->is_reported[index]) {
        survey->is_reported[index] = true;
        collector_format(survey->findings, rule, survey->members->items[index].name, "%s \"%s\"",
                         detail, name);
    }
}

static bool lay_out(struct survey *survey)
{
    size_t count = survey->members->count;
    survey->nodes = pool_array(&survey->tree.pool, count, sizeof(*survey->nodes));
    survey->links = pool_array(&survey->tree.pool, count, sizeof(*survey->links));
    for (size_t i = 0; i < count && survey->tree.nodes.count < 2 * count + SPARE_NODES; i++) {
        struct member *member = &survey->members->items[i];
        if (!member_is_named(member)) {
            continue;
        }
        struct node *node = survey->nodes[i] = virtual_tree_add(&survey->tree, member->name);
        node->member = node->member ? node->member : member;
        if (member->kind == MEMBER_SYMLINK) {
            survey->links[i] = virtual_tree_add_link(&survey->tree, node, member, member->target);
            survey->has_links = true;
        }
    }
    return survey->tree.nodes.count < 2 * count + SPARE_NODES;
}

static bool is_folded(const struct survey *survey)
{
    return survey->tree.spelling == SPELLING_FOLDED;
}

/* A link such as lib -> Lib only gives a name its other spelling. Folded, it is its own target. */
static bool is_respelling(struct survey *survey, const struct node *node)
{
    const struct link *link = node->link;
    if (!is_folded(survey) || node->is_contested || link->target[0] == '/') {
        return false;
    }
    AUTO_POOL pool = {0};
    const char *end = path_join(&pool, path_parent(&pool, link->member->name), link->target);
    return virtual_tree_add(&survey->tree, path_normalize(&pool, end)) == node;
}

static const struct link *link_above(struct survey *survey, const struct node *node)
{
    for (node = survey->has_links ? node->parent : NULL; node; node = node->parent) {
        if (node->link && !is_respelling(survey, node)) {
            return node->link;
        }
    }
    return NULL;
}

/* A hard link's target is a member's name. One to a symlink is that symlink in a new place. */
static void place_hard_link(struct survey *survey, size_t index)
{
    const struct member *member = &survey->members->items[index];
    if (name_climbs(member->target) ||
        (name_is_absolute(member->target) && !survey->tree.is_own_root)) {
        report(survey, index, RULE_LINK_ESCAPE, "this hard link leads outside the root, to",
               member->target);
        return;
    }
    const struct node *target = virtual_tree_add(&survey->tree, member->target);
    const struct link *above = link_above(survey, target);
    if (above) {
        report(survey, index, RULE_LINK_THROUGH, "this hard link's target lies behind the link",
               above->member->name);
    } else if (target->link && target != survey->nodes[index] && !is_respelling(survey, target)) {
        survey->links[index] = virtual_tree_add_link(&survey->tree, survey->nodes[index], member,
                                                     target->link->target);
    }
}

/* Windows folds "a/.." away before it looks at what "a" is. */
static bool escapes_as_text(const struct link *link)
{
    AUTO_POOL pool = {0};
    char *end = pool_format(&pool, "./%s/../%s", link->member->name, link->target);
    for (char *at = end; (at = strchr(at, '\\'));) {
        *at = '/';
    }
    return path_is_within(path_normalize(&pool, end), "..");
}

static void check_link(struct survey *survey, size_t index)
{
    struct link *link = survey->links[index];
    enum arrival arrival = virtual_tree_resolve(&survey->tree, link).arrival;
    if (arrival == ARRIVAL_OUTSIDE ||
        (is_folded(survey) && !survey->tree.is_own_root && escapes_as_text(link))) {
        report(survey, index, RULE_LINK_ESCAPE,
               is_folded(survey) ? "on Windows or macOS this link leads outside the root, by"
                                 : "this link leads outside the root, by",
               link->target);
    } else if (arrival == ARRIVAL_NEVER && !is_folded(survey)) {
        report(survey, index, RULE_LINK_LOOP, "this link goes round in a loop, by", link->target);
    }
}

static bool replaces_link(struct survey *survey, size_t index)
{
    const struct member *member = &survey->members->items[index];
    const struct node *node = survey->nodes[index];
    const struct link *own = survey->links[index];
    if (!node->link || (own && text_equal(own->target, node->link->target)) ||
        (member->kind == MEMBER_HARDLINK && names_agree(member->name, member->target))) {
        return false;
    }
    /* Root images are unpacked on Linux, and are full of manual pages that differ only by case. */
    return !is_folded(survey) || (member->kind == MEMBER_FILE && member > node->link->member &&
                                  !survey->tree.is_own_root && !is_respelling(survey, node));
}

static void check_links(struct survey *survey)
{
    size_t count = survey->members->count;
    for (size_t i = 0; i < count; i++) {
        if (survey->members->items[i].kind == MEMBER_HARDLINK) {
            place_hard_link(survey, i);
        }
    }
    for (size_t i = 0; survey->has_links && i < count; i++) {
        const struct link *above = survey->nodes[i] ? link_above(survey, survey->nodes[i]) : NULL;
        if (survey->links[i]) {
            check_link(survey, i);
        }
        if (above) {
            report(survey, i, RULE_LINK_THROUGH, "unpacking this writes through the link",
                   above->member->name);
        } else if (survey->nodes[i] && replaces_link(survey, i)) {
            report(survey, i, RULE_LINK_REPLACED, "this has the same name as the link",
                   survey->nodes[i]->link->member->name);
        }
    }
}

static void check_repeat(struct collector *findings, struct member *first, struct member *again)
{
    /* tar, given a file twice, stores the second as a hard link to itself. */
    bool is_same = (again->kind == MEMBER_HARDLINK && names_agree(again->name, again->target)) ||
                   (again->kind == first->kind && text_equal(again->target, first->target));
    if (first->kind == MEMBER_FILE && again->kind == MEMBER_FILE) {
        if (!first->shared_name_content) {
            first->shared_name_content = POOL_NEW(findings->pool, struct digest);
        }
        again->shared_name_content = first->shared_name_content;
    } else if (!is_same) {
        collector_add(findings, RULE_ARCHIVE_DUPLICATE, again->name, NULL);
    } else if (again->kind != MEMBER_FOLDER) {
        collector_add(findings, RULE_ARCHIVE_REPEATED, again->name, NULL);
    }
}

static void check_shared_names(struct survey *survey)
{
    for (size_t i = 0; i < survey->members->count; i++) {
        struct member *member = &survey->members->items[i];
        struct member *first = survey->nodes[i] ? survey->nodes[i]->member : member;
        if (first != member && !is_folded(survey)) {
            check_repeat(survey->findings, first, member);
        } else if (first != member && !text_equal(first->name, member->name)) {
            collector_format(survey->findings, RULE_PATH_TWIN, member->name,
                             "on macOS or Windows this is the same file as \"%s\"", first->name);
        }
    }
}

static void check_alone(const struct member *member, bool is_root_image, struct collector *findings)
{
    /* Some tools write an entry for the root itself. */
    if (member->kind != MEMBER_FOLDER || strcmp(member->name, "/") != 0) {
        name_check(findings, member->name);
    }
    if (member->kind == MEMBER_SPECIAL || member->is_setuid) {
        AUTO_POOL pool = {0};
        struct findings one = {0};
        bool is_special = member->kind == MEMBER_SPECIAL;
        struct finding *finding = findings_add(
            &pool, &one, is_special ? RULE_ENTRY_SPECIAL : RULE_ENTRY_SETUID, member->name,
            is_special ? "this is a device, FIFO or socket" : "this file is setuid or setgid");
        finding->verdict = is_root_image ? VERDICT_NOTE : finding->verdict;
        collector_keep(findings, &(struct texts){0}, finding);
    }
}

bool tree_check(struct members *members, bool is_root_image, struct collector *findings)
{
    AUTO_POOL pool = {0};
    const struct member *system = installed_mark(members);
    /* The layout alone must not get outward links into an output that is meant for data. */
    if (system && !is_root_image) {
        collector_add(findings, RULE_ACTIVE_CODE, system->name,
                      "this marks the root of a system, whose links resolve against that root");
        is_root_image = true;
    }
    bool *is_reported = pool_array(&pool, members->count, sizeof(bool));
    LIST_EACH(member, members) {
        if (member_is_named(member)) {
            check_alone(member, is_root_image, findings);
        }
    }
    for (enum spelling spelling = SPELLING_EXACT; spelling <= SPELLING_FOLDED; spelling++) {
        struct survey survey = {.tree = {.spelling = spelling, .is_own_root = is_root_image},
                                .members = members,
                                .findings = findings,
                                .is_reported = is_reported};
        if (lay_out(&survey)) {
            check_shared_names(&survey);
            check_links(&survey);
        } else {
            collector_add(
                findings, RULE_CHECK_INCOMPLETE, NULL,
                "its names imply over 1,000,000 folders, too many for its links to be followed");
        }
        virtual_tree_free(&survey.tree);
    }
    return is_root_image;
}
