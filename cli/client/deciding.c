/* Deciding about a service's runs. */
#include "cli/client/remote.h"

#include "cli/bulk.h"
#include "cli/commands/deciding.h"
#include "cli/print.h"
#include "cli/text_report.h"

static bool check_single(const struct remote *remote, const struct texts *names, struct error *err)
{
    return !is_bulk(remote->call, names) ||
           error_set(err, ERROR_USAGE, "with --server, this takes one run at a time");
}

/* Takes the reference. */
static bool post_and_show(struct remote *remote, const char *name, const char *rest, json_t *body,
                          struct error *err)
{
    if (!remote_ask(remote, name, rest, body, err)) {
        return false;
    }
    show_run(remote->call, &remote->run);
    return true;
}

bool remote_review(struct remote *remote, struct error *err)
{
    const struct arguments *arguments = &remote->call->arguments;
    struct texts names = {arguments->operands.items, arguments->operands.count - 1};
    struct review review;
    return review_from_arguments(arguments, &review, err) && check_single(remote, &names, err) &&
           post_and_show(remote, names.items[0], "/review",
                         json_pack("{s:s, s:o, s:b}", "decision", *LIST_LAST(&arguments->operands),
                                   "reason", json_from_text(review.reason), "pilot",
                                   review.is_pilot),
                         err);
}

bool remote_approve(struct remote *remote, struct error *err)
{
    const struct arguments *arguments = &remote->call->arguments;
    AUTO_CALL call = {client_run_path(&remote->client, arguments->operands.items[0], "/boundary")};
    struct boundary boundary;
    return client_call(&remote->client, &call, err) &&
           codec_decode(remote->call->pool, &boundary_codec, call.reply, &boundary, err) &&
           confirm_approval(remote->call, &boundary, err) &&
           post_and_show(remote, boundary.attempt_id ? boundary.attempt_id : "", "/approve",
                         json_pack("{s:s, s:o}", "decision",
                                   arguments->refuses ? "refuse" : "approve", "reason",
                                   json_from_text(arguments->reason)),
                         err);
}

bool remote_cancel(struct remote *remote, struct error *err)
{
    return post_and_show(remote, remote->call->arguments.operands.items[0], "/cancel",
                         json_object(), err);
}

bool remote_rollback(struct remote *remote, struct error *err)
{
    const struct arguments *arguments = &remote->call->arguments;
    if (!remote_ask(remote, arguments->operands.items[0], "/rollback",
                    json_pack("{s:o}", "reason", json_from_text(arguments->reason)), err)) {
        return false;
    }
    json_object_update_new(remote->call->gate.relayed_report,
                           json_pack("{s:[], s:[]}", "removed", "kept"));
    show_run(remote->call, &remote->run);
    return true;
}

bool remote_reverify(struct remote *remote, struct error *err)
{
    const struct arguments *arguments = &remote->call->arguments;
    if (!check_single(remote, &arguments->operands, err)) {
        return false;
    }
    const char *name = arguments->operands.items[0];
    if (!post_and_show(remote, name, "/reverify",
                       json_pack("{s:o}", "policy", json_from_text(arguments->order.policy_path)),
                       err)) {
        return remote_fail_by_state(remote, name, err);
    }
    remote->call->exit_code = exit_code_for_state(run_state(&remote->run));
    return true;
}

bool remote_attest(struct remote *remote, struct error *err)
{
    const struct arguments *arguments = &remote->call->arguments;
    const char *name = arguments->operands.items[0];
    AUTO_CALL call = {client_run_path(&remote->client, name, "/attest"),
                      .body = json_pack("{s:o}", "predicate", json_from_text(arguments->predicate)),
                      .may_repeat = true};
    if (!client_call(&remote->client, &call, err)) {
        return remote_fail_by_state(remote, name, err);
    }
    print_json(json_incref(call.reply));
    return true;
}
