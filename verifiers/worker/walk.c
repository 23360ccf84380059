/*
 * Each container is first listed, then judged as a tree, and then its members are visited.
 * Any other file is decoded into parts, which are visited after it.
 * Scanning is far slower than unpacking, so pieces queue up and the budget stays ahead of it.
 */
#include "verifiers/worker/walk.h"

#include "verifiers/archive/open.h"
#include "verifiers/malware/unpack.h"
#include "verifiers/parts/parts.h"
#include "verifiers/tree/package.h"
#include "verifiers/tree/tree.h"

#define MOST_QUEUED_BYTES (256 * MIB)
#define TEST_INPUT_BYTES (16 * MIB)
enum {
    MOST_QUEUED_PIECES = 8192,
    MOST_DECODINGS = 8
};

struct walk {
    struct walker *walker;
    const struct walk_subject *subject;
    struct pending_result *file; /* NULL in a walk that only measures */
    struct spool *spool;
    struct budget budget;
    int64_t spool_in_use; /* by the containers that are open */
    int64_t piece_count;
    struct pool pool;
    struct texts path;
};

/* One file on the way down. */
struct visit {
    struct piece piece;
    int64_t depth;
    int64_t decodings; /* parts within parts, which the policy's depth does not count */
    bool is_in_built_package;
    bool is_inner;                  /* inside an archive, not just under compression */
    bool is_root_image;             /* so are the archives that it unpacks to */
    struct enclosure *as_enclosure; /* for its members */
    int64_t prepaid; /* its bytes were charged as a layer, so its members are not charged again */
};

static void visit_file(struct walk *walk, struct visit *visit);

void walker_flush(struct walker *walker)
{
    scanner_flush(walker->scanner);
    walker->spool.end = 0;
}

static void make_room(struct walk *walk)
{
    struct scanner *scanner = walk->walker->scanner;
    if (walk->file && (scanner->queue.count >= MOST_QUEUED_PIECES ||
                       walk->spool->end - walk->spool_in_use > MOST_QUEUED_BYTES)) {
        scanner_flush(scanner);
    }
    if (!walk->file || scanner->queue.count == 0) {
        walk->spool->end = walk->spool_in_use;
    }
}

static void take_place(struct visit *visit, enum place place)
{
    visit->is_root_image |= place == PLACE_LAYER;
    visit->piece.is_installed |= place == PLACE_INSTALLED || place == PLACE_FIXTURE;
    visit->piece.is_fixture |= place == PLACE_FIXTURE;
}

/* What a member's visit has from its parent's. */
static struct visit inherit(struct walk *walk, const struct visit *parent,
                            const struct member *member)
{
    const struct piece *above = &parent->piece;
    const struct sample *outer = &above->sample;
    bool is_part = member->kind >= MEMBER_ATTACHMENT && outer->container == CONTAINER_NONE;
    bool is_in_layer = parent->is_root_image && outer->container == CONTAINER_TAR;
    bool is_decoded = above->is_decoded || is_part;
    return (struct visit){
        .piece = {.file = above->file,
                  .enclosure = parent->as_enclosure,
                  .number = is_decoded ? above->number : ++walk->piece_count,
                  .is_in_package =
                      above->is_in_package || package_is_code(outer->package) || is_in_layer,
                  .is_installed = above->is_installed,
                  .is_fixture = above->is_fixture,
                  .is_decoded = is_decoded,
                  .is_in_part = above->is_in_part || member->kind >= MEMBER_PART,
                  .is_guess = above->is_guess || member->kind == MEMBER_GUESS,
                  .is_zip_prefix = member->kind == MEMBER_PREFIX,
                  .sample = {.name = "",
                             .is_mixture = member->is_mixture,
                             .parent_package = outer->package,
                             .parent_name = outer->name}},
        .depth = parent->depth + (is_part ? 0 : 1),
        .decodings = parent->decodings + (is_part ? 1 : 0),
        .is_in_built_package = parent->is_in_built_package || package_is_built(outer->package),
        .is_inner = true,
        .is_root_image = package_has_root_image_at(outer->package, member),
    };
}

