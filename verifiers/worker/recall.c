#include "verifiers/worker/recall.h"

#include "base/os/parallel.h"

/* An artifact is recalled whole, by its own key. */
static void make_key(void *context, UNUSED size_t thread, size_t index)
{
    struct piece *piece = (struct piece *)context + index;
    if (!piece->is_artifact && piece->sample.bytes.size > 0) {
        piece->sha256 = source_digest(piece->sample.bytes);
        piece->scan_key = engine_scan_key(&piece->sample, &piece->sha256, piece->opened);
    }
}

void recall_scans(struct scanner *scanner)
{
    struct pool *pool = &scanner->queue_pool;
    struct texts keys = {0};
    if (!scanner->engine || !scanner->recall) {
        return;
    }
    parallel_for(scanner->queue.count, scanner->thread_count, make_key, scanner->queue.items);
    LIST_EACH(piece, &scanner->queue) {
        if (digest_is_set(&piece->scan_key)) {
            LIST_ADD(pool, &keys, piece->scan_key.hex);
        }
    }
    const char *answers = keys.count > 0 ? scanner->recall(scanner->context, pool, &keys) : "";
    LIST_EACH(piece, &scanner->queue) {
        if (digest_is_set(&piece->scan_key) && *answers && *answers++ == '1') {
            piece->is_recalled = true;
            piece->malware.account = ACCOUNT_READ;
        }
    }
}

void remember_scans(struct scanner *scanner)
{
    struct texts keys = {0};
    LIST_EACH(piece, &scanner->queue) {
        const struct malware_result *result = &piece->malware;
        if (digest_is_set(&piece->scan_key) && !piece->is_recalled &&
            result->account == ACCOUNT_READ && result->findings.count == 0 &&
            !result->is_in_parts) {
            LIST_ADD(&scanner->queue_pool, &keys, piece->scan_key.hex);
        }
    }
    if (keys.count > 0) {
        scanner->remember(scanner->context, &keys);
    }
}
