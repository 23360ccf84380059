#include "base/os/install.h"

#include "base/text/path.h"

#include <limits.h>
#include <unistd.h>

char *install_path(struct pool *pool, const char *relative)
{
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0) {
        return path_join(pool, "/usr", relative);
    }
    return path_join(pool, path_parent(pool, path_parent(pool, program)), relative);
}