static void become_layer(struct pool *pool, const struct visit *parent, struct visit *visit)
{
    const struct sample *outer = &parent->piece.sample;
    struct sample *sample = &visit->piece.sample;
    visit->piece.is_layer = true;
    visit->is_inner = parent->is_inner;
    visit->is_root_image |= parent->is_root_image;
    sample->name = container_layer_name(pool, outer->container, outer->name);
    sample->role = sample->name[0]              ? SAMPLE_FILE
                   : outer->role == SAMPLE_PART ? SAMPLE_PART
                                                : SAMPLE_LEFTOVER;
    sample->parent_package = outer->parent_package;
    sample->parent_name = outer->parent_name;
}

static struct visit visit_for(struct walk *walk, struct pool *pool, const struct visit *parent,
                              const struct member *member)
{
    struct visit visit = inherit(walk, parent, member);
    struct sample *sample = &visit.piece.sample;
    take_place(&visit, member->place);
    if (member->kind == MEMBER_LAYER) {
        become_layer(pool, parent, &visit);
    } else if (member->kind == MEMBER_FILE || member->kind == MEMBER_HARDLINK ||
               member->kind == MEMBER_ATTACHMENT) {
        sample->name = member->name;
        visit.piece.is_fixture |= visit.is_in_built_package && package_is_fixture_at(member->name);
    } else {
        sample->role = member->kind >= MEMBER_PART   ? SAMPLE_PART
                       : member->kind == MEMBER_TAIL ? SAMPLE_TAIL
                                                     : SAMPLE_LEFTOVER;
    }
    if (sample->role == SAMPLE_PART && visit.piece.is_decoded) {
        visit.piece.owner = parent->piece.owner ? parent->piece.owner : parent->as_enclosure;
    }
    return visit;
}

static bool charge_in_place(struct walk *walk, struct visit *parent, const struct member *member)
{
    int64_t size =
        member->packing == PACKING_STORED && member_is_named(member) ? member->data.size : 0;
    int64_t covered = MIN(size, parent->prepaid);
    parent->prepaid -= covered;
    return budget_charge(&walk->budget, size - covered);
}

static void compare_with_namesake(struct listing *listing, const struct visit *parent,
                                  const struct member *member, struct source content)
{
    struct digest digest = source_digest(content);
    const struct sample *archive = &parent->piece.sample;
    if (!digest_is_set(member->shared_name_content)) {
        *member->shared_name_content = digest;
    } else if (digest_equal(member->shared_name_content, &digest) ||
               package_may_repeat(archive->container, archive->package, member->name)) {
        collector_add(&listing->findings, RULE_ARCHIVE_REPEATED, member->name, NULL);
    } else {
        collector_add(&listing->findings, RULE_ARCHIVE_DUPLICATE, member->name, NULL);
    }
}

/* A package's tests may carry a bomb as their input. It gets a share of the budget, and no more. */
static void visit_test_input(struct walk *walk, struct visit *visit)
{
    struct budget *budget = &walk->budget;
    const struct archive_limits *whole = budget->limits;
    struct archive_limits share = *whole;
    share.max_expanded = MIN(whole->max_expanded, budget->expanded + TEST_INPUT_BYTES);
    budget->limits = &share;
    visit_file(walk, visit);
    budget->limits = whole;
    if (!budget->is_spent || budget->excess != RULE_ARCHIVE_SIZE ||
        share.max_expanded == whole->max_expanded) {
        return;
    }
    budget->is_spent = false;
    if (walk->file) {
        struct findings one = {0};
        collector_keep(
            &walk->file->findings, &walk->path,
            findings_add(&walk->pool, &one, RULE_ARCHIVE_UNDECODED, NULL,
                         "this input of a test expands to over 16 MiB, and was not checked"));
    }
}

static void visit_member(struct walk *walk, struct visit *parent, struct listing *listing,
                         const struct member *member)
{
    AUTO_POOL pool = {0};
    struct visit visit = visit_for(walk, &pool, parent, member);
    struct source content = container_unpack(listing, member);
    if (!charge_in_place(walk, parent, member)) {
        return;
    }
    if (member->shared_name_content) {
        compare_with_namesake(listing, parent, member, content);
    }
    visit.piece.sample.bytes = content;
    visit.prepaid = member->kind == MEMBER_LAYER ? content.size : 0;

    size_t path_length = walk->path.count;
    if (member->name) {
        LIST_ADD(&walk->pool, &walk->path, member->name);
    }
    if (member->kind == MEMBER_GUESS && visit.piece.is_fixture) {
        visit_test_input(walk, &visit);
    } else if (content.size > 0 || visit.piece.sample.role == SAMPLE_FILE) {
        visit_file(walk, &visit);
    }
    walk->path.count = path_length;
    if (member->kind == MEMBER_LAYER && parent->piece.sample.package == PACKAGE_NONE) {
        parent->piece.sample.package = visit.piece.sample.package;
    }
}

