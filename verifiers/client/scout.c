#include "verifiers/client/scout.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "base/os/parallel.h"
#include "verifiers/client/conversation.h"

#include <errno.h>
#include <poll.h>

enum {
    QUICK_LOAD_MS = 500 /* one that ends by then costs little to repeat */
};

static bool send_first_files(const struct conversation *talk, const struct blobs *blobs)
{
    struct greeting greeting;
    struct survey survey;
    struct indexes files = {0};
    bool is_our_fault = false;
    if (!channel_receive(talk->channel, talk->pool, &greeting_codec, &greeting, NULL,
                         talk->failure) ||
        !conversation_survey(talk, &survey)) {
        return false;
    }
    const struct artifacts *artifacts = &talk->plan->artifacts;
    for (size_t i = 0; i < artifacts->count && files.count < greeting_group_size(&greeting); i++) {
        if (artifact_has_bytes(&artifacts->items[i])) {
            LIST_ADD(talk->pool, &files, i);
        }
    }
    return conversation_send(talk, blobs, &files, &is_our_fault);
}

bool scout_meets_windows(const struct loader_link *loading, const struct workspace *workspace,
                         const struct inspection_order *order)
{
    struct pollfd watched[] = {{loading->worker.fd, POLLIN}, {interrupt_fd(), POLLIN}, {-1}};
    if (!loading->has_worker || !loading->defers_windows || parallel_thread_count() == 1 ||
        poll(watched, COUNT_OF(watched), QUICK_LOAD_MS) != 0) {
        return false;
    }
    AUTO_POOL pool = {0};
    CLEANUP(loader_stop) struct loader_link scout = {0};
    struct engine_config config = {.workspace = workspace, .defers_windows = true};
    struct inspection_plan plan = {order->plan.artifacts, .limits = order->plan.limits,
                                   .is_scouting = true};
    struct error ignored;
    if (!loader_ask_for_worker(&scout, &config, &ignored)) {
        return false;
    }
    scout.worker.deadline_ms = clock_monotonic_ms() + order->timeout_ms;
    watched[2].fd = scout.worker.fd; /* for its end, and not for what it says */
    return send_first_files(&(struct conversation){&scout.worker, &pool, &plan, &ignored},
                            order->blobs) &&
           poll(watched, COUNT_OF(watched), clock_ms_until(scout.worker.deadline_ms)) > 0 &&
           watched[2].revents &&
           loader_diagnose(&scout, &pool, &(struct error){.errnum = EPIPE},
                           &(struct helper_failure){0}) == FAULT_SOURCE_DEFERRAL;
}
