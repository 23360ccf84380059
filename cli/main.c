#include "base/os/environment.h"
#include "cli/dispatch.h"
#include "cli/operations.h"
#include "cli/reports.h"
#include "report/attest/attester.h"

#include <unistd.h>

static bool execute(struct invocation *call, const struct command *command, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    AUTO_STORE *store = NULL;
    struct store_address address = {0};
    if (arguments->server) {
        return become_helper(call->pool, "holdgate-remote", call->argv, err);
    }
    bool has_address = store_address_for(call, &address, err);
    if (has_address && address.ledger && !store_can_be_shared()) {
        return become_helper(call->pool, "holdgate-shared", call->argv, err);
    }
    bool only_caches = command->run == command_scan && (arguments->store || arguments->ledger);
    if ((command->needs_store || only_caches) &&
        (!has_address || !store_open(&address, STORE_WRITE, &store, err))) {
        return false;
    }
    call->operations = &local_operations;
    call->gate = (struct gate){
        .pool = call->pool,
        .store = only_caches ? NULL : store,
        .scan_cache = only_caches ? store->ledger : NULL,
        .store_location = address.folder,
        .signatures =
            arguments->signatures ? arguments->signatures : environment_get("HOLDGATE_SIGNATURES"),
        .caller = {local_actor(call->pool), .origin = local_origin(call->pool)},
        .echo_fd = arguments->is_quiet ? -1 : STDERR_FILENO,
        .attester = attester_for(arguments->key, arguments->signer, arguments->predicate),
    };
    if (call->gate.store) {
        gate_recover(&call->gate);
    }
    return command->run(call, err) && reports_finish(call, err);
}

int main(int argc, char **argv)
{
    return dispatch_main(argc, argv, execute);
}