/* Those from the index `first` on. */
static void visit_members(struct walk *walk, struct visit *visit, struct listing *listing,
                          size_t first)
{
    const struct members *members = &listing->members;
    int64_t announced = 0;
    for (size_t i = first; i < members->count; i++) {
        const struct member *member = &members->items[i];
        bool is_packed = member->packing == PACKING_ZIP || member->packing == PACKING_SPARSE_TAR;
        announced += is_packed ? MIN(member->size, INT64_MAX - announced) : 0;
    }
    budget_foresee(&walk->budget, announced);
    if (walk->file && first < members->count && !visit->as_enclosure) {
        visit->as_enclosure = POOL_NEW(walk->file->findings.pool, struct enclosure);
        *visit->as_enclosure = (struct enclosure){listing->source, visit->piece.enclosure};
    }

    int64_t in_use_before = walk->spool_in_use;
    walk->spool_in_use = walk->spool->end;
    for (size_t i = first; i < members->count && !walk->budget.is_spent; i++) {
        if (members->items[i].packing != PACKING_NONE) {
            make_room(walk);
            visit_member(walk, visit, listing, &members->items[i]);
        }
    }
    walk->spool_in_use = in_use_before;
}

/* Returns how far the container could be read. */
static enum opened collect_findings(const struct visit *visit, struct listing *listing)
{
    bool is_unread = false;
    bool is_forgery = false;
    size_t *unlisted_damage = listing->findings.unlisted.of[RULE_ARCHIVE_DAMAGED];
    if (visit->is_inner) {
        unlisted_damage[VERDICT_UNKNOWN] += unlisted_damage[VERDICT_FAIL];
        unlisted_damage[VERDICT_FAIL] = 0;
    }
    collector_add_unlisted(&visit->piece.file->findings, &listing->findings);
    LIST_EACH(finding, &listing->findings.kept) {
        if (visit->is_inner && finding_is(finding, RULE_ARCHIVE_DAMAGED)) {
            finding->verdict = VERDICT_UNKNOWN;
        }
        is_unread |= finding_has_trait(finding, TRAIT_LEAVES_UNREAD);
        is_forgery |= finding_is(finding, RULE_ARCHIVE_OVERLAP);
    }
    /* Under compression it is still the artifact, and a waiver names it by that digest. */
    struct piece piece = visit->piece;
    piece.is_artifact = !visit->is_inner;
    piece_file_findings(&piece, &listing->findings.kept);
    return is_forgery ? OPENED_UNSAFE : is_unread ? OPENED_NOT_FULLY : OPENED_FULLY;
}

/* The walk is the check of these families. An artifact's own name is the survey's. */
static void give_accounts(struct piece *piece, enum account account)
{
    static const enum family families[] = {FAMILY_PATH, FAMILY_LINK, FAMILY_ENTRY, FAMILY_ARCHIVE};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        piece->accounts.of[families[i]] = account;
    }
}

static void queue(struct walk *walk, struct visit *visit, struct listing *listing)
{
    struct piece *piece = &visit->piece;
    piece->path = walk->path;
    piece->sample.was_decrypted = listing->was_decrypted;
    enum opened opened = collect_findings(visit, listing);
    piece->opened = piece->sample.container == CONTAINER_NONE ? OPENED_NOT_FULLY : opened;
    /* The compressed file around it stands for the package. */
    piece->is_in_package |= visit->piece.is_layer && package_is_code(piece->sample.package);
    give_accounts(piece, ACCOUNT_READ);
    if (!walk->budget.is_spent) {
        scanner_add(walk->walker->scanner, piece);
    }
}

