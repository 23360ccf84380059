#include "verifiers/reader/member_path.h"

#include "base/text/text.h"

#include <string.h>

#define SEPARATOR "!/"

static const char *without_dots(const char *name)
{
    while (text_starts_with(name, "./")) {
        name += strlen("./");
    }
    return name;
}

static bool leads(const char *name, const char *path)
{
    return text_starts_with(path, name) &&
           (path[strlen(name)] == '\0' || text_starts_with(path + strlen(name), SEPARATOR));
}

static bool report_missing(const struct texts *names, const char *path, const char *holder,
                           struct error *err)
{
    AUTO_POOL pool = {0};
    const char *separator = strstr(path, SEPARATOR);
    const char *name = separator ? pool_bytes(&pool, path, (size_t)(separator - path)) : path;
    const char *nearest = text_nearest(name, names);
    return error_set(err, ERROR_NOT_FOUND, "%s holds no \"%s\"%s", holder, name,
                     nearest ? pool_format(&pool, " (did you mean \"%s\"?)", nearest) : "");
}

bool member_path_step(const struct texts *names, const char *path, const char *holder,
                      struct path_step *out, struct error *err)
{
    const char *best = NULL;
    struct path_step step = {0};
    path = without_dots(path);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = without_dots(names->items[i]);
        if (leads(name, path) && (!best || strlen(name) >= strlen(best))) {
            step = (struct path_step){i, text_equal(name, best) ? step.namesakes + 1 : 0};
            best = name;
        }
    }
    if (!best) {
        return report_missing(names, path, holder, err);
    }
    const char *after = path + strlen(best);
    step.rest = after[0] && after[strlen(SEPARATOR)] ? after + strlen(SEPARATOR) : NULL;
    *out = step;
    return true;
}
