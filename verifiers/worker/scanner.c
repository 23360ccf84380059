#include "verifiers/worker/scanner.h"

#include "base/os/parallel.h"
#include "base/text/text.h"
#include "verifiers/active/documents.h"
#include "verifiers/active/plain_text.h"
#include "verifiers/secret/secret.h"
#include "verifiers/type/type.h"
#include "verifiers/worker/recall.h"

#include <stdlib.h>

/* A piece is two tasks, so that one large file keeps two cores busy. */
struct task {
    struct piece *piece;
    bool is_malware_scan;
};

struct tasks {
    LIST_OF(struct task);
    struct scanner *scanner;
};

struct thread {
    struct scanner *scanner;
    struct identifier *identifier;
    struct pool pool;
    struct buffer head;
};

static const struct content_check {
    enum account (*run)(struct sample *sample);
    enum family family;
    bool takes_containers; /* whose members are samples of their own */
} content_checks[] = {
    {markup_check, FAMILY_ACTIVE},
    {notebook_check, FAMILY_ACTIVE},
    {office_check, FAMILY_ACTIVE},
    {pdf_check, FAMILY_ACTIVE},
    {pickle_check, FAMILY_ACTIVE},
    {keras_check, FAMILY_ACTIVE},
    {formula_check, FAMILY_ACTIVE},
    {hidden_text_check, FAMILY_ACTIVE},
    /* It goes by the name, and a script with an archive behind it runs all the same. */
    {startup_check, FAMILY_ACTIVE, true},
    {secret_check, FAMILY_SECRET, true},
};

bool scanner_open(struct scanner *scanner, struct error *err)
{
    size_t thread_count = parallel_thread_count();
    scanner->threads = must_have(calloc(thread_count, sizeof(*scanner->threads)));
    for (; scanner->thread_count < thread_count; scanner->thread_count++) {
        struct thread *thread = &scanner->threads[scanner->thread_count];
        *thread = (struct thread){.scanner = scanner, .identifier = identifier_open(err)};
        if (!thread->identifier) {
            return false;
        }
    }
    return true;
}

void scanner_add(struct scanner *scanner, const struct piece *piece)
{
    if (scanner->is_scouting) {
        engine_look_ahead(NULL, piece->sample.bytes);
        return;
    }
    struct pool *pool = &scanner->queue_pool;
    struct piece copy = *piece;
    copy.sample.name = pool_text(pool, piece->sample.name);
    copy.sample.parent_name = pool_text(pool, piece->sample.parent_name);
    copy.path = (struct texts){0};
    LIST_EACH(name, &piece->path) {
        LIST_ADD(pool, &copy.path, pool_text(pool, *name));
    }
    LIST_ADD(pool, &scanner->queue, copy);
}

void scanner_cancel(struct scanner *scanner, const struct pending_result *file)
{
    while (scanner->queue.count > 0 && LIST_LAST(&scanner->queue)->file == file) {
        scanner->queue.count--;
    }
}

/* What comes before a zip launches it, unless it is a document in its own right. */
static void judge_zip_prefix(struct sample *sample, const char *media_type)
{
    static const char *const documents[] = {"image/", "audio/",          "video/",
                                            "font/",  "application/pdf", "text/html"};
    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        if (text_starts_with(media_type, documents[i])) {
            sample_report(sample, RULE_TYPE_POLYGLOT, NOT_OBSERVED,
                          "this file is both %s and a zip", media_type);
            return;
        }
    }
    sample_report(sample, RULE_ARCHIVE_LAUNCHER, NOT_OBSERVED, "%s",
                  rules[RULE_ARCHIVE_LAUNCHER].meaning);
}

/* The worst of its checks' accounts, and none if the family has no check. */
static enum account run_family(struct sample *sample, enum family family)
{
    enum account worst = ACCOUNT_COUNT;
    for (size_t i = 0; i < COUNT_OF(content_checks); i++) {
        const struct content_check *check = &content_checks[i];
        if (check->family == family) {
            bool applies = check->takes_containers || sample->container == CONTAINER_NONE;
            enum account account = applies ? check->run(sample) : ACCOUNT_DOES_NOT_APPLY;
            worst = MIN(worst, account);
        }
    }
    return worst == ACCOUNT_COUNT ? ACCOUNT_NONE : worst;
}

