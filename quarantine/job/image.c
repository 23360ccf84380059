#include "quarantine/job/image.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "runner/image/protocol.h"
#include "store/node/images.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool unpack(struct evaluation *evaluation, const struct digest *digest, struct error *err)
{
    const struct checks *checks = &evaluation->policy.checks;
    struct unpack_request request = {NULL, checks->archives.max_entries,
                                     checks->archives.max_expanded};
    CLEANUP(attached_fds_close) struct attached_fds tarball = {{-1}, 1};
    AUTO_HELPER unpacker = {0};
    if (!workspace_make_folder(&evaluation->workspace, evaluation->pool, "image", &request.folder,
                               err) ||
        !blobs_open(&evaluation->blobs, digest, &tarball.fds[0], err) ||
        !helper_start(&unpacker, "holdgate-unpack", NULL, err)) {
        return false;
    }
    unpacker.channel.deadline_ms = clock_monotonic_ms() + checks->deadline_ms;
    return helper_ask(&unpacker, "the unpacker", &unpack_request_codec, &request, &tarball, err) &&
           images_adopt(evaluation->gate->store->node, digest, request.folder, err);
}

bool image_provide(struct evaluation *evaluation, const char **out_root, struct error *err)
{
    const struct image *image = &evaluation->policy.job.image;
    const char *path = evaluation_path(evaluation, image->path);
    if (!lease_pin(evaluation->gate->store->ledger, image->sha256.hex, err)) {
        return false;
    }
    bool is_cached =
        images_find(evaluation->gate->store->node, evaluation->pool, &image->sha256) != NULL;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        return error_errno(err, "cannot read the image %s", path);
    }
    if (!S_ISREG(status.st_mode)) {
        return error_set(err, ERROR_POLICY, "the image %s is not a file", path);
    }

    /* What gets unpacked is the copy that was hashed. */
    struct digest found;
    int64_t size = 0;
    if (is_cached ? !digest_copy(fd, -1, &found, &size, err)
                  : !blobs_stage(&evaluation->blobs, fd, &found, &size, err)) {
        return error_wrap(err, "the image %s", path);
    }
    if (!digest_equal(&found, &image->sha256)) {
        error_record(err, ERROR_SYSTEM, "the image %s has the SHA-256 %s, and the policy pins %s",
                     path, found.hex, image->sha256.hex);
        return error_advise(err, "restore the image, or pin the new one if the change is meant");
    }
    if (!is_cached && !unpack(evaluation, &found, err)) {
        return error_wrap(err, "cannot unpack the image %s", path);
    }
    *out_root = images_find(evaluation->gate->store->node, evaluation->pool, &found);
    return *out_root || error_errno(err, "the cached image has gone");
}
