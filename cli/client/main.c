/* holdgate-remote: what `holdgate` becomes under --server. */
#include "cli/client/remote.h"

#include "cli/dispatch.h"
#include "cli/reports.h"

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
        {arguments->signer != NULL, "--signer", "the service signs with its own"},
        {arguments->order.is_draft, "--draft",
         "the service starts a job by itself, once it has any approval that it needs"},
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
    struct remote remote = {.blobs.workspace = &remote.workspace};
    if (!call->arguments.server) {
        return error_set(err, ERROR_USAGE, "this program is started by `holdgate --server`");
    }
    call->operations = &remote_operations;
    call->remote = &remote;
    call->gate = (struct gate){call->pool, .caller.origin = local_origin(call->pool)};
    bool ok = check_options(&call->arguments, err) &&
              client_open(&remote.client, call->pool, call->arguments.server, err);
    remote.client.is_quiet = call->arguments.is_quiet;
    ok = ok && command->run(call, err) && reports_finish(call, err);
    client_close(&remote.client);
    workspace_remove(&remote.workspace);
    pool_free(&remote.run_pool);
    json_decref(remote.report);
    call->remote = NULL;
    return ok;
}

int main(int argc, char **argv)
{
    return dispatch_main(argc, argv, execute);
}
