#include "files.h"

#include "base/text/text.h"
#include "base/text/units.h"
#include "gains.h"
#include "tables.h"
#include "verifiers/compare/pairing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

/* A small package doubles in size for the most ordinary reasons. */
#define ALWAYS_ORDINARY (100 * KIB)

struct comparison {
    const holdgate_call *call;
    const struct bounds *bounds;
    struct spool spool;
    /* The subjects that are no archives, taken together as one package. */
    struct outline folder;
    size_t loose_count;
    int64_t loose_size_before;
    int64_t loose_size;
};

static struct item item_of(const holdgate_file *file, int fd)
{
    return (struct item){file->name, file->name, .bytes = {fd, 0, fd < 0 ? 0 : (int64_t)file->size},
                         .is_executable = file->is_executable};
}

static void check_size(const struct comparison *self, const holdgate_file *file, int64_t before,
                       int64_t after)
{
    struct bound bound = self->bounds->size;
    if (!bound_allows(bound, whole(before), whole(after)) &&
        (!bound.is_percent || llabs(after - before) > ALWAYS_ORDINARY)) {
        hold(self->call, "size", file, "%s went from %s to %s, by more than %s",
             file ? "unpacked, it" : "the files", size_format(before).text, size_format(after).text,
             bound.text);
    }
}

/* By their paths within the artifact. */
static struct named_list members_of(struct pool *pool, const struct inventory *inventory)
{
    struct named_list names = {0};
    for (size_t i = 1; i < inventory->count; i++) {
        const struct item *item = &inventory->items[i];
        const char *inner = item->path + strlen(inventory->items[0].path) + strlen("!/");
        LIST_ADD(pool, &names, (struct named){inner, item->bytes.size, item});
    }
    return names;
}

static void compare_members(const struct comparison *self, struct pool *pool,
                            const holdgate_file *file, const struct inventory *old,
                            const struct inventory *new)
{
    struct named_list before = members_of(pool, old);
    struct named_list after = members_of(pool, new);
    struct outline outline = {pool, .all_were_executable = before.count > 1};
    for (size_t i = 1; i < old->count; i++) {
        outline.all_were_executable &= old->items[i].is_executable;
    }
    LIST_EACH(item, new) {
        outline_add(&outline, item);
    }
    struct matches matches = pair_names(pool, &before, &after);
    LIST_EACH(match, &matches) {
        if (match->after) {
            gains_report(self->call, file, &outline, match->before, match->after);
        }
    }
}

static void compare_file(struct comparison *self, const holdgate_file *file)
{
    const holdgate_call *call = self->call;
    AUTO_POOL pool = {0};
    CLEANUP(close_descriptor) int fd = call_open(call, file);
    CLEANUP(close_descriptor) int old_fd = file->before ? call_open(call, file->before) : -1;
    struct inventory old = {0};
    self->spool.end = 0;
    struct inventory new = inventory_take(&pool, &self->spool, item_of(file, fd));
    bool is_archive = new.items[0].is_archive;
    if (file->before) {
        old = inventory_take(&pool, &self->spool, item_of(file->before, old_fd));
    }
    if (is_archive && !file->before) {
        hold(call, "unpaired", file, "the last release has nothing like it");
    } else if (file->before && is_archive != old.items[0].is_archive) {
        hold(call, "unreadable", file, "only one of it and %s, of the last release, is an archive",
             file->before->name);
    } else if (file->before && old.items[0].fault && !new.items[0].fault) {
        hold(call, "unreadable", file, "in the last release, %s", old.items[0].fault);
    } else {
        gains_report(call, file, &self->folder, old.items, new.items);
        compare_members(self, &pool, file, &old, &new);
        if (is_archive) {
            call_note(call, file, "compared_with", "%s", file->before->name);
            check_size(self, file, old.size, new.size);
        } else {
            self->loose_count++;
            self->loose_size_before += old.size;
            self->loose_size += new.size;
        }
    }
}

static void outline_folder(const holdgate_call *call, struct outline *out)
{
    out->all_were_executable = call->last_release->count > 1;
    for (size_t i = 0; i < call->last_release->count; i++) {
        out->all_were_executable &= call->last_release->items[i]->is_executable != 0;
    }
    for (size_t i = 0; i < call->artifacts->count; i++) {
        const holdgate_file *file = call->artifacts->items[i];
        if (outline_wants(file->name)) {
            CLEANUP(close_descriptor) int fd = call_open(call, file);
            struct item item = item_of(file, fd);
            outline_add(out, &item);
        }
    }
}

/* Files that are gone, or that have names which do not pair, were part of the folder too. */
static int64_t size_of_unpaired(const holdgate_call *call)
{
    int64_t size = 0;
    for (size_t i = 0; i < call->last_release->count; i++) {
        size += (int64_t)call->last_release->items[i]->size;
    }
    for (size_t i = 0; i < call->artifacts->count; i++) {
        const holdgate_file *before = call->artifacts->items[i]->before;
        size -= before ? (int64_t)before->size : 0;
    }
    return size;
}

void files_compare(const holdgate_call *call, const struct bounds *bounds)
{
    AUTO_POOL pool = {0};
    const holdgate_files *subjects = call->subjects;
    char name[] = "spool-XXXXXX";
    CLEANUP(close_descriptor) int fd = mkostemp(name, O_CLOEXEC);
    struct comparison self = {call, bounds, {fd}, {&pool}};
    if (fd < 0) {
        hold(call, "unreadable", NULL, "there is nowhere to unpack: %s", strerror(errno));
        return;
    }
    outline_folder(call, &self.folder);
    for (size_t i = 0; i < subjects->count; i++) {
        if (!is_table(subjects->items[i])) {
            compare_file(&self, subjects->items[i]);
        }
    }
    if (self.loose_count > 0) {
        bool is_folder = subjects->count > 1 || call->artifacts->count == 1;
        check_size(&self, NULL, self.loose_size_before + (is_folder ? size_of_unpaired(call) : 0),
                   self.loose_size);
    }
}
