#include "base/os/progress.h"

#include "base/os/clock.h"
#include "base/text/text.h"

#include <stdio.h>

static struct {
    void (*listener)(const struct progress *progress);
    struct progress now;
    char name[1024];
    bool hides_names;
    int64_t due_ms;
} state;

void progress_listen(void (*listener)(const struct progress *progress))
{
    state.listener = listener;
}

bool progress_is_shown(void)
{
    return state.now.activity != NULL;
}

void progress_at(const char *activity, const char *name)
{
    if (state.listener) {
        int64_t bytes = text_equal(activity, state.now.activity) ? state.now.bytes : 0;
        snprintf(state.name, sizeof(state.name), "%s", name && !state.hides_names ? name : "");
        state.now = (struct progress){activity, state.name, bytes};
        progress_add(0);
    }
}

void progress_add(int64_t bytes)
{
    if (!state.now.activity) {
        return;
    }
    state.now.bytes += bytes;
    if (clock_ms_until(state.due_ms) == 0) {
        state.due_ms = clock_monotonic_ms() + PROGRESS_INTERVAL_MS;
        state.listener(&state.now);
    }
}

void progress_pause(void)
{
    if (state.now.activity) {
        state.now = (struct progress){0};
        state.listener(&state.now);
    }
}

void progress_hide_names(void)
{
    if (state.listener) {
        state.hides_names = true;
    }
}
