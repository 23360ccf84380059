#include "quarantine/release/s3/prefix.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "base/text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#define MANIFEST_KEY "holdgate-manifest.json"
#define ATTESTATION_KEY "holdgate-attestation.intoto.jsonl"
#define CLAIM_KEY ".holdgate-claim.json"
#define LARGEST_MANIFEST ((size_t)GIB)

/* Whoever can write to the bucket could have written it, and must not lead us out of the prefix. */
static bool parse(struct pool *pool, const struct buffer *text, struct release_manifest *out)
{
    bool ok = codec_load(pool, &release_manifest_codec, buffer_text(text), text->size, out,
                         &(struct error){0}) &&
              out->run_id;
    for (size_t i = 0; ok && i < out->files.count; i++) {
        const struct artifact *file = &out->files.items[i];
        ok = file->path && path_is_plain(file->path) &&
             (file->kind != ARTIFACT_LINK || file->target);
    }
    if (ok) {
        artifacts_sort(&out->files);
    }
    return ok;
}

static bool read_object(const char *key, const char *path, struct buffer *text,
                        struct s3_object *out, struct error *err)
{
    if (!file_read(AT_FDCWD, path, LARGEST_MANIFEST, text)) {
        return error_errno(err, "cannot read %s", path);
    }
    *out = (struct s3_object){key, AT_FDCWD, path, (int64_t)text->size,
                              digest_of(buffer_text(text), text->size)};
    return true;
}

bool prefix_load(struct prefix *self, const char *manifest, const char *folder,
                 const char *attestation, struct error *err)
{
    AUTO_BUFFER text = {0};
    AUTO_BUFFER signed_text = {0};
    self->files_fd = folder_open(AT_FDCWD, folder);
    return (self->files_fd >= 0 || error_errno(err, "cannot open %s", folder)) &&
           (!attestation ||
            read_object(ATTESTATION_KEY, attestation, &signed_text, &self->attestation, err)) &&
           read_object(MANIFEST_KEY, manifest, &text, &self->manifest, err) &&
           (parse(self->pool, &text, &self->ours) ||
            error_set(err, ERROR_INPUT, "%s is not a manifest", manifest));
}

/* Its `run_id` is NULL if there is none, and empty for an object that is no manifest. */
static bool fetch_manifest(struct prefix *self, const char *key, struct release_manifest *out,
                           struct error *err)
{
    AUTO_CLOSE int fd = memfd_create("manifest", MFD_CLOEXEC);
    AUTO_BUFFER text = {0};
    struct s3_object object = {key, AT_FDCWD, pool_format(self->pool, "/proc/self/fd/%d", fd)};
    if (!s3_look(&self->s3, &(struct s3_objects){&object, 1}, err)) {
        return false;
    }
    bool is_there = digest_is_set(&object.sha256);
    if (!is_there || !fd_read_all(fd, LARGEST_MANIFEST, &text) || !parse(self->pool, &text, out)) {
        *out = (struct release_manifest){is_there ? "" : NULL};
    }
    return true;
}

static bool find_owner(struct prefix *self, struct release_manifest *out, struct error *err)
{
    return fetch_manifest(self, CLAIM_KEY, out, err) &&
           (out->run_id || fetch_manifest(self, MANIFEST_KEY, out, err));
}

static bool has_our_files(const struct prefix *self, const struct release_manifest *manifest)
{
    struct digest theirs = artifacts_digest(&manifest->files);
    struct digest ours = artifacts_digest(&self->ours.files);
    return digest_equal(&theirs, &ours);
}

/* A bucket has no links or folders. A link to a file is stored as a copy of that file. */
static const struct artifact *bytes_at(const struct artifacts *files, const char *path)
{
    const struct artifact *artifact = artifacts_find(files, path);
    return artifact ? artifacts_resolve(files, artifact) : NULL;
}

static struct s3_objects objects_of(const struct prefix *self, const struct artifacts *files)
{
    struct s3_objects objects = {0};
    LIST_EACH(artifact, files) {
        const struct artifact *file = artifacts_resolve(files, artifact);
        if (file) {
            LIST_ADD(self->pool, &objects,
                     (struct s3_object){artifact->path, self->files_fd, file->path, file->size,
                                        file->sha256});
        }
    }
    return objects;
}

/* What the bucket has of some objects. */
struct survey {
    struct texts same;
    struct texts changed;
    struct s3_objects lacking; /* changed, or not there */
};

static bool survey(struct prefix *self, struct s3_objects wanted, struct survey *out,
                   struct error *err)
{
    struct s3_objects found = {0};
    LIST_EACH(object, &wanted) {
        LIST_ADD(self->pool, &found, (struct s3_object){object->key, AT_FDCWD, "/dev/null"});
    }
    *out = (struct survey){0};
    if (!s3_look(&self->s3, &found, err)) {
        return false;
    }
    LIST_EACH(object, &wanted) {
        const struct digest *there = &found.items[object - wanted.items].sha256;
        if (digest_equal(there, &object->sha256)) {
            LIST_ADD(self->pool, &out->same, object->key);
            continue;
        }
        LIST_ADD(self->pool, &out->lacking, *object);
        if (digest_is_set(there)) {
            LIST_ADD(self->pool, &out->changed, object->key);
        }
    }
    return true;
}

static bool delete_one(struct prefix *self, const char *key, struct error *err)
{
    return s3_delete(&self->s3, &(struct texts){&key, 1}, err);
}

/* From here on, no reader takes what is left for a release. */
static bool unseal(struct prefix *self, struct error *err)
{
    return delete_one(self, MANIFEST_KEY, err) && delete_one(self, ATTESTATION_KEY, err);
}

