#include "quarantine/maintenance/doctor.h"

#include "base/os/fd.h"
#include "base/os/install.h"
#include "base/text/text.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/verify.h"
#include "runner/job/job.h"
#include "runner/limits.h"
#include "runner/network/client.h"
#include "store/ledger/ledger.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

const char *const health_names[] = {"missing", "weaker", "ok", NULL};

static const struct field diagnosis_fields[] = {
    FIELD(struct diagnosis, control),
    ENUM_FIELD(struct diagnosis, status, health_names),
    FIELD(struct diagnosis, detail),
    FIELD(struct diagnosis, fix),
};
const struct codec diagnosis_codec = CODEC(struct diagnosis, diagnosis_fields);

struct doctor {
    struct pool *pool;
    struct evaluation *evaluation;
    struct diagnoses found;
};

static void find(struct doctor *exam, const char *control, enum health status, const char *detail,
                 const char *fix)
{
    LIST_ADD(exam->pool, &exam->found,
             (struct diagnosis){control, status, pool_text(exam->pool, detail),
                                pool_text(exam->pool, fix)});
}

static bool setting_is(const char *path, const char *value)
{
    AUTO_BUFFER text = {0};
    return file_read(AT_FDCWD, path, 64, &text) && text_equal(buffer_text(&text), value);
}

static bool is_in_container(void)
{
    return access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0;
}

static const char *namespace_fix(struct pool *pool)
{
    if (is_in_container()) {
        return "Docker forbids user namespaces by default. Start the container with\n"
               "  --security-opt seccomp=unconfined --security-opt apparmor=unconfined\n"
               "  --security-opt systempaths=unconfined\n"
               "`scan` and `submit` work without them.";
    }
    if (setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n")) {
        return pool_format(
            pool,
            "AppArmor restricts user namespaces here. Allow them for Holdgate alone:\n"
            "  sudo cp %s /etc/apparmor.d/holdgate\n"
            "  sudo apparmor_parser -r /etc/apparmor.d/holdgate\n"
            "The profile must name this program's path, %s.",
            install_path(pool, "share/holdgate/apparmor/holdgate"),
            install_path(pool, "bin/holdgate"));
    }
    return "Jobs need Linux 5.12 or later, and user namespaces:\n"
           "  sudo sysctl user.max_user_namespaces=15000\n"
           "  sudo sysctl kernel.unprivileged_userns_clone=1    (older Debian kernels)\n"
           "`scan` and `submit` work without them.";
}

static void examine_limits(struct doctor *exam, const struct pairs *controls)
{
    static const enum limit by_cgroup[] = {LIMIT_CPU, LIMIT_MEMORY, LIMIT_PROCESSES};
    const char *fix = "Run Holdgate in a cgroup v2 of its own, with delegation:\n"
                      "  systemd-run --user --scope -p Delegate=yes holdgate run ...\n"
                      "On cgroup v1 only root can make groups.";
    for (size_t i = 0; i < COUNT_OF(by_cgroup); i++) {
        const char *name = limit_name(by_cgroup[i]);
        if (text_equal(pairs_get(controls, name), "enforced")) {
            find(exam, name, HEALTH_OK, "the job joined a cgroup that limits it", NULL);
        } else {
            find(exam, name, HEALTH_WEAKER, "no cgroup; rlimits and a watchdog stand in", fix);
            fix = NULL;
        }
    }
}

static void examine_broker(struct doctor *exam, struct sandbox *sandbox)
{
    AUTO_CLOSE int listener_fd = sandbox_take_proxy_fd(sandbox);
    struct broker broker = {0};
    struct error err;
    bool ok = broker_start(&broker, exam->evaluation->pool, &(struct network_rules){0},
                           &(struct pairs){0}, &err) &&
              broker_serve(&broker, listener_fd, &err);
    find(exam, "broker", ok ? HEALTH_OK : HEALTH_MISSING, ok ? "it starts, confined" : err.message,
         ok ? NULL : "Install Holdgate again.");
    broker_stop(&broker);
}

