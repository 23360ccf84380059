/* holdgate-unpack: unpacks an image, confined to the folder that it fills. */
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "runner/confine/confine.h"
#include "runner/helper.h"
#include "runner/image/manifest.h"
#include "runner/image/tarball.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEMBERS "members"
#define LAYER_COPY "layer"

struct unpacker {
    struct channel channel;
    struct pool pool;
    struct unpack_request request;
    int given_fd;
    int members_fd; /* the tarball's own, unpacked */
    struct image_plan plan;
};

static int ask_for_blob(struct unpacker *self, const char *name)
{
    struct unpack_message message = {0};
    struct attached_fds blob = {{-1}};
    struct error ignored;
    bool ok = digest_parse(path_base(name), &message.wanted) &&
              channel_send(&self->channel, &unpack_message_codec, &message, NULL, &ignored) &&
              channel_receive(&self->channel, &self->pool, &unpack_message_codec, &message, &blob,
                              &ignored);
    errno = ENOENT;
    return ok && blob.count > 0 ? blob.fds[0] : -1;
}

static int open_part(struct unpacker *self, const char *name)
{
    if (!self->request.is_layout) {
        /* `docker save` writes a repeated layer as a link to the first. */
        AUTO_POOL pool = {0};
        const char *path = root_resolve(&pool, self->members_fd, name);
        return path ? openat(self->members_fd, path, O_RDONLY | O_CLOEXEC) : -1;
    }
    if (text_equal(name, "index.json")) {
        return lseek(self->given_fd, 0, SEEK_SET) == 0 ? dup(self->given_fd) : -1;
    }
    return ask_for_blob(self, name);
}

static bool read_document(void *context, const char *name, struct buffer *out)
{
    AUTO_CLOSE int fd = open_part(context, name);
    return fd >= 0 && fd_read_all(fd, LARGEST_IMAGE_DOCUMENT, out);
}

static int make_folder(const char *name)
{
    return mkdir(name, 0755) == 0 ? folder_open(AT_FDCWD, name) : -1;
}

/* A layout's files can change under us, so there what gets unpacked is the copy that was hashed. */
static bool open_checked(struct unpacker *self, const struct layer *layer, int *out_fd,
                         struct error *err)
{
    AUTO_CLOSE int fd = open_part(self, layer->name);
    AUTO_CLOSE int copy = -1;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        return error_errno(err, "cannot read it");
    }
    if (status.st_size > self->request.max_bytes) {
        return error_set(err, ERROR_SYSTEM, "it is over checks.archives.max_expanded");
    }
    if (self->request.is_layout &&
        ((copy = open(LAYER_COPY, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0 ||
         unlink(LAYER_COPY) != 0)) {
        return error_errno(err, "cannot copy it");
    }
    struct digest found;
    int64_t size = 0;
    if (!digest_copy(fd, copy, &found, &size, err) ||
        (layer->is_diff_id && !digest_equal(&found, &layer->sha256) &&
         !tarball_digest(fd, &found, err))) {
        return false;
    }
    *out_fd = fd_take(copy >= 0 ? &copy : &fd);
    return digest_equal(&found, &layer->sha256) ||
           error_set(err, ERROR_SYSTEM, "it is damaged: its bytes have the SHA-256 %s", found.hex);
}

static bool apply_layers(struct unpacker *self, struct error *err)
{
    struct allowance allowance = {self->request.max_entries, self->request.max_bytes};
    AUTO_CLOSE int root_fd = make_folder(IMAGE_ROOT);
    if (root_fd < 0) {
        return error_errno(err, "cannot make its root");
    }
    LIST_EACH(layer, &self->plan.layers) {
        AUTO_CLOSE int fd = -1;
        if (!open_checked(self, layer, &fd, err) ||
            !tarball_unpack(fd, root_fd, true, &allowance, err)) {
            return error_wrap(err, "layer %s", layer->sha256.hex);
        }
    }
    /* No layer need have WORKDIR. If it cannot be made, only a job that starts there is stopped. */
    const char *folder = self->plan.settings.folder;
    if (folder && (folder = root_resolve(&self->pool, root_fd, folder))) {
        folder_make(root_fd, folder, 0755);
    }
    return true;
}

static bool unpack_members(struct unpacker *self, struct error *err)
{
    struct allowance allowance = {self->request.max_entries, self->request.max_bytes};
    self->members_fd = make_folder(MEMBERS);
    return (self->members_fd >= 0 || error_errno(err, "cannot make a folder for it")) &&
           tarball_unpack(self->given_fd, self->members_fd, false, &allowance, err);
}

/* A root file system may happen to have a manifest at its top. */
static bool is_plain_root(const struct image_source *source)
{
    return access(MEMBERS "/usr", F_OK) == 0 || access(MEMBERS "/bin", F_OK) == 0 ||
           !manifest_is_present(source);
}

static bool unpack(struct unpacker *self, struct error *err)
{
    const struct unpack_request *request = &self->request;
    struct image_source source = {read_document, self};
    if (!request->is_layout && !unpack_members(self, err)) {
        return false;
    }
    if (!request->is_layout && is_plain_root(&source)) {
        self->plan.is_found = !digest_is_set(&request->pin);
        return rename(MEMBERS, IMAGE_ROOT) == 0 || error_errno(err, "cannot make its root");
    }
    return manifest_plan(&self->pool, &source, &request->pin, &self->plan, err) &&
           (!self->plan.is_found || request->only_finds || apply_layers(self, err));
}

static bool finish(struct unpacker *self, struct error *err)
{
    const char *settings = codec_dump(&self->pool, &image_settings_codec, &self->plan.settings);
    return (tree_remove(AT_FDCWD, MEMBERS) &&
            file_create(AT_FDCWD, IMAGE_SETTINGS, 0644, settings, strlen(settings))) ||
           error_errno(err, "cannot write its settings");
}

int main(void)
{
    struct unpacker self = {.channel = helper_attach()};
    struct attached_fds given = {{-1}};
    struct view view = {0};
    struct error err;
    setlocale(LC_CTYPE, "C.UTF-8");
    umask(022);

    bool ok = channel_receive(&self.channel, &self.pool, &unpack_request_codec, &self.request,
                              &given, &err);
    self.given_fd = given.fds[0];
    ok = ok && confine_in_folder(&self.pool, self.request.folder, &view, FILTER_UNPACKER, &err) &&
         unpack(&self, &err) && finish(&self, &err);
    struct unpack_message last = {
        .problem = ok ? NULL : pool_text(&self.pool, err.message),
        .is_found = self.plan.is_found,
        .offered = self.plan.offered,
    };
    channel_send(&self.channel, &unpack_message_codec, &last, NULL, &err);
    _exit(EXIT_SUCCESS);
}
