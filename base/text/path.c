#include "base/text/path.h"

#include "base/data/list.h"
#include "base/text/text.h"

#include <string.h>

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *base = path_base(path);
    const char *dot = strrchr(base, '.');
    return dot && dot != base ? dot + 1 : "";
}

char *path_parent(struct pool *pool, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash) {
        return pool_text(pool, ".");
    }
    return pool_bytes(pool, path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_join(struct pool *pool, const char *folder, const char *name)
{
    if (name[0] == '/' || folder[0] == '\0') {
        return pool_text(pool, name);
    }
    return pool_format(pool, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

char *path_normalize(struct pool *pool, const char *path)
{
    AUTO_POOL scratch = {0};
    struct texts parts = {0};
    bool absolute = path[0] == '/';
    char *rest = pool_text(&scratch, path);
    for (const char *part = NULL; (part = strsep(&rest, "/"));) {
        bool up = strcmp(part, "..") == 0;
        if (up && parts.count > 0 && strcmp(*LIST_LAST(&parts), "..") != 0) {
            parts.count--;
        } else if (part[0] != '\0' && strcmp(part, ".") != 0 && !(up && absolute)) {
            LIST_ADD(&scratch, &parts, part);
        }
    }
    const char *start = absolute ? "/" : parts.count == 0 ? "." : "";
    return pool_format(pool, "%s%s", start, texts_join(&scratch, &parts, "/"));
}

bool path_is_plain(const char *path)
{
    for (;;) {
        size_t length = strcspn(path, "/");
        if (length <= 2 && strspn(path, ".") >= length) {
            return false;
        }
        if (path[length] == '\0') {
            return true;
        }
        path += length + 1;
    }
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '\0' || path[length] == '/');
}
