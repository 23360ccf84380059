/* From the worker's findings to one verification for each family. */
#include "quarantine/verify/verify.h"
#include "quarantine/verify/yara.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/verify/accounts.h"
#include "quarantine/verify/adjust.h"
#include "quarantine/verify/contract.h"
#include "quarantine/verify/inspection.h"
#include "quarantine/verify/standing.h"

#include <inttypes.h>

struct tally {
    struct evaluation *evaluation;
    struct pool *pool;
    struct inspection inspection;
    struct findings findings; /* of every family, adjusted */
    struct digest artifact_set;
    bool needs_worker; /* false for a job that left nothing */
    size_t file_count;
    size_t reused_count;
    struct texts reused_from; /* the first few attempts */
    int64_t member_count;
    int64_t recalled_scans;
};

static void check_signatures(struct tally *tally)
{
    const struct signature_info *signatures = &tally->inspection.worker.signatures;
    int64_t age_ms = clock_now_ms() - signatures->built_at;
    int64_t max_age_ms = tally->evaluation->policy.checks.max_signature_age_ms;
    if (!signatures->folder) {
        return; /* they were not asked for, or the worker has failed */
    }
    if (signatures->problem || signatures->count <= 0) {
        findings_add(
            tally->pool, &tally->findings, RULE_MALWARE_NO_SIGNATURES, NULL,
            pool_format(tally->pool,
                        "nothing was scanned for malware: cannot load signatures from %s: %s",
                        signatures->folder, signatures->problem ? signatures->problem : "none"));
    } else if (signatures->missing) {
        findings_add(tally->pool, &tally->findings, RULE_MALWARE_PARTIAL_SIGNATURES, NULL,
                     pool_format(tally->pool, "%s has only part of ClamAV's databases: it lacks %s",
                                 signatures->folder, signatures->missing));
    } else if (signatures->built_at == 0) {
        findings_add(tally->pool, &tally->findings, RULE_MALWARE_UNDATED, NULL, NULL);
    } else if (age_ms > max_age_ms) {
        findings_add(tally->pool, &tally->findings, RULE_MALWARE_STALE, NULL,
                     pool_format(tally->pool, "the signatures are %s old, and the policy allows %s",
                                 duration_format(age_ms).text, duration_format(max_age_ms).text));
    }
}

static void note_reuse(struct tally *tally, const char *attempt_id)
{
    enum {
        MOST_NAMED = 10
    };
    tally->reused_count += attempt_id != NULL;
    if (attempt_id && tally->reused_from.count < MOST_NAMED) {
        texts_add_once(tally->pool, &tally->reused_from, attempt_id);
    }
}

/* Intake saw each entry alone, before anything knew that they make up a system's root. */
static void take_intake_findings(struct tally *tally)
{
    LIST_EACH(finding, &tally->evaluation->run.intake.findings) {
        bool is_entry =
            finding_is(finding, RULE_ENTRY_SPECIAL) || finding_is(finding, RULE_ENTRY_SETUID);
        LIST_ADD(tally->pool, &tally->findings, *finding);
        if (is_entry && tally->inspection.tree.is_system) {
            LIST_LAST(&tally->findings)->verdict = VERDICT_NOTE;
        }
    }
}

static void note_deleted(struct tally *tally)
{
    enum {
        MOST_NAMED = 100
    };
    const struct texts *deleted = &tally->evaluation->run.intake.deleted;
    for (size_t i = 0; i < MIN(deleted->count, MOST_NAMED + 1); i++) {
        findings_add(tally->pool, &tally->findings, RULE_CONTRACT_DELETED,
                     i < MOST_NAMED ? deleted->items[i] : NULL,
                     i < MOST_NAMED ? "the job deleted this input"
                                    : "the job deleted more inputs than are listed");
    }
}

static void gather_findings(struct tally *tally)
{
    const struct evaluation *evaluation = tally->evaluation;
    const struct artifacts *artifacts = &evaluation->run.artifacts;
    findings_add_all(tally->pool, &tally->findings, &tally->inspection.failure);
    take_intake_findings(tally);
    note_deleted(tally);
    findings_add_all(tally->pool, &tally->findings, &tally->inspection.tree.findings);
    for (size_t i = 0; tally->inspection.files && i < artifacts->count; i++) {
        findings_add_all(tally->pool, &tally->findings, &tally->inspection.files[i].findings);
        tally->member_count += MAX(0, MIN(tally->inspection.files[i].members, INT32_MAX));
        tally->recalled_scans += MAX(0, MIN(tally->inspection.files[i].recalled_scans, INT32_MAX));
        tally->file_count += artifact_has_bytes(&artifacts->items[i]);
        note_reuse(tally, tally->inspection.files[i].reused_from);
    }
    check_signatures(tally);
    contract_check(tally->pool, &evaluation->policy, artifacts, &tally->findings);

    int64_t now_ms = clock_now_ms();
    LIST_EACH(finding, &tally->findings) {
        const struct artifact *artifact =
            finding->path.count > 0 ? artifacts_find(artifacts, finding->path.items[0]) : NULL;
        finding_adjust(tally->pool, &evaluation->policy, artifact, now_ms, finding);
    }
}