static void check_content(struct thread *thread, struct piece *piece)
{
    const struct scanner *scanner = thread->scanner;
    struct sample *sample = &piece->sample;
    sample->pool = &thread->pool;
    sample_begin(sample, &thread->head);
    if (scanner->declared_secrets) {
        declared_secret_check(sample, scanner->declared_secrets);
        return;
    }

    if (scanner->lists_members && piece_is_worth_indexing(piece) &&
        !digest_is_set(&piece->sha256)) {
        piece->sha256 = source_digest(sample_source(sample));
    }
    /* A part has no name or declared type to be at odds with. */
    piece->media_type = sample->role == SAMPLE_PART ? NULL : type_check(thread->identifier, sample);
    if (piece->is_zip_prefix) {
        judge_zip_prefix(sample, piece->media_type);
    }
    enum account *accounts = piece->accounts.of;
    accounts[FAMILY_TYPE] = ACCOUNT_READ;
    for (enum family family = FAMILY_ACTIVE; family < (enum family)VERIFIER_COUNT; family++) {
        accounts[family] = scanner->is_off[family] ? ACCOUNT_NONE : run_family(sample, family);
    }
    if (scanner->yara.rules) {
        accounts[FAMILY_YARA] = ruleset_check(&scanner->yara, sample);
    }
}

static void note_progress(const struct thread *thread, const struct task *task)
{
    struct scanner *scanner = thread->scanner;
    if (task->is_malware_scan == (scanner->engine != NULL)) {
        scanner->bytes_begun += task->piece->sample.bytes.size;
    }
    if (thread == scanner->threads && scanner->on_progress) {
        scanner->on_progress(scanner->context, task->piece, scanner->bytes_begun);
    }
}

static void do_task(void *context, size_t thread_number, size_t index)
{
    const struct tasks *tasks = context;
    const struct task *task = &tasks->items[index];
    struct thread *thread = &tasks->scanner->threads[thread_number];
    struct piece *piece = task->piece;
    note_progress(thread, task);
    if (task->is_malware_scan) {
        piece->malware =
            engine_scan(thread->scanner->engine, &thread->pool, &piece->sample, piece->opened);
    } else {
        check_content(thread, piece);
    }
}

static int64_t effort(const struct task *task)
{
    enum {
        ENGINE_IS_SLOWER_BY = 8
    };
    return task->piece->sample.bytes.size / (task->is_malware_scan ? 1 : ENGINE_IS_SLOWER_BY);
}

static int longest_first(const void *left, const void *right)
{
    return (effort(left) < effort(right)) - (effort(left) > effort(right));
}

static void run_tasks(struct scanner *scanner)
{
    struct tasks tasks = {.scanner = scanner};
    LIST_EACH(piece, &scanner->queue) {
        LIST_ADD(&scanner->queue_pool, &tasks, (struct task){piece, false});
        if (scanner->engine && !piece->is_recalled) {
            engine_look_ahead(scanner->engine, piece->sample.bytes);
            LIST_ADD(&scanner->queue_pool, &tasks, (struct task){piece, true});
        }
    }
    LIST_SORT(&tasks, longest_first);
    parallel_for(tasks.count, scanner->thread_count, do_task, &tasks);
}

static bool is_allow_listed(const struct engine *engine, struct enclosure *enclosure)
{
    if (enclosure && !enclosure->was_looked_up) {
        enclosure->was_looked_up = true;
        enclosure->is_allowed =
            is_allow_listed(engine, enclosure->outer) || engine_allows(engine, enclosure->bytes);
    }
    return enclosure && enclosure->is_allowed;
}

/* The engine does this by itself only for what it unpacked by itself. */
static void apply_allow_list(struct scanner *scanner, struct piece *piece)
{
    struct enclosure itself = {piece->sample.bytes, piece->enclosure};
    LIST_EACH(finding, &piece->malware.findings) {
        if (finding_is(finding, RULE_MALWARE_MATCH) && is_allow_listed(scanner->engine, &itself)) {
            finding->verdict = VERDICT_NOTE;
            finding->message =
                pool_format(&scanner->queue_pool,
                            "%s, in a file that the signatures list as harmless", finding->message);
        }
    }
}

void scanner_flush(struct scanner *scanner)
{
    recall_scans(scanner);
    run_tasks(scanner);
    remember_scans(scanner);
    LIST_EACH(piece, &scanner->queue) {
        struct pending_result *file = piece->file;
        apply_allow_list(scanner, piece);
        piece_file_findings(piece, &piece->malware.findings);
        piece_file_findings(piece, &piece->sample.findings);
        piece_file_accounts(piece);
        if (scanner->lists_members && digest_is_set(&piece->sha256) &&
            piece_is_worth_indexing(piece)) {
            piece_file_in_index(piece);
        }
        file->result.recalled_scans += piece->is_recalled;
        file->result.scanned_in_parts |= piece->malware.is_in_parts;
        if (piece->is_artifact) {
            file->result.media_type = pool_text(file->findings.pool, piece->media_type);
        }
    }
    for (size_t i = 0; i < scanner->thread_count; i++) {
        pool_free(&scanner->threads[i].pool);
    }
    pool_free(&scanner->queue_pool);
    scanner->queue.items = NULL;
    scanner->queue.count = scanner->queue.capacity = 0;
}
