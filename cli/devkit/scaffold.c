/* `oracle new`: copies a template, and fills in @NAME@ and @PREFIX@. */
#include "cli/devkit/kit.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/install.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/intake/intake.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static void fill_in(const char *text, const struct pairs *blanks, struct buffer *out)
{
    while (*text) {
        const struct pair *found = NULL;
        LIST_EACH(blank, blanks) {
            found = text_starts_with(text, blank->key) ? blank : found;
        }
        buffer_add(out, found ? found->value : text, found ? strlen(found->value) : 1);
        text += found ? strlen(found->key) : 1;
    }
}

static bool copy_template(struct pool *pool, const char *name, const char *to,
                          const struct pairs *blanks, struct error *err)
{
    const char *from =
        install_path(pool, pool_format(pool, HOLDGATE_DATA_DIR "/templates/%s", name));
    struct intake template = {pool};
    if (!intake_named(&template, "", from, err)) {
        return error_blame(err, ERROR_SYSTEM);
    }
    LIST_EACH(file, &template.artifacts) {
        AUTO_BUFFER text = {0};
        AUTO_BUFFER filled = {0};
        const char *path = path_join(pool, to, file->path);
        bool ok = file_read(AT_FDCWD, path_join(pool, from, file->path), (size_t)MIB, &text);
        fill_in(buffer_text(&text), blanks, &filled);
        if (!ok || !folder_make_parents(AT_FDCWD, path, 0777) ||
            !file_create(AT_FDCWD, path, 0666, filled.bytes, filled.size)) {
            return error_errno(err, "cannot write %s", path);
        }
    }
    return true;
}

bool kit_new_oracle(struct pool *pool, const char *path, const char *language, struct error *err)
{
    const char *name = path_base(path_normalize(pool, path));
    if (!text_equal(language, "c") && !text_equal(language, "python")) {
        return error_set(err, ERROR_USAGE, "--lang takes c or python, not \"%s\"", language);
    }
    if (!name[0] || name[0] == '-' ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")]) {
        return error_set(err, ERROR_USAGE,
                         "an oracle's name is made of letters, digits, - and _, unlike \"%s\"",
                         name);
    }
    if (mkdir(path, 0777) != 0) {
        error_record_errno(err, "cannot make the folder %s", path);
        return error_blame(err, ERROR_INPUT);
    }
    struct pairs blanks = {0};
    pairs_set(pool, &blanks, "@NAME@", name);
    pairs_set(pool, &blanks, "@PREFIX@", path_normalize(pool, install_path(pool, ".")));
    return copy_template(pool, "common", path, &blanks, err) &&
           copy_template(pool, language, path, &blanks, err);
}
