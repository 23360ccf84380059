#include "base/os/install.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <limits.h>
#include <unistd.h>

char *install_path(struct pool *pool, const char *relative)
{
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0) {
        return path_join(pool, "/usr", relative);
    }
    const char *folder = path_parent(pool, program);
    if (text_ends_with(folder, "/" HOLDGATE_HELPER_DIR)) {
        folder = path_parent(pool, folder);
    }
    return path_join(pool, path_parent(pool, folder), relative);
}

char *install_helper_path(struct pool *pool, const char *program)
{
    return install_path(pool, path_join(pool, HOLDGATE_HELPER_DIR, program));
}
