#include "cli/invocation.h"

#include "base/os/environment.h"
#include "base/os/install.h"
#include "base/text/path.h"
#include "cli/operations.h"
#include "quarantine/release/publish.h"

#include <stdlib.h>
#include <unistd.h>

bool wants_text(const struct invocation *call)
{
    return !call->arguments.wants_json && !call->arguments.is_quiet && !call->has_report_on_output;
}

enum exit_code exit_code_for_state(enum state state)
{
    if (state_is_releasable(state)) {
        return EXIT_DONE;
    }
    if (state == STATE_ARTIFACT_REJECTED || state == STATE_ROLLED_BACK) {
        return EXIT_REJECTED;
    }
    if (state == STATE_SUCCEEDED_UNVERIFIED) {
        return EXIT_UNVERIFIED;
    }
    return !state_has_ended(state) || state == STATE_BLOCKED ? EXIT_UNFINISHED : EXIT_JOB_FAILED;
}

enum exit_code exit_code_after_publishing(const struct run *run, enum exit_code usual)
{
    return publish_check_automatic(run, &(struct error){0}) ? usual : EXIT_BROKEN;
}

bool fail_by_state(struct invocation *call, const char *name, const struct error *err)
{
    struct run run;
    struct error first_one_matters;
    if (err->code == ERROR_REFUSED &&
        call->operations->load(call, name, &run, &first_one_matters)) {
        call->exit_code = exit_code_for_state(run_state(&run));
    }
    return false;
}

static bool choose_folder(const struct invocation *call, const char **out, struct error *err)
{
    const char *state = environment_get("XDG_STATE_HOME");
    *out = call->arguments.store ? call->arguments.store : environment_get("HOLDGATE_STORE");
    if (!*out && state && state[0] == '/') {
        *out = path_join(call->pool, state, "holdgate");
    }
    if (!*out && environment_get("HOME")) {
        *out = path_join(call->pool, environment_get("HOME"), ".local/state/holdgate");
    }
    return *out || error_set(err, ERROR_USAGE,
                             "HOME is not set, so name a store with --store or HOLDGATE_STORE");
}

/* By way of the environment, so that our helpers have it too, and no password is in their
 * arguments. */
bool store_address_for(const struct invocation *call, struct store_address *out, struct error *err)
{
    const char *folder = NULL;
    if (call->arguments.ledger) {
        setenv("HOLDGATE_LEDGER", call->arguments.ledger, true);
    }
    if (call->arguments.blobs) {
        setenv("HOLDGATE_BLOBS", call->arguments.blobs, true);
    }
    return choose_folder(call, &folder, err) && store_address_read(folder, out, err);
}

bool become_helper(struct pool *pool, const char *program, char **argv, struct error *err)
{
    const char *path = install_helper_path(pool, program);
    execv(path, argv);
    return error_errno(err, "cannot start %s", path);
}
