#include "quarantine/job/job.h"

#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "oracles/client.h"
#include "quarantine/job/credentials.h"
#include "quarantine/job/image.h"
#include "quarantine/job/network.h"
#include "quarantine/job/secrets.h"
#include "quarantine/job/streaming.h"
#include "quarantine/verify/masking.h"
#include "quarantine/verify/verify.h"
#include "runner/job/job.h"
#include "runner/network/client.h"

#include <errno.h>

struct execution {
    struct attempt *attempt;
    const struct job_policy *policy;
    struct pairs secrets;
    struct job job;
    struct sandbox *sandbox;
    struct broker broker;
    struct streaming streaming;
};

static bool gather_inputs(struct execution *self, struct error *err)
{
    struct attempt *attempt = self->attempt;
    struct artifacts inputs;
    struct read_only_view view;
    if (!network_fetch(&attempt->evaluation, &self->secrets, &self->job, err) ||
        !evaluation_inputs(&attempt->evaluation, &inputs, err) ||
        !read_only_view_make(attempt->evaluation.pool, &attempt->evaluation.blobs, &inputs, &view,
                             err)) {
        return false;
    }
    self->job.inputs_path = view.path;
    self->job.inputs_to_copy = self->policy->copy_inputs ? inputs : (struct artifacts){0};
    return true;
}

static bool gather_secrets(struct execution *self, struct error *err)
{
    struct attempt *attempt = self->attempt;
    if (!credentials_issue(attempt, &self->secrets, err)) {
        return false;
    }
    self->job.redactor = redactor_new(attempt->evaluation.pool, &self->secrets);
    LIST_EACH(variable, &self->policy->environment) {
        pairs_set(attempt->evaluation.pool, &self->job.environment, variable->key, variable->value);
    }
    LIST_EACH(variable, &attempt->run->request.environment) {
        pairs_set(attempt->evaluation.pool, &self->job.environment, variable->key, variable->value);
    }
    LIST_EACH(secret, &self->secrets) {
        pairs_set(attempt->evaluation.pool, &self->job.environment, secret->key, secret->value);
    }
    return true;
}

static bool check_required_controls(const struct execution *self, struct error *err)
{
    struct pairs controls = sandbox_controls(self->sandbox);
    self->attempt->run->receipt.controls = controls;
    LIST_EACH(name, &self->policy->require) {
        if (!text_equal(*name, "runtime") && !text_equal(pairs_get(&controls, *name), "enforced")) {
            error_record(err, ERROR_SYSTEM,
                         "the policy requires the %s limit to be enforced, and without a cgroup it "
                         "is weaker",
                         *name);
            return error_advise(err, "`holdgate doctor` says how to get a cgroup");
        }
    }
    return true;
}

static bool check_required_runtime(const struct job_policy *policy, struct error *err)
{
    if (!texts_have(&policy->require, "runtime") || (policy->image.path && !policy->mounts.count)) {
        return true;
    }
    error_record(err, ERROR_SYSTEM, "the policy requires a pinned runtime, and %s not pinned",
                 policy->image.path ? "mounts are" : "the host's own is");
    return error_advise(err, "make a new run, with a job.image and no job.mounts");
}

/* A blocked run names a program only if that was the trouble, which no retry would fix. */
static bool open_sandbox(struct execution *self, struct error *err)
{
    if (sandbox_prepare(self->attempt->evaluation.pool, &self->job, &self->sandbox, err)) {
        return true;
    }
    if (err->code == ERROR_INPUT) {
        self->attempt->run->receipt.program = self->job.command.items[0];
    }
    return false;
}

static bool check_program(const struct execution *self, struct error *err)
{
    const struct digest *approved = &self->attempt->run->request.program;
    struct digest found = sandbox_program(self->sandbox);
    if (digest_is_set(approved) && !digest_equal(approved, &found)) {
        error_record(err, ERROR_SYSTEM,
                     "the program %s has changed since the job was frozen for approval",
                     self->job.command.items[0]);
        return error_advise(err, "retry it, to ask for approval of the program as it is now");
    }
    return true;
}

static bool open_network(struct execution *self, struct error *err)
{
    AUTO_CLOSE int listener_fd = sandbox_take_proxy_fd(self->sandbox);
    return broker_serve(&self->broker, listener_fd, err);
}

/* Credentials come late, so that none is issued for a job that a cheaper step would stop. */
static bool prepare(struct execution *self, struct error *err)
{
    struct attempt *attempt = self->attempt;
    return check_required_runtime(self->policy, err) &&
           secrets_from_environment(&attempt->evaluation, &self->secrets, err) &&
           evaluation_mounts(&attempt->evaluation, &self->policy->mounts, &self->job.mounts, err) &&
           (!self->policy->image.path ||
            image_provide(&attempt->evaluation, &self->policy->image, &self->job, err)) &&
           (network_fetch_needs_secrets(self->policy)
                ? gather_secrets(self, err) && gather_inputs(self, err)
                : gather_inputs(self, err) && gather_secrets(self, err)) &&
           (!self->job.wants_proxy ||
            network_open(&attempt->evaluation, &self->policy->network, &self->secrets, &self->job,
                         &self->broker, err)) &&
           open_sandbox(self, err) && check_required_controls(self, err) &&
           check_program(self, err) && (!self->job.wants_proxy || open_network(self, err));
}

