#include "verifiers/client/reuse.h"

#include <string.h>

enum {
    MOST_FINDINGS_KEPT = 100,
    MEMBERS_FOR_A_FINDING = 4,
    MOST_ENTRIES_KEPT = 200000 /* of one run, beyond which no more scans are noted */
};

static struct digest key_of_signatures(const struct reuse_scope *scope,
                                       const struct digest *fingerprint)
{
    struct hasher hasher = {0};
    hasher_add_text(&hasher, scope->project);
    hasher_add_text(&hasher, scope->policy_text.hex);
    hasher_add_text(&hasher, fingerprint->hex);
    return hasher_finish(&hasher);
}

bool reuse_recall_signatures(const struct reuse_scope *scope, struct pool *pool,
                             const struct digest *fingerprint, struct signature_info *out)
{
    struct cache_entry entry = {key_of_signatures(scope, fingerprint)};
    struct error same_as_none;
    if (scope->ledger) {
        cache_get(scope->ledger, pool, &(struct cache_entries){&entry, 1});
    }
    return entry.value &&
           codec_load(pool, &signature_codec, entry.value, strlen(entry.value), out,
                      &same_as_none) &&
           out->folder && out->count > 0;
}

void reuse_note_signatures(const struct reuse_scope *scope, struct pool *pool,
                           const struct digest *fingerprint,
                           const struct signature_info *signatures, struct cache_entries *out)
{
    LIST_ADD(pool, out,
             (struct cache_entry){key_of_signatures(scope, fingerprint),
                                  codec_dump(pool, &signature_codec, signatures)});
}

static struct digest key_of_setting(const struct reuse_scope *scope, const struct greeting *worker,
                                    const struct inspection_plan *plan)
{
    struct hasher hasher = {0};
    hasher_add_text(&hasher, scope->project);
    hasher_add_text(&hasher, scope->policy.hex);
    hasher_add_text(&hasher, worker->signatures.identity.hex);
    hasher_add_text(&hasher, worker->build.hex);
    hasher_add(&hasher, &plan->limits, sizeof(plan->limits));
    hasher_add_text(&hasher, plan->lists_members ? "indexed" : "");
    LIST_EACH(family, &plan->checks_off) {
        hasher_add_text(&hasher, *family);
    }
    return hasher_finish(&hasher);
}

struct cache_entries reuse_keys(const struct reuse_scope *scope, struct pool *pool,
                                const struct greeting *worker, const struct inspection_plan *plan,
                                const struct survey *survey)
{
    struct digest setting = key_of_setting(scope, worker, plan);
    struct cache_entries keys = {0};
    const char *places = survey->places ? survey->places : "";
    LIST_EACH(artifact, &plan->artifacts) {
        struct hasher hasher = {0};
        hasher_add_text(&hasher, setting.hex);
        hasher_add_text(&hasher, artifact->sha256.hex);
        hasher_add_text(&hasher, artifact->path);
        hasher_add_text(&hasher, keys.count < plan->declared_types.count
                                     ? plan->declared_types.items[keys.count]
                                     : "");
        hasher_add(&hasher, places, *places ? 1 : 0);
        places += *places ? 1 : 0;
        LIST_ADD(pool, &keys, (struct cache_entry){hasher_finish(&hasher)});
    }
    return keys;
}

void reuse_note_result(const struct reuse_scope *scope, struct pool *pool, const struct digest *key,
                       struct file_result result, struct cache_entries *out)
{
    /* How many findings are listed depends on the rest of the run, but a large layer has many. */
    int64_t most_findings = MAX(MOST_FINDINGS_KEPT, result.members / MEMBERS_FOR_A_FINDING);
    bool is_final = !result.is_abridged && !result.is_index_cut &&
                    (int64_t)result.findings.count <= most_findings;
    LIST_EACH(finding, &result.findings) {
        is_final &= finding->verdict != VERDICT_UNKNOWN;
    }
    if (is_final) {
        result.index.count = 0;
        result.recalled_scans = 0;
        result.reused_from = scope->attempt_id;
        LIST_ADD(pool, out,
                 (struct cache_entry){*key, codec_dump(pool, &file_result_codec, &result)});
    }
}

struct scan_memory reuse_scan_memory(const struct reuse_scope *scope, const struct greeting *worker,
                                     struct cache_entries *to_keep)
{
    struct hasher hasher = {0};
    hasher_add_text(&hasher, "scans");
    hasher_add_text(&hasher, scope->project);
    hasher_add_text(&hasher, scope->policy_text.hex);
    hasher_add_text(&hasher, worker->signatures.identity.hex);
    hasher_add_text(&hasher, worker->build.hex);
    return (struct scan_memory){scope->ledger, hasher_finish(&hasher), to_keep};
}

/* The setting is ours to add, so no worker can speak for another project, policy or engine. */
static struct digest key_of_scan(const struct scan_memory *memory, const char *key)
{
    struct hasher hasher = {0};
    hasher_add_text(&hasher, memory->setting.hex);
    hasher_add_text(&hasher, key);
    return hasher_finish(&hasher);
}

const char *reuse_recall_scans(const struct scan_memory *memory, struct pool *pool,
                               const struct texts *keys)
{
    struct cache_entries entries = {0};
    char *answers = pool_array(pool, keys->count + 1, 1);
    LIST_EACH(key, keys) {
        LIST_ADD(pool, &entries, (struct cache_entry){key_of_scan(memory, *key)});
    }
    cache_get(memory->ledger, pool, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        answers[i] = entries.items[i].value ? '1' : '0';
    }
    return answers;
}

void reuse_note_scans(const struct scan_memory *memory, struct pool *pool, const struct texts *keys)
{
    for (size_t i = 0; i < keys->count && memory->to_keep->count < MOST_ENTRIES_KEPT; i++) {
        LIST_ADD(pool, memory->to_keep,
                 (struct cache_entry){key_of_scan(memory, keys->items[i]), "clean"});
    }
}