static void open_container(struct walk *walk, struct visit *visit, struct listing *listing)
{
    struct sample *sample = &visit->piece.sample;
    sample->container = container_open(listing, sample->name);
    visit->piece.has_members = listing->members.count > 0;
    if (!visit->piece.has_members || !budget_allow_depth(&walk->budget, visit->depth + 1)) {
        return;
    }
    if (walk->file) {
        bool is_file_system = visit->is_root_image || sample->container == CONTAINER_SQUASHFS;
        tree_check(&listing->members, is_file_system, &listing->findings);
    }
    sample->package = package_recognise(sample->container, &listing->members);
    visit_members(walk, visit, listing, 0);
}

static void find_parts(const struct visit *visit, struct listing *listing)
{
    if (visit->decodings < MOST_DECODINGS) {
        parts_list(listing, visit->piece.sample.name, engine_unpack);
    } else {
        collector_add(&listing->findings, RULE_ARCHIVE_UNDECODED, NULL,
                      "it lies under eight encodings, so no further one was looked for");
    }
}

static void visit_file(struct walk *walk, struct visit *visit)
{
    AUTO_POOL pool = {0};
    struct listing *listing = POOL_NEW(&pool, struct listing);
    listing->source = visit->piece.sample.bytes;
    listing->is_mixture = visit->piece.sample.is_mixture;
    listing->pool = listing->findings.pool = &pool;
    listing->blank_sink = (struct sink){walk->spool, &walk->budget, .only_measures = !walk->file};
    listing->end = -1;

    open_container(walk, visit, listing);
    size_t first_part = listing->members.count;
    if (visit->piece.sample.container == CONTAINER_NONE) {
        find_parts(visit, listing);
    }
    if (walk->file) {
        queue(walk, visit, listing);
    }
    visit_members(walk, visit, listing, first_part);
}

static struct visit first_visit(const struct walk *walk)
{
    const struct walk_subject *subject = walk->subject;
    struct visit visit = {
        .piece = {.file = walk->file,
                  .is_artifact = true,
                  .sample = {.bytes = subject->bytes,
                             .name = subject->name,
                             .declared_type = subject->declared_type,
                             .parent_name = ""}},
    };
    take_place(&visit, subject->place);
    return visit;
}

/*
 * A large bomb would fill the spool, and set off scans, long before it met its ceiling. So a file
 * that has begun to look like one is first walked again from the top, only counting.
 */
static void measure(void *context)
{
    struct walk *paused = context;
    struct walk walk = {
        .walker = paused->walker,
        .subject = paused->subject,
        .spool = &paused->walker->measuring_spool,
        .budget = {.limits = paused->budget.limits, .file_size = paused->budget.file_size},
    };
    struct visit visit = first_visit(&walk);
    walk.spool->end = 0;
    visit_file(&walk, &visit);
    if (walk.budget.is_spent) {
        paused->budget.errnum = walk.budget.errnum;
        budget_mark_exceeded(&paused->budget, walk.budget.excess);
    }
    pool_free(&walk.pool);
}

/* Only the artifact's own bytes are still scanned. */
static void give_up(struct walk *walk, struct visit *visit)
{
    scanner_cancel(walk->walker->scanner, walk->file);
    collector_add(&walk->file->findings, walk->budget.excess, walk->subject->name,
                  budget_describe_excess(&walk->budget, &walk->pool));
    visit->piece.opened = OPENED_UNSAFE;
    give_accounts(&visit->piece, ACCOUNT_NOT_READ);
    scanner_add(walk->walker->scanner, &visit->piece);
}

void walk_artifact(struct walker *walker, const struct walk_subject *subject,
                   struct pending_result *file)
{
    struct walk walk = {
        .walker = walker,
        .subject = subject,
        .file = file,
        .spool = &walker->spool,
        .budget = {.limits = walker->limits, .file_size = subject->bytes.size},
    };
    if (budget_ceiling(&walk.budget) > MOST_QUEUED_BYTES) {
        walk.budget.on_suspicion = measure;
        walk.budget.context = &walk;
    }
    LIST_ADD(&walk.pool, &walk.path, subject->name);

    struct visit visit = first_visit(&walk);
    make_room(&walk);
    visit_file(&walk, &visit);
    if (walk.budget.is_spent) {
        give_up(&walk, &visit);
    }
    file->result.members = walk.budget.entries;
    pool_free(&walk.pool);
}