/* Returns false for a failure that is not the run's to record, such as a store out of reach. */
static bool block(struct attempt *attempt, const struct error *err)
{
    struct receipt *receipt = &attempt->run->receipt;
    if (err->code == ERROR_CANCELLED || err->errnum == ENOTCONN ||
        (!attempt_is_recorded(attempt) && err->code != ERROR_SYSTEM)) {
        return false;
    }
    receipt->end = END_SETUP_FAILED;
    receipt->cause = pool_text(attempt->evaluation.pool, err->message);
    receipt->remedy = err->remedy[0] ? pool_text(attempt->evaluation.pool, err->remedy) : NULL;
    attempt->run->has_receipt = true;
    return true;
}

static bool run_to_end(struct execution *self, struct error *err)
{
    struct attempt *attempt = self->attempt;
    CLEANUP(job_result_free) struct job_result result = {0};
    struct receipt *receipt = &result.receipt;
    sandbox_run(self->sandbox, interrupt_fd(), &result);
    if (receipt->end == END_CANCELLED) {
        interrupt_clear(); /* its output is still kept and inspected */
    }
    if (self->job.wants_proxy) {
        broker_finish(&self->broker, attempt->evaluation.pool, self->job.redactor,
                      &receipt->network, &receipt->cleanup_failures);
        mask_requests(&attempt->evaluation, &receipt->network);
    }
    for (size_t i = 0; i < COUNT_OF(result.logs); i++) {
        mask_log(&attempt->evaluation, result.logs[i].bytes, result.logs[i].size);
    }
    if (!blobs_stage_bytes(&attempt->evaluation.blobs, result.logs[0].bytes, result.logs[0].size,
                           &receipt->stdout_log.sha256, err) ||
        !blobs_stage_bytes(&attempt->evaluation.blobs, result.logs[1].bytes, result.logs[1].size,
                           &receipt->stderr_log.sha256, err)) {
        return false;
    }
    attempt->run->receipt = *receipt;
    attempt->run->has_receipt = true;
    return true;
}

static bool is_unchanged_copy(const struct artifacts *inputs, const struct artifact *artifact)
{
    const struct artifact *input = artifacts_find(inputs, artifact->path);
    return input && input->kind == artifact->kind &&
           digest_equal(&input->sha256, &artifact->sha256) &&
           input->executable == artifact->executable && text_equal(input->target, artifact->target);
}

static bool collect(struct execution *self, struct error *err)
{
    struct attempt *attempt = self->attempt;
    struct intake intake = intake_for_outputs(&attempt->evaluation);
    struct artifacts artifacts = {0};
    intake.may_unlock = true;
    intake.max_bytes = MIN(intake.max_bytes, self->job.limits.disk_bytes + MIB);
    if (!intake_folder(&intake, sandbox_output_fd(self->sandbox), err) ||
        !intake_finish(&intake, err)) {
        /* The message names a file, and the job chose that name. */
        return err->code != ERROR_CANCELLED &&
               error_set(
                   err, ERROR_SYSTEM, "%s",
                   redactor_apply(self->job.redactor, attempt->evaluation.pool, err->message));
    }
    intake_note_deleted(&intake, &self->job.inputs_to_copy);
    LIST_EACH(artifact, &intake.artifacts) {
        if (!is_unchanged_copy(&self->job.inputs_to_copy, artifact)) {
            LIST_ADD(attempt->evaluation.pool, &artifacts, *artifact);
        }
    }
    /* Only what has been screened may become part of the run, since a save keeps its bytes. */
    if (!secrets_screen(&attempt->evaluation, &self->secrets, &artifacts, &intake.notes, err)) {
        return false;
    }
    attempt->run->artifacts = artifacts;
    attempt->run->intake = intake.notes;
    return true;
}

/* Loading ClamAV is put off a little: a job that ends at once may leave nothing to scan. */
static void on_progress(void *context, const struct buffer logs[2])
{
    struct execution *self = context;
    if (self->streaming.next_ms == 0) {
        verifiers_warm_up(&self->attempt->evaluation);
    }
    streaming_update(&self->streaming, logs);
}

bool job_execute(struct attempt *attempt, struct error *err)
{
    const struct request *request = &attempt->run->request;
    struct execution self = {
        .attempt = attempt,
        .policy = &attempt->evaluation.policy.job,
        .job = {.name = request->attempt_id,
                .command = request->command,
                .limits = request->limits,
                .stdout_artifact = attempt->evaluation.policy.job.stdout_artifact,
                .tolerated_calls = attempt->evaluation.policy.job.tolerate,
                .wants_proxy = request->has_network,
                .echo_fd = attempt->evaluation.gate->echo_fd,
                .stdin_path = request->stdin_name
                                  ? path_join(attempt->evaluation.pool, "/in", request->stdin_name)
                                  : NULL,
                .on_progress = on_progress,
                .context = &self},
        .streaming = {attempt},
    };
    bool is_ready = prepare(&self, err) && interrupt_check(err);
    bool ok = is_ready ? attempt_enter(attempt, STATE_RUNNING, NULL, err) && run_to_end(&self, err)
                       : block(attempt, err);
    credentials_revoke(attempt, &self.secrets);
    ok = ok && (attempt->run->receipt.end == END_SETUP_FAILED || collect(&self, err));
    broker_stop(&self.broker);
    sandbox_closep(&self.sandbox);
    return ok;
}