static void examine_sandbox(struct doctor *exam)
{
    struct evaluation *evaluation = exam->evaluation;
    struct job job = {
        .name = evaluation->run.request.attempt_id,
        .limits = limits_with_defaults((struct limits){0}, MINUTE_MS),
        .wants_proxy = true,
        .redactor = redactor_new(exam->pool, &(struct pairs){0}),
        .echo_fd = -1,
    };
    AUTO_SANDBOX *sandbox = NULL;
    CLEANUP(job_result_free) struct job_result result = {0};
    struct error err;
    LIST_ADD(exam->pool, &job.command, "true");
    if (!workspace_make_folder(&evaluation->workspace, exam->pool, "in", &job.inputs_path, &err) ||
        !sandbox_prepare(exam->pool, &job, &sandbox, &err)) {
        find(exam, "sandbox", HEALTH_MISSING, err.message, namespace_fix(exam->pool));
        return;
    }
    sandbox_run(sandbox, -1, &result);
    bool ok = receipt_exited_zero(&result.receipt);
    find(exam, "sandbox", ok ? HEALTH_OK : HEALTH_MISSING,
         ok ? "a job ran in seven namespaces, under seccomp" : result.receipt.cause,
         ok ? NULL : namespace_fix(exam->pool));
    examine_limits(exam, &result.receipt.controls);
    examine_broker(exam, sandbox);
}

static const struct finding *first_blocking(const struct verification *verification)
{
    LIST_EACH(finding, &verification->findings) {
        if (verdict_blocks(finding->verdict)) {
            return finding;
        }
    }
    return NULL;
}

/* A round on no artifacts still confines the worker, loads the signatures and scans the canary. */
static bool examine_checks(struct doctor *exam, struct error *err)
{
    round_begin(exam->evaluation);
    exam->evaluation->inspector.needs_every_signature = true;
    verifiers_warm_up(exam->evaluation);
    if (!verifiers_run(exam->evaluation, err)) {
        return false;
    }
    const struct verification *archive = run_verifier(&exam->evaluation->run, FAMILY_ARCHIVE);
    const struct verification *malware = run_verifier(&exam->evaluation->run, FAMILY_MALWARE);
    const struct finding *fault = first_blocking(archive);
    if (fault) {
        find(exam, "worker", HEALTH_MISSING, fault->message, fault->remedy);
        return true;
    }
    find(exam, "worker", HEALTH_OK,
         pool_format(exam->pool, "confined by %s", pairs_get(&archive->evidence, "confinement")),
         NULL);
    fault = first_blocking(malware);
    find(exam, "signatures", fault ? HEALTH_MISSING : HEALTH_OK,
         fault ? fault->message
               : pool_format(exam->pool, "%s in %s, age %s; the canary was found",
                             pairs_get(&malware->evidence, "signature_count"),
                             pairs_get(&malware->evidence, "signatures"),
                             pairs_get(&malware->evidence, "signatures_age")),
         fault ? fault->remedy : NULL);
    return true;
}

static void examine_store(struct doctor *exam, const struct store_address *address)
{
    AUTO_STORE *store = NULL;
    struct error err;
    bool ok = store_open(address, STORE_WRITE, &store, &err) && store_probe(store, &err);
    const char *name = ok && store->is_shared
                           ? pool_format(exam->pool, "%s and %s", store->name, address->blobs)
                       : ok ? store->name
                            : NULL;
    find(exam, "store", ok ? HEALTH_OK : HEALTH_MISSING, ok ? name : err.message,
         ok || !err.remedy[0] ? NULL : err.remedy);
}

struct diagnoses doctor_examine(const struct gate *gate, const struct store_address *address)
{
    AUTO_EVALUATION evaluation = {0};
    struct doctor exam = {gate->pool, &evaluation};
    struct error err;
    bool ok = evaluation_open(&evaluation, gate, &err) &&
              bundle_load(&evaluation, NULL, &(struct pairs){0}, &err);
    if (ok) {
        examine_sandbox(&exam);
    }
    if (!ok || !examine_checks(&exam, &err)) {
        find(&exam, "temporary", HEALTH_MISSING, err.message, "Set TMPDIR to a writable folder.");
    }
    examine_store(&exam, address);
    return exam.found;
}

bool doctor_check_sandbox(const struct gate *gate, struct error *err)
{
    AUTO_EVALUATION evaluation = {0};
    struct doctor exam = {gate->pool, &evaluation};
    if (!evaluation_open(&evaluation, gate, err)) {
        return false;
    }
    examine_sandbox(&exam);
    const struct diagnosis *sandbox = exam.found.items;
    return sandbox->status == HEALTH_OK || error_set(err, ERROR_SYSTEM, "%s", sandbox->detail);
}
