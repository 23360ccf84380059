/* holdgate-remote: what `holdgate` becomes under --server. */
#include "cli/client/remote.h"

#include "cli/dispatch.h"
#include "cli/reports.h"

static const struct {
    command_fn *local;
    remote_fn *remote;
} twins[] = {
    {command_run, remote_run},           {command_submit, remote_submit},
    {command_wait, remote_wait},         {command_release, remote_release},
    {command_list, remote_list},         {command_show, remote_show},
    {command_logs, remote_logs},         {command_cat, remote_cat},
    {command_diff, remote_diff},         {command_review, remote_review},
    {command_approve, remote_approve},   {command_cancel, remote_cancel},
    {command_reverify, remote_reverify}, {command_rollback, remote_rollback},
    {command_attest, remote_attest},     {command_retry, remote_retry},
};

static bool check_options(const struct arguments *arguments, struct error *err)
{
    const struct {
        bool is_given;
        const char *name;
        const char *why;
    } barred[] = {
        {arguments->order.skipped.count > 0, "--skip",
         "only the service's policies say what is checked"},
        {arguments->signatures != NULL, "--signatures", "the service uses its own"},
        {arguments->key != NULL, "--key", "the service signs with its own"},
        {arguments->order.is_draft, "--draft",
         "the service starts a job by itself, once it has any approval that it needs"},
        {arguments->removes, "--remove",
         "the service cannot reach the folders that a run was released to"},
    };
    for (size_t i = 0; i < COUNT_OF(barred); i++) {
        if (barred[i].is_given) {
            return error_set(err, ERROR_USAGE, "%s does not go with --server: %s", barred[i].name,
                             barred[i].why);
        }
    }
    return true;
}

static bool execute(struct invocation *call, const struct command *command, struct error *err)
{
    struct remote remote = {call, .blobs.workspace = &remote.workspace};
    remote_fn *twin = NULL;
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        twin = twins[i].local == command->run ? twins[i].remote : twin;
    }
    if (!twin || !call->arguments.server) {
        return error_set(err, ERROR_USAGE, "this program is started by `holdgate --server`");
    }
    call->gate = (struct gate){call->pool, .caller.origin = local_origin(call->pool)};
    bool ok = check_options(&call->arguments, err) &&
              client_open(&remote.client, call->pool, call->arguments.server, err);
    remote.client.is_quiet = call->arguments.is_quiet;
    ok = ok && twin(&remote, err) && reports_finish(call, err);
    client_close(&remote.client);
    workspace_remove(&remote.workspace);
    pool_free(&remote.run_pool);
    json_decref(call->gate.relayed_report);
    return ok;
}

int main(int argc, char **argv)
{
    return dispatch_main(argc, argv, execute);
}
