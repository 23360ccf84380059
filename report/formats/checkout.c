#include "report/formats/checkout.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The way down from the current folder to `folder`: "" if it is that one, NULL if there is none. */
static const char *way_to(struct pool *pool, const char *folder)
{
    char here[PATH_MAX];
    char real[PATH_MAX];
    if (!getcwd(here, sizeof(here)) || !realpath(folder, real) || !path_is_within(real, here)) {
        return NULL;
    }
    const char *rest = real + strlen(here);
    return pool_text(pool, rest + (*rest == '/'));
}

static const char *find_file(struct pool *pool, const char *path)
{
    const char *way = way_to(pool, path_parent(pool, path));
    return path_join(pool, way ? way : "", path_base(path));
}

struct checkout checkout_of(const struct report_subject *subject)
{
    struct pool *pool = subject->pool;
    const struct request *request = &subject->run->request;
    struct checkout checkout = {pool, "holdgate-run"};
    if (request->sources.count > 0 && text_equal(request->sources.items[0].name, "policy")) {
        checkout.anchor = find_file(pool, request->sources.items[0].path);
    }
    LIST_EACH(path, &subject->paths) {
        struct stat status;
        if (lstat(*path, &status) != 0) {
            continue;
        }
        if (!S_ISDIR(status.st_mode)) {
            map_put(pool, &checkout.files, path_base(*path), find_file(pool, *path));
        } else if (way_to(pool, *path)) {
            LIST_ADD(pool, &checkout.folders, way_to(pool, *path));
        }
    }
    return checkout;
}

const char *checkout_find(const struct checkout *checkout, const char *name)
{
    const char *found = map_get(&checkout->files, name);
    for (size_t i = 0; !found && i < checkout->folders.count; i++) {
        AUTO_POOL scratch = {0};
        const char *path = path_join(&scratch, checkout->folders.items[i], name);
        struct stat status;
        found = lstat(path, &status) == 0 ? pool_text(checkout->pool, path) : NULL;
    }
    return found ? found : name;
}
