/* Filing what the checks said about a piece, in the light of where the piece lies. */
#include "verifiers/worker/piece.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <string.h>

/* Of one artifact. It has to fit into the worker's reply. */
#define LARGEST_INDEX (128 * MIB)

/* Bytes that only looked encoded may be a fragment, a test's input, or nothing at all. */
static bool is_doubt_about_guess(const struct piece *piece, const struct finding *finding)
{
    return piece->is_guess && verdict_blocks(finding->verdict) &&
           finding_has_trait(finding, TRAIT_LEAVES_UNREAD) &&
           !finding_has_trait(finding, TRAIT_NO_WAIVER) &&
           !finding_is(finding, RULE_MALWARE_INCOMPLETE) &&
           !finding_is(finding, RULE_YARA_INCOMPLETE);
}

/* A package is code by its nature. No browser or spreadsheet opens a nameless part as a file. */
static bool is_expected(const struct piece *piece, const struct finding *finding)
{
    if (!finding_has_trait(finding, TRAIT_NOTE_IN_PACKAGE) ||
        (piece->sample.has_unread_code && !piece->is_fixture &&
         finding_is(finding, RULE_ACTIVE_UNREADABLE))) {
        return false;
    }
    return piece->is_in_package || piece->is_installed ||
           (piece->is_in_part && !finding_is(finding, RULE_ACTIVE_HIDDEN_TEXT));
}

/* A package has been noted as code, once, and empty files are part of its structure. */
static bool goes_without_saying(const struct piece *piece, const struct finding *finding)
{
    return (piece->is_in_package || piece->is_in_part) &&
           (finding_is(finding, RULE_ACTIVE_CODE) || finding_is(finding, RULE_TYPE_EMPTY));
}

/*
 * A file's own bytes can show what its members and parts show. Members come before the file, and
 * parts after it, and whichever comes first is the one to be reported.
 */
static bool is_echo(const struct piece *piece, const struct finding *finding)
{
    struct pending_result *file = piece->file;
    enum family family = rule_family(rule_find(finding->rule));
    if (family < FAMILY_MALWARE || finding_is(finding, RULE_MALWARE_INCOMPLETE) ||
        finding_is(finding, RULE_ACTIVE_CODE)) {
        return false;
    }
    const char *key = finding->subject ? finding->subject : finding->message;
    int64_t *reporter = map_get(&file->reporters, key);
    if (piece->is_decoded) {
        return reporter && *reporter == piece->number;
    }
    bool is_repeat = reporter && piece->has_members && family != FAMILY_ACTIVE;
    if (!reporter) {
        struct pool *pool = file->findings.pool;
        reporter = POOL_NEW(pool, int64_t);
        map_put(pool, &file->reporters, pool_text(pool, key), reporter);
    }
    *reporter = piece->number;
    return is_repeat;
}

/* A finding that stands for unlisted secrets is an echo only if each of those is. */
static bool is_all_echo(const struct piece *piece, const struct finding *finding)
{
    bool stands_for_others = false;
    bool all_are = true;
    for (size_t i = 0; !finding->subject && i < piece->sample.unlisted.count; i++) {
        const struct finding *unlisted = &piece->sample.unlisted.items[i];
        if (text_equal(unlisted->rule, finding->rule)) {
            stands_for_others = true;
            all_are &= is_echo(piece, unlisted);
        }
    }
    return stands_for_others ? all_are : is_echo(piece, finding);
}

/* So that the folder's layout alone cannot get active content into an output meant for data. */
static void note_as_code(const struct piece *piece)
{
    AUTO_POOL pool = {0};
    struct findings one = {0};
    collector_keep(
        &piece->file->findings, &piece->path,
        findings_add(&pool, &one, RULE_ACTIVE_CODE, NULL, "this belongs to an installed package"));
}

static void soften(const struct piece *piece, struct finding *finding, bool *owes_code_note)
{
    if (is_doubt_about_guess(piece, finding)) {
        finding->rule = rules[RULE_ARCHIVE_UNDECODED].name;
        finding->remedy = rules[RULE_ARCHIVE_UNDECODED].remedy;
        finding->verdict = VERDICT_NOTE;
    }
    if (is_expected(piece, finding) ||
        (piece->is_fixture && finding_is(finding, RULE_SECRET_PRIVATE_KEY))) {
        *owes_code_note |=
            verdict_blocks(finding->verdict) && piece->is_installed && !piece->is_in_package;
        finding->verdict = VERDICT_NOTE;
    }
}

/* A part has no existence of its own, so a waiver names the file that it is in. */
static struct digest digest_for_waivers(const struct piece *piece)
{
    struct enclosure *owner = piece->owner;
    if (owner && !digest_is_set(&owner->digest)) {
        owner->digest = source_digest(owner->bytes);
    }
    return owner ? owner->digest : source_digest(piece->sample.bytes);
}

void piece_file_findings(const struct piece *piece, struct findings *findings)
{
    struct digest digest = {0};
    bool owes_code_note = false;
    LIST_EACH(finding, findings) {
        soften(piece, finding, &owes_code_note);
        if (goes_without_saying(piece, finding) || is_all_echo(piece, finding)) {
            continue;
        }
        if (verdict_blocks(finding->verdict) && !piece->is_artifact && !digest_is_set(&digest)) {
            digest = digest_for_waivers(piece);
        }
        finding->sha256 = digest;
        collector_keep(&piece->file->findings, &piece->path, finding);
    }
    if (owes_code_note) {
        note_as_code(piece);
    }
}

void piece_file_accounts(struct piece *piece)
{
    struct pending_result *file = piece->file;
    piece->accounts.of[FAMILY_MALWARE] = piece->malware.account;
    for (size_t family = 0; family < VERIFIER_COUNT; family++) {
        enum account own = piece->accounts.of[family];
        enum account *worst = &file->accounts.of[family];
        *worst = file->has_accounts ? MIN(*worst, own) : own;
    }
    file->has_accounts = true;
}

bool piece_is_worth_indexing(const struct piece *piece)
{
    enum sample_role role = piece->sample.role;
    bool is_git_object = role == SAMPLE_PART && !piece->is_decoded;
    /* A tar under its compression is large, and nobody has its digest. */
    bool is_layered_archive = piece->is_layer && piece->sample.container != CONTAINER_NONE;
    return !piece->is_artifact && !is_layered_archive && (role == SAMPLE_FILE || is_git_object);
}

void piece_file_in_index(const struct piece *piece)
{
    struct pool *pool = piece->file->findings.pool;
    struct file_result *result = &piece->file->result;
    struct texts within = {piece->path.items + 1, piece->path.count - 1};
    const char *path = within.count > 0 ? texts_join(pool, &within, "!/")
                                        : pool_text(pool, path_base(piece->sample.name));
    piece->file->index_size += (int64_t)(strlen(path) + sizeof(struct indexed_member));
    result->is_index_cut = piece->file->index_size > LARGEST_INDEX;
    if (!result->is_index_cut) {
        LIST_ADD(pool, &result->index, (struct indexed_member){path, piece->sha256});
    }
}
