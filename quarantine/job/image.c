#include "quarantine/job/image.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/text/path.h"
#include "store/node/images.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct source {
    struct evaluation *evaluation;
    const struct digest *pin;
    const char *path;
    bool is_layout;
    int fd; /* the tarball, or a layout's index.json */
    struct stat status;
    struct digest sha256; /* of the tarball */
};

/* Fails through errno, which is EINVAL for a FIFO or a device. */
static int open_file(const char *path, int flags, struct stat *out_status)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | flags);
    if (fd < 0 || fstat(fd, out_status) != 0) {
        return -1;
    }
    errno = S_ISDIR(out_status->st_mode) ? EISDIR : EINVAL;
    return S_ISREG(out_status->st_mode) ? fd_take(&fd) : -1;
}

static bool open_source(struct source *self, struct error *err)
{
    self->fd = open_file(self->path, 0, &self->status);
    self->is_layout = self->fd < 0 && errno == EISDIR;
    if (self->is_layout) {
        self->fd = open_file(path_join(self->evaluation->pool, self->path, "index.json"), 0,
                             &self->status);
    }
    if (self->fd < 0 && (errno == EINVAL || (self->is_layout && errno == ENOENT))) {
        return error_set(err, ERROR_POLICY, "the image %s is not a file, nor an OCI layout",
                         self->path);
    }
    return self->fd >= 0 || error_errno(err, "cannot read the image %s", self->path);
}

static bool send_blob(const struct source *self, const struct channel *channel,
                      const struct unpack_message *message, struct error *err)
{
    AUTO_POOL pool = {0};
    struct stat status;
    const char *path =
        pool_format(&pool, "%s/" LAYOUT_BLOBS "/%s", self->path, message->wanted.hex);
    AUTO_CLOSE int fd = open_file(path, 0, &status);
    return channel_send(channel, &unpack_message_codec, message,
                        &(struct attached_fds){{fd}, fd >= 0}, err);
}

static bool ask_unpacker(const struct source *self, const struct unpack_request *request,
                         struct unpack_message *out, struct error *err)
{
    struct pool *pool = self->evaluation->pool;
    AUTO_HELPER unpacker = {0};
    if (!helper_start(&unpacker, "holdgate-unpack", NULL, err)) {
        return false;
    }
    struct channel *channel = &unpacker.channel;
    channel->deadline_ms = clock_monotonic_ms() + self->evaluation->policy.checks.deadline_ms;
    bool ok = channel_send(channel, &unpack_request_codec, request,
                           &(struct attached_fds){{self->fd}, 1}, err);
    while (ok && channel_receive(channel, pool, &unpack_message_codec, out, NULL, err)) {
        if (!digest_is_set(&out->wanted)) {
            return true;
        }
        ok = send_blob(self, channel, out, err);
    }
    return err->code != ERROR_CANCELLED &&
           error_set(err, ERROR_SYSTEM, "%s",
                     helper_diagnose(&unpacker, pool, "the unpacker", err).message);
}

static bool explain_mismatch(const struct source *self, const struct unpack_message *answer,
                             struct error *err)
{
    struct pool *pool = self->evaluation->pool;
    const char *held = texts_join(pool, &answer->offered, " and ");
    const char *problem =
        answer->problem ? pool_format(pool, "; looking inside failed: %s", answer->problem) : "";
    if (digest_equal(&self->sha256, self->pin)) {
        error_record(err, ERROR_SYSTEM, "the image %s does not hold just one image: it has %s",
                     self->path, held[0] ? held : "none");
        return error_advise(err, "pin one by its own digest");
    }
    if (self->is_layout) {
        error_record(err, ERROR_SYSTEM, "the image %s holds %s, and the policy pins %s", self->path,
                     held[0] ? held : "no manifest", self->pin->hex);
    } else {
        error_record(err, ERROR_SYSTEM,
                     "the image %s has the SHA-256 %s%s%s, and the policy pins %s%s", self->path,
                     self->sha256.hex, held[0] ? " and holds " : "", held, self->pin->hex, problem);
    }
    return error_advise(err, "restore the image, or pin the new one if the change is meant");
}

static bool unpack(const struct source *self, bool only_finds, struct error *err)
{
    struct evaluation *evaluation = self->evaluation;
    const struct archive_limits *limits = &evaluation->policy.checks.archives;
    bool is_pinned_whole = digest_equal(&self->sha256, self->pin);
    struct unpack_request request = {
        .is_layout = self->is_layout,
        .pin = is_pinned_whole ? (struct digest){""} : *self->pin,
        .only_finds = only_finds,
        .max_entries = limits->max_entries,
        .max_bytes = limits->max_expanded,
    };
    struct unpack_message answer;
    if (!workspace_make_folder(&evaluation->workspace, evaluation->pool, "image", &request.folder,
                               err) ||
        !ask_unpacker(self, &request, &answer, err)) {
        return error_wrap(err, "cannot unpack the image %s", self->path);
    }
    if (answer.problem && (answer.is_found || is_pinned_whole || self->is_layout)) {
        return error_set(err, ERROR_SYSTEM, "cannot unpack the image %s: %s", self->path,
                         answer.problem);
    }
    if (!answer.is_found) {
        return explain_mismatch(self, &answer, err);
    }
    return only_finds ||
           images_adopt(evaluation->gate->store->node, self->pin, request.folder, err);
}