static bool seal(struct prefix *self, struct error *err)
{
    return (!self->attestation.key ||
            s3_put(&self->s3, &(struct s3_objects){&self->attestation, 1}, err)) &&
           s3_put(&self->s3, &(struct s3_objects){&self->manifest, 1}, err);
}

static bool check_names(const struct prefix *self, struct error *err)
{
    LIST_EACH(file, &self->ours.files) {
        if (!text_is_utf8(file->path) || text_equal(file->path, MANIFEST_KEY) ||
            text_equal(file->path, CLAIM_KEY) || text_equal(file->path, ATTESTATION_KEY)) {
            return error_set(err, ERROR_INPUT, "no file in a bucket can be named %s", file->path);
        }
    }
    return true;
}

/* The same files from another run need no replacing, as in a folder. */
static bool examine(struct prefix *self, struct release_manifest *owner, struct survey *found,
                    struct error *err)
{
    if (!check_names(self, err) || !find_owner(self, owner, err)) {
        return false;
    }
    if (owner->run_id && !self->may_replace && !has_our_files(self, owner)) {
        return error_set(err, ERROR_CONFLICT,
                         "it holds another release%s%.64s, which may not be replaced",
                         *owner->run_id ? ", of run " : "", owner->run_id);
    }
    return survey(self, objects_of(self, &self->ours.files), found, err) &&
           (found->changed.count == 0 || self->may_replace ||
            error_set(err, ERROR_CONFLICT, "it has other bytes as %s, which may not be replaced",
                      found->changed.items[0]));
}

bool prefix_probe(struct prefix *self, struct error *err)
{
    return examine(self, &(struct release_manifest){0}, &(struct survey){0}, err);
}

/* Before its claim goes, or nothing would remember the files that ours do not overwrite. */
static bool evict(struct prefix *self, const struct release_manifest *owner, struct error *err)
{
    struct s3_objects theirs = objects_of(self, &owner->files);
    struct s3_objects surplus = {0};
    struct survey found;
    LIST_EACH(object, &theirs) {
        if (!bytes_at(&self->ours.files, object->key)) {
            LIST_ADD(self->pool, &surplus, *object);
        }
    }
    return unseal(self, err) && survey(self, surplus, &found, err) &&
           s3_delete(&self->s3, &found.same, err);
}

/*
 * Of two that find a prefix free, one gets it. A lost answer makes our own claim look like theirs.
 */
static bool claim(struct prefix *self, bool is_free, struct error *err)
{
    struct s3_object object = self->manifest;
    struct release_manifest owner;
    object.key = CLAIM_KEY;
    object.is_new = is_free;
    return s3_put(&self->s3, &(struct s3_objects){&object, 1}, err) ||
           (err->errnum == EEXIST && find_owner(self, &owner, err) &&
            (text_equal(owner.run_id, self->ours.run_id) ||
             error_set(err, ERROR_CONFLICT, "another release has just taken it")));
}

bool prefix_publish(struct prefix *self, struct error *err)
{
    struct release_manifest owner;
    struct survey found;
    if (!examine(self, &owner, &found, err)) {
        return false;
    }
    bool is_whole = found.lacking.count == 0 && has_our_files(self, &owner);
    if ((owner.run_id && !is_whole && !evict(self, &owner, err)) ||
        !claim(self, !owner.run_id, err)) {
        return false;
    }
    self->is_claimed = true;
    /* A server need not check what it is sent, and none knows the digest of an upload in parts. */
    return s3_put(&self->s3, &found.lacking, err) && survey(self, found.lacking, &found, err) &&
           (found.lacking.count == 0 ||
            error_set(err, ERROR_SYSTEM, "%s did not read back as it was sent",
                      found.lacking.items[0].key)) &&
           seal(self, err);
}

bool prefix_check(struct prefix *self, struct error *err)
{
    struct release_manifest there;
    struct survey found;
    if (!fetch_manifest(self, MANIFEST_KEY, &there, err)) {
        return false;
    }
    if (!text_equal(there.run_id, self->ours.run_id) || !has_our_files(self, &there)) {
        return error_set(err, ERROR_NOT_FOUND, "it has no manifest of this release");
    }
    return survey(self, objects_of(self, &self->ours.files), &found, err) &&
           (found.lacking.count == 0 ||
            error_set(err, ERROR_NOT_FOUND, "%s is missing or has changed",
                      found.lacking.items[0].key));
}

/* What another release has taken over is not ours to remove, but it is still out there. */
static bool check_superseded(struct prefix *self, const struct release_manifest *owner,
                             struct error *err)
{
    struct s3_objects ours = objects_of(self, &self->ours.files);
    struct s3_objects taken = {0};
    struct survey found;
    LIST_EACH(object, &ours) {
        if (bytes_at(&owner->files, object->key)) {
            LIST_ADD(self->pool, &taken, *object);
        }
    }
    return survey(self, taken, &found, err) &&
           (found.same.count == 0 ||
            error_set(err, ERROR_CONFLICT,
                      "the release of run %.64s has kept %zu of its files, such as %s",
                      owner->run_id, found.same.count, found.same.items[0]));
}

bool prefix_withdraw(struct prefix *self, struct error *err)
{
    struct release_manifest owner;
    struct survey found;
    if (!find_owner(self, &owner, err)) {
        return false;
    }
    if (!text_equal(owner.run_id, self->ours.run_id)) {
        return check_superseded(self, &owner, err);
    }
    return unseal(self, err) && survey(self, objects_of(self, &owner.files), &found, err) &&
           s3_delete(&self->s3, &found.same, err) &&
           (found.changed.count == 0 ||
            error_set(err, ERROR_CONFLICT, "%zu of its files had changed and stayed, such as %s",
                      found.changed.count, found.changed.items[0])) &&
           delete_one(self, CLAIM_KEY, err);
}