static void describe_malware_scan(struct tally *tally, struct verification *verification)
{
    struct pool *pool = tally->pool;
    const struct signature_info *signatures = &tally->inspection.worker.signatures;
    const struct artifacts *artifacts = &tally->evaluation->run.artifacts;
    if (signatures->count <= 0 || !signatures->folder || !signatures->engine_version) {
        verification->covered = "nothing";
        return;
    }
    struct pairs *evidence = &verification->evidence;
    pairs_set(pool, evidence, "engine", pool_format(pool, "ClamAV %s", signatures->engine_version));
    pairs_set(pool, evidence, "signatures", signatures->folder);
    pairs_set(pool, evidence, "signatures_sha256", pool_text(pool, signatures->identity.hex));
    pairs_set(pool, evidence, "signature_count", pool_format(pool, "%" PRId64, signatures->count));
    pairs_set(pool, evidence, "signatures_official", signatures->is_official ? "yes" : "no");
    pairs_set(pool, evidence, "local_signatures_sha256",
              pool_text(pool, signatures->local_identity.hex));
    if (tally->recalled_scans > 0) {
        pairs_set(pool, evidence, "reused_members",
                  pool_format(pool, "%" PRId64, tally->recalled_scans));
    }
    pairs_set(pool, evidence, "signatures_age", "unknown");
    if (signatures->built_at != 0) {
        pairs_set(pool, evidence, "signatures_age",
                  pool_text(pool, duration_format(clock_now_ms() - signatures->built_at).text));
        pairs_set(pool, evidence, "signatures_built_at",
                  pool_text(pool, time_format(signatures->built_at).text));
        pairs_set(pool, evidence, "daily_version",
                  pool_format(pool, "%" PRId64, signatures->daily_version));
    }
    for (size_t i = 0; i < artifacts->count; i++) {
        if (tally->inspection.files[i].scanned_in_parts) {
            LIST_ADD(
                pool, &verification->not_covered,
                pool_format(pool,
                            "malware signatures on the whole of %s: it, or a file in it, is over "
                            "the engine's 2 GiB, and was scanned in parts that overlap",
                            artifacts->items[i].path));
        }
    }
}

static void describe(struct tally *tally, enum family family, struct verification *verification)
{
    struct pool *pool = tally->pool;
    const struct greeting *worker = &tally->inspection.worker;
    verification->covered =
        pool_format(pool, "%zu file%s", tally->file_count, text_plural(tally->file_count));
    if (family == FAMILY_CONTRACT) {
        verification->not_covered =
            contract_shadowed(pool, &tally->evaluation->policy, &tally->evaluation->run.artifacts);
        return;
    }
    if (!tally->needs_worker) {
        return;
    }
    const struct findings *failures = &tally->inspection.failure;
    if (failures->count > 0 && LIST_LAST(failures)->path.count == 0) {
        verification->covered = "nothing for certain";
        return;
    }
    if (failures->count > 0) {
        verification->covered = pool_format(pool, "%zu of %s", tally->file_count - failures->count,
                                            verification->covered);
    }
    if (tally->reused_count > 0) {
        pairs_set(pool, &verification->evidence, "reused",
                  pool_format(pool, "%zu of %s", tally->reused_count, verification->covered));
        pairs_set(pool, &verification->evidence, "reused_from",
                  texts_join(pool, &tally->reused_from, " "));
    }
    if (tally->member_count > 0) {
        verification->covered =
            pool_format(pool, "%s and %" PRId64 " archive member%s", verification->covered,
                        tally->member_count, text_plural((size_t)tally->member_count));
    }
    pairs_set(pool, &verification->evidence, "confinement",
              pool_format(pool, "seccomp and %s", worker->confinement));
    LIST_EACH(name, &tally->evaluation->run.intake.unscreened) {
        if (family == FAMILY_SECRET) {
            LIST_ADD(pool, &verification->not_covered,
                     pool_format(pool, "the declared secret %s, whose value was not set", *name));
        }
    }
    if (family == FAMILY_MALWARE) {
        describe_malware_scan(tally, verification);
    } else if (family == FAMILY_YARA) {
        struct artifacts files = yara_files(tally->evaluation);
        pairs_set(pool, &verification->evidence, "rules_sha256",
                  pool_text(pool, artifacts_digest(&files).hex));
    } else if ((family == FAMILY_ARCHIVE || family == FAMILY_TYPE) && worker->libraries) {
        pairs_set(pool, &verification->evidence, "libraries", worker->libraries);
    }
    for (size_t i = 0; family == FAMILY_TYPE && i < tally->evaluation->run.artifacts.count; i++) {
        const char *media_type = tally->inspection.files[i].media_type;
        LIST_ADD(pool, &verification->media_types, media_type ? media_type : "");
    }
}