/* What gets unpacked is the copy that was hashed. */
static bool hash_tarball(struct source *self, bool is_cached, struct error *err)
{
    const struct blobs *blobs = &self->evaluation->blobs;
    int64_t size = 0;
    if (is_cached) {
        return digest_copy(self->fd, -1, &self->sha256, &size, err);
    }
    AUTO_CLOSE int original = fd_take(&self->fd);
    return blobs_stage(blobs, original, &self->sha256, &size, err) &&
           blobs_open(blobs, &self->sha256, &self->fd, err);
}

/*
 * The cached copy is what runs, so the source is checked again only to tell the user that the pin
 * has fallen behind it. A file that looks as it did needs no such check.
 */
static bool bring_into_cache(struct source *self, const char **out_folder, struct error *err)
{
    struct pool *pool = self->evaluation->pool;
    const struct node_folder *node = self->evaluation->gate->store->node;
    const struct stat *file = &self->status;
    const char *stamp = pool_format(pool, "seen-%ju-%ju-%jd-%jd.%ld", (uintmax_t)file->st_dev,
                                    (uintmax_t)file->st_ino, (intmax_t)file->st_size,
                                    (intmax_t)file->st_ctim.tv_sec, file->st_ctim.tv_nsec);
    *out_folder = images_find(node, pool, self->pin);
    bool is_cached = *out_folder != NULL;
    if (is_cached && access(path_join(pool, *out_folder, stamp), F_OK) == 0) {
        return true;
    }
    if (!self->is_layout && !hash_tarball(self, is_cached, err)) {
        return error_wrap(err, "the image %s", self->path);
    }
    if (!(is_cached && digest_equal(&self->sha256, self->pin)) && !unpack(self, is_cached, err)) {
        return false;
    }
    *out_folder = images_find(node, pool, self->pin);
    if (!*out_folder) {
        return error_errno(err, "the cached image has gone");
    }
    file_create(AT_FDCWD, path_join(pool, *out_folder, stamp), 0600, "", 0);
    return true;
}

static bool read_settings(struct pool *pool, const char *folder, struct image_settings *out,
                          struct error *err)
{
    AUTO_BUFFER text = {0};
    struct stat status;
    AUTO_CLOSE int fd = open_file(path_join(pool, folder, IMAGE_SETTINGS), O_NOFOLLOW, &status);
    if (fd < 0 || !fd_read_all(fd, LARGEST_IMAGE_DOCUMENT, &text)) {
        return error_errno(err, "cannot read the settings of the image in %s", folder);
    }
    return codec_load(pool, &image_settings_codec, buffer_text(&text), text.size, out, err);
}

static bool start_as_docker_would(struct pool *pool, const struct image_settings *settings,
                                  struct job *job, struct error *err)
{
    struct texts arguments = job->command.count > 0 ? job->command : settings->command;
    job->command = settings->entrypoint;
    LIST_EACH(argument, &arguments) {
        LIST_ADD(pool, &job->command, *argument);
    }
    job->folder = settings->folder;
    if (job->command.count == 0) {
        error_record(err, ERROR_USAGE, "there is no command to run, and the image names none");
        return error_advise(err, "put it after --, or in the policy as job.command");
    }
    return true;
}

bool image_open(struct evaluation *evaluation, const struct image *image, const char **out_root,
                struct image_settings *out_settings, struct error *err)
{
    struct source source = {evaluation, &image->sha256, evaluation_path(evaluation, image->path),
                            .fd = -1};
    const char *folder = NULL;
    if (!evaluation->gate->store) {
        return error_set(err, ERROR_USAGE,
                         "an image is unpacked in a store, and this command has none");
    }
    bool ok = lease_pin(evaluation->gate->store->ledger, image->sha256.hex, err) &&
              open_source(&source, err) && bring_into_cache(&source, &folder, err) &&
              read_settings(evaluation->pool, folder, out_settings, err);
    fd_close(&source.fd);
    *out_root = ok ? path_join(evaluation->pool, folder, IMAGE_ROOT) : NULL;
    return ok;
}

bool image_provide(struct evaluation *evaluation, const struct image *image, struct job *job,
                   struct error *err)
{
    struct image_settings settings = {0};
    if (!image_open(evaluation, image, &job->image_root, &settings, err)) {
        return false;
    }
    job->image_environment = settings.environment;
    return (job->command.count > 0 && !image->uses_entrypoint) ||
           start_as_docker_would(evaluation->pool, &settings, job, err);
}
