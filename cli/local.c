/* The operations, on a store of this machine's. */
#include "cli/operations.h"

#include "base/text/text.h"
#include "quarantine/maintenance/gc.h"
#include "quarantine/release/publish.h"
#include "quarantine/release/release.h"
#include "quarantine/review/reverify.h"
#include "quarantine/review/warnings.h"
#include "report/attest/attester.h"
#include "report/json.h"
#include "service/hosted/delivery.h"
#include "service/hosted/policy_folder.h"

static bool make(struct invocation *call, bool is_job, struct run *out, struct error *err)
{
    const char *folder = call->arguments.service.policies;
    struct order order = call->arguments.order;
    if (folder) {
        return policy_folder_find(call->pool, folder, DEFAULT_PROJECT, order.policy_path,
                                  &order.policy_path, err) &&
               delivery_see_through(&call->gate, &order, is_job, out, err) &&
               gate_publish_automatically(&call->gate, out, err);
    }
    return (is_job ? gate_run : gate_submit)(&call->gate, &order, out, err) &&
           gate_publish_automatically(&call->gate, out, err);
}

static bool retry(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return gate_retry(&call->gate, name, call->arguments.is_reconciled, out, err) &&
           gate_publish_automatically(&call->gate, out, err);
}

static bool load(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return gate_load(&call->gate, call->pool, name, out, err);
}

static bool await(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return gate_wait(&call->gate, name ? name : out->request.attempt_id,
                     arguments_wait_options(&call->arguments), out, err);
}

static bool publish(struct invocation *call, const char *name, const char *target, struct run *out,
                    struct error *err)
{
    return gate_publish(&call->gate, name, target, call->arguments.order.destination.may_replace,
                        out, err);
}

static bool settle(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    const char *const *words = call->arguments.operands.items;
    return gate_settle(&call->gate, name, words[1], words[2], call->arguments.reason, out, err);
}

static bool release(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    const char *path = call->arguments.order.destination.path;
    struct run released;
    if (text_starts_with(path, S3_SCHEME)) {
        return publish(call, name, path, out, err);
    }
    if (!gate_release(&call->gate, name, &call->arguments.order.destination, &released, err)) {
        return false;
    }
    *out = released;
    return true;
}

static bool cancel(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return gate_cancel(&call->gate, name, out, err);
}

static bool expire(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return gc_expire(&call->gate, name, call->arguments.reason, out, err) &&
           gc_collect(&call->gate, &(struct collection){0}, err);
}

static bool review(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    struct review decision;
    return review_from_arguments(&call->arguments, &decision, err) &&
           gate_review(&call->gate, name, &decision, out, err) &&
           gate_publish_automatically(&call->gate, out, err);
}

static bool approve(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return load(call, name, out, err) &&
           gate_approve(&call->gate, out, approval_from_arguments(&call->arguments),
                        call->arguments.reason, err);
}

static bool reverify(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return gate_reverify(&call->gate, name, call->arguments.order.policy_path, out, err) &&
           gate_publish_automatically(&call->gate, out, err);
}

static bool rollback(struct invocation *call, const char *name, struct run *out,
                     struct recall *out_recall, struct error *err)
{
    return gate_rollback(&call->gate, name, call->arguments.reason, out,
                         call->arguments.removes ? out_recall : NULL, err);
}

static bool list(struct invocation *call, struct run_page *out, struct error *err)
{
    return gate_list(&call->gate, call->pool, &call->arguments.filter, out, err);
}

static bool policies(struct invocation *call, struct texts *out, UNUSED struct error *err)
{
    *out = policy_folder_names(call->pool, call->arguments.service.policies, DEFAULT_PROJECT);
    return true;
}

static bool boundary(struct invocation *call, const char *name, struct boundary *out,
                     struct error *err)
{
    struct run run;
    struct policy policy;
    if (!gate_load_for_approval(&call->gate, name, &run, &policy, err)) {
        return false;
    }
    *out = boundary_of(call->pool, &run.request, &policy);
    return true;
}

static bool diff(struct invocation *call, const char *before, const char *after,
                 struct comparison *out, struct error *err)
{
    const struct gate *gate = &call->gate;
    struct run old;
    struct run new;
    return gate_load_pinned(gate, call->pool, after, &new, err) &&
           (before ? gate_load_pinned(gate, call->pool, before, &old, err)
                   : gate_last_released(gate, &new, &old, err)) &&
           gate_diff(gate, &old, &new, call->arguments.wants_all ? NO_LIMIT : USUAL_DIFF_LIMIT, out,
                     err);
}

static struct texts warnings(const struct invocation *call, const struct run *run)
{
    return gate_warnings(&call->gate, run);
}

static const char *address(UNUSED const struct invocation *call)
{
    return NULL;
}

static json_t *report(const struct invocation *call, const struct run *run)
{
    return report_run(&call->gate, run, (struct report_form){call->arguments.wants_compact});
}

static bool logs(struct invocation *call, const char *name, json_t **out, struct error *err)
{
    struct run run;
    if (!gate_load_pinned(&call->gate, call->pool, name, &run, err) ||
        !run_check_bytes_kept(&run, err)) {
        return false;
    }
    *out = report_logs(&call->gate, &run, call->arguments.logs_from);
    return true;
}

static bool attest(struct invocation *call, const char *name, json_t **out, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    AUTO_KEY key = {0};
    struct run run;
    if (!key_load_for_signing(arguments->key, arguments->signer, &key, err) ||
        !load(call, name, &run, err)) {
        return false;
    }
    key.quotes_signer = true;
    return attest_run(&call->gate, &key, &run, arguments->predicate, out, err);
}

static bool cat(struct invocation *call, const char *name, const char *path,
                const struct text_sink *sink, json_t **out, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct reading reading = {path, arguments->wants_all ? NO_LIMIT : USUAL_CAT_LIMIT,
                              arguments->form ? FORM_DOCUMENT : FORM_TEXT, arguments->section,
                              arguments->line};
    struct run run;
    struct preview preview;
    if (!gate_load_pinned(&call->gate, call->pool, name, &run, err) ||
        !gate_cat(&call->gate, &run, &reading, sink, &preview, err)) {
        return false;
    }
    *out = report_preview(&run, path, &preview);
    return true;
}

const struct operations local_operations = {
    .make = make,
    .retry = retry,
    .load = load,
    .wait = await,
    .release = release,
    .publish = publish,
    .settle = settle,
    .cancel = cancel,
    .expire = expire,
    .review = review,
    .approve = approve,
    .reverify = reverify,
    .rollback = rollback,
    .list = list,
    .policies = policies,
    .boundary = boundary,
    .diff = diff,
    .warnings = warnings,
    .address = address,
    .report = report,
    .logs = logs,
    .attest = attest,
    .cat = cat,
};