/* A waiver still lifts a match that is no longer made. Otherwise a person has to. */
static void recall_matches(struct tally *tally, struct verification *verification)
{
    const struct evaluation *evaluation = tally->evaluation;
    struct findings matches =
        standing_vanished_matches(tally->pool, &evaluation->run, verification);
    LIST_EACH(match, &matches) {
        finding_adjust(tally->pool, &evaluation->policy,
                       artifacts_find(&evaluation->run.artifacts, match->path.items[0]),
                       clock_now_ms(), match);
        if (match->waiver) {
            LIST_ADD(tally->pool, &verification->findings, *match);
            continue;
        }
        struct finding *doubt = findings_add(
            tally->pool, &verification->findings, RULE_MALWARE_VANISHED, NULL,
            pool_format(tally->pool,
                        "an earlier round found that %s, and that signature has vanished",
                        match->message));
        doubt->path = match->path;
        doubt->sha256 = match->sha256;
        verification->verdict = VERDICT_UNKNOWN;
    }
}

static struct verification verification_of(struct tally *tally, enum family family)
{
    struct verification verification = {
        .check = family_names[family],
        .kind = CHECK_VERIFIER,
        .checker = {"holdgate", HOLDGATE_VERSION},
        .artifact_set = tally->artifact_set,
    };
    if (!check_is_wanted(tally->evaluation, family)) {
        verification.covered = "nothing";
        findings_add(tally->pool, &verification.findings, RULE_CHECK_SKIPPED, NULL,
                     pool_format(tally->pool, "the %s check was skipped", family_names[family]));
        return verification;
    }
    struct check_results check_results = {&tally->evaluation->run.artifacts, &tally->inspection,
                                          &tally->findings,
                                          !check_is_wanted(tally->evaluation, FAMILY_ARCHIVE)};
    describe(tally, family, &verification);
    accounts_derive_verdict(tally->pool, &check_results, family, &verification);
    if (family == FAMILY_MALWARE && verification.verdict == VERDICT_PASS) {
        recall_matches(tally, &verification);
    }
    return verification;
}

/* A result that was reused lists no members: the round that worked it out has indexed them. */
static struct member_index index_of(const struct tally *tally)
{
    const struct artifacts *artifacts = &tally->evaluation->run.artifacts;
    const struct inspection *inspection = &tally->inspection;
    struct member_index index = {.extent =
                                     inspection->failure.count > 0 ? INDEX_PARTIAL : INDEX_WHOLE};
    for (size_t i = 0; inspection->files && i < artifacts->count; i++) {
        index.extent = inspection->files[i].is_index_cut ? INDEX_PARTIAL : index.extent;
        if (inspection->files[i].index.count > 0) {
            LIST_ADD(
                tally->pool, &index,
                (struct artifact_index){artifacts->items[i].sha256, inspection->files[i].index});
        }
    }
    return index;
}

bool verifiers_run(struct evaluation *evaluation, struct error *err)
{
    struct tally tally = {evaluation, evaluation->pool,
                          .artifact_set = artifacts_digest(&evaluation->run.artifacts),
                          .needs_worker = evaluation_needs_worker(evaluation)};
    bool ok = !tally.needs_worker || evaluation_inspect(evaluation, &tally.inspection, err);
    /* The engine is large, and the oracles may take a while. */
    inspector_stop(&evaluation->inspector);
    if (!ok) {
        findings_add(tally.pool, &tally.inspection.failure, RULE_CHECK_NO_ACCOUNT, NULL,
                     pool_format(tally.pool, "the checks were cut short: %s", err->message));
    }
    evaluation->to_cache = tally.inspection.to_keep;
    evaluation->to_index = index_of(&tally);
    gather_findings(&tally);
    if (!ok && findings_verdict(&tally.findings) != VERDICT_FAIL) {
        return false;
    }
    LIST_EACH(name, &LIST_LAST(&evaluation->run.rounds)->verifiers) {
        round_add(evaluation,
                  verification_of(&tally, (enum family)names_find(family_names, *name)));
    }
    return ok;
}
