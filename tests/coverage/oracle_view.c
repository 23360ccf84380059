/*
 * Linked only into a coverage build, with --wrap. A plugin is loaded after its call is confined,
 * and must then be able to open its counters.
 */
#include "runner/confine/confine.h"

const char *__llvm_profile_get_path_prefix(void);
__typeof__(confine_oracle) __real_confine_oracle, __wrap_confine_oracle;

bool __wrap_confine_oracle(const char *folder, struct view *view, int *out_listener,
                           struct error *err)
{
    static struct pool pool;
    view_add(&pool, view, __llvm_profile_get_path_prefix(), ACCESS_WRITE);
    return __real_confine_oracle(folder, view, out_listener, err);
}
