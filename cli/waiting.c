#include "cli/waiting.h"

#include "base/os/clock.h"
#include "base/text/text.h"

#include <stdio.h>

/* A wait for people would go on from the approval through the job and the review, unannounced. */
#define APPROVAL_INTERVAL_MS (2 * SECOND_MS)

static void tell(const struct invocation *call, const struct run *run)
{
    bool is_held = run_state(run) == STATE_SUCCEEDED_UNVERIFIED;
    const char *id = run->request.run_id;
    const char *reason = LIST_LAST(&run->history)->reason;
    const char *server = call->operations->address(call);
    const char *where =
        server ? pool_format(call->pool, "%s/#/runs/%s", server, id)
               : pool_format(call->pool, "holdgate %s %s", is_held ? "show" : "approve", id);
    fprintf(stderr, "holdgate: run %s is held: %s\nholdgate: waiting for %s: %s\n",
            text_escape(call->pool, id), text_escape(call->pool, reason ? reason : ""),
            is_held ? "a reviewer" : "an approver", text_escape(call->pool, where));
}

static bool wait_up_to(const struct invocation *call, const char *name, struct wait_options wait,
                       struct run *out, struct error *err)
{
    struct invocation one = *call;
    one.arguments.waits_for_review = wait.is_for_people;
    one.arguments.timeout_ms =
        wait.deadline_ms == NO_DEADLINE ? -1 : MAX(0, wait.deadline_ms - clock_monotonic_ms());
    return call->operations->wait(&one, name, out, err);
}

bool wait_and_tell(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    struct wait_options whole = arguments_wait_options(&call->arguments);
    enum state told = STATE_COUNT;
    bool ok = wait_up_to(call, name, (struct wait_options){whole.deadline_ms}, out, err);
    while (ok) {
        enum state state = run_state(out);
        bool is_held = state == STATE_SUCCEEDED_UNVERIFIED;
        if (whole.is_for_people && (is_held || state == STATE_AWAITING_APPROVAL) && state != told &&
            !call->arguments.is_quiet) {
            tell(call, out);
        }
        if (!wait_goes_on(whole, state, state_is_active(state))) {
            break;
        }
        told = state;
        struct wait_options next = {whole.deadline_ms, !state_is_active(state)};
        if (state_is_waiting(state)) {
            int64_t soon = clock_monotonic_ms() + APPROVAL_INTERVAL_MS;
            next.deadline_ms =
                whole.deadline_ms == NO_DEADLINE ? soon : MIN(soon, whole.deadline_ms);
        }
        ok = wait_up_to(call, NULL, next, out, err);
    }
    return ok;
}
