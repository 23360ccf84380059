#include "store/blobs/s3/bucket.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/text.h"
#include "store/blobs/s3/client.h"
#include "store/ledger/capacity.h"
#include "store/ledger/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* An object that the ledger does not name may be about to be recorded, until it is this old. */
#define GRACE_MS DAY_MS
#define CACHED_FOR_S 3600

struct bucket {
    struct s3 s3;
    const char
        *folder; /* the ledger's id and a slash: two ledgers never collect each other's objects */
    bool is_inspected;
    struct pool pool;
    struct texts dropped; /* names, since the last purge */
};

static const char *key_of(const struct store *store, struct pool *pool, const char *name)
{
    return pool_format(pool, "%s%s", store->blobs->bucket->folder, name);
}

static int64_t made_at(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot ? strtoll(dot + 1, NULL, 10) : INT64_MAX;
}

/* What the ledger has for some digests. */
struct lookup {
    struct pool *pool;
    struct map names;
    int64_t now_ms;
};

static bool take_name(void *context, const struct sql_row *row, UNUSED struct error *err)
{
    struct lookup *lookup = context;
    lookup->now_ms = strtoll(row->values[0], NULL, 10);
    if (row->values[1]) {
        map_put(lookup->pool, &lookup->names, pool_text(lookup->pool, row->values[1]),
                pool_text(lookup->pool, row->values[2]));
    }
    return true;
}

static bool look_up(const struct store *store, const struct sized_blobs *blobs,
                    struct lookup *lookup, struct error *err)
{
    json_t *digests = json_object();
    LIST_EACH(blob, blobs) {
        json_object_set_new(digests, blob->sha256.hex, json_null());
    }
    const char *object = sql_object(lookup->pool, digests);
    return blobs->count == 0 ||
           sql_each(
               store->ledger,
               "SELECT now_ms(), sha256, name FROM json_each($1) LEFT JOIN objects ON sha256 = key",
               VALUES(object), take_name, lookup, err);
}

static bool is_cached(const struct store *store, const struct digest *digest)
{
    return utimensat(store->blobs->dir_fd, blob_kept_path(digest).file, NULL, 0) == 0;
}

/*
 * One that the ledger has is sent again unless this node has used it, which repairs a lost object.
 */
static bool upload(const struct store *store, int dir_fd, bool is_staged, struct pool *pool,
                   struct sized_blobs *blobs, struct error *err)
{
    struct lookup lookup = {pool};
    struct s3_objects objects = {0};
    struct map seen = {0};
    if (!look_up(store, blobs, &lookup, err)) {
        return false;
    }
    LIST_EACH(blob, blobs) {
        const char *digest = blob->sha256.hex;
        char random[sizeof("01234567")];
        blob->object = map_get(&lookup.names, digest);
        bool is_there = blob->object && (map_get(&seen, digest) || is_cached(store, &blob->sha256));
        if (!blob->object) {
            random_hex(random, sizeof(random) - 1);
            blob->object = pool_format(pool, "%s.%" PRId64 ".%s", digest, lookup.now_ms, random);
            blob->is_new = true;
            map_put(pool, &lookup.names, digest, blob->object);
        }
        map_put(pool, &seen, digest, blob);
        if (!is_there) {
            const char *path =
                is_staged ? digest : pool_text(pool, blob_kept_path(&blob->sha256).file);
            LIST_ADD(pool, &objects,
                     (struct s3_object){key_of(store, pool, blob->object), dir_fd, path, blob->size,
                                        blob->sha256});
        }
    }
    return s3_put(&store->blobs->bucket->s3, &objects, err);
}

static bool sync_staged(const struct blobs *blobs, struct pool *pool, struct sized_blobs *staged,
                        struct error *err)
{
    return upload(blobs->store, blobs->workspace->fd, true, pool, staged, err);
}

bool bucket_upload_from(const struct store *store, const struct store *source, struct pool *pool,
                        struct sized_blobs *blobs, struct error *err)
{
    return upload(store, source->blobs->dir_fd, false, pool, blobs, err);
}

/* One may have been collected since it was looked up, or have waited for half of its grace. */
bool bucket_record(const struct store *store, const struct sized_blobs *blobs, struct error *err)
{
    AUTO_POOL pool = {0};
    struct lookup lookup = {&pool};
    bool ok = true;
    LIST_EACH(blob, blobs) {
        ok = ok && (!blob->is_new ||
                    sql_change(store->ledger,
                               "INSERT INTO objects SELECT $1, $2 WHERE now_ms() < " NUMBER(
                                   "$3") " ON CONFLICT DO NOTHING",
                               VALUES(blob->sha256.hex, blob->object,
                                      sql_integer(made_at(blob->object) + GRACE_MS / 2).text),
                               err));
    }
    ok = ok && look_up(store, blobs, &lookup, err);
    LIST_EACH(blob, blobs) {
        if (ok && !map_get(&lookup.names, blob->sha256.hex)) {
            ok = error_set(err, ERROR_SYSTEM, "%s was collected while it was being stored",
                           blob->sha256.hex);
            err->errnum = EAGAIN;
        }
    }
    return ok;
}

static bool keep(const struct blobs *blobs, const struct sized_blobs *synced, struct error *err)
{
    return bucket_record(blobs->store, synced, err);
}

/* Jobs read these inodes: see staging.c. */
static bool add_to_cache(const struct store *store, int dir_fd, const char *name,
                         const struct digest *digest)
{
    struct blob_path path = blob_kept_path(digest);
    mkdirat(store->blobs->dir_fd, path.folder, S_IRWXU);
    return fchmodat(dir_fd, name, 0644, 0) == 0 &&
           renameat(dir_fd, name, store->blobs->dir_fd, path.file) == 0;
}

/* Only after the commit, so that a transaction that fails can be tried again from the workspace. */
static void settle(const struct blobs *blobs, const struct sized_blobs *kept)
{
    LIST_EACH(blob, kept) {
        add_to_cache(blobs->store, blobs->workspace->fd, blob->sha256.hex, &blob->sha256);
    }
}

/* Into files of their own in the cache's folder. Those that the ledger lacks are left out. */
static bool download(const struct store *store, struct pool *pool, const struct sized_blobs *wanted,
                     struct s3_objects *out, struct error *err)
{
    struct lookup lookup = {pool};
    char random[sizeof("0123456789abcdef")];
    random_hex(random, sizeof(random) - 1);
    bool ok = look_up(store, wanted, &lookup, err);
    LIST_EACH(blob, wanted) {
        const char *name = map_get(&lookup.names, blob->sha256.hex);
        if (name) {
            LIST_ADD(pool, out,
                     (struct s3_object){key_of(store, pool, name), store->blobs->dir_fd,
                                        pool_format(pool, "incoming-%s-%zu", random, out->count),
                                        .sha256 = blob->sha256});
        }
    }
    ok = ok && s3_get(&store->blobs->bucket->s3, out, err);
    for (size_t i = 0; !ok && i < out->count; i++) {
        unlinkat(store->blobs->dir_fd, out->items[i].path, 0);
    }
    return ok;
}

static bool fetch(const struct store *store, const struct digests *digests, struct error *err)
{
    AUTO_POOL pool = {0};
    struct sized_blobs absent = {0};
    struct s3_objects files = {0};
    struct map seen = {0};
    LIST_EACH(digest, digests) {
        if (!map_get(&seen, digest->hex) && !is_cached(store, digest)) {
            map_put(&pool, &seen, digest->hex, digest);
            LIST_ADD(&pool, &absent, (struct sized_blob){*digest});
        }
    }
    bool ok = download(store, &pool, &absent, &files, err);
    LIST_EACH(file, &files) {
        ok = ok && (add_to_cache(store, file->dir_fd, file->path, &file->sha256) ||
                    blob_cannot_write(store, err));
    }
    return ok;
}

/* An audit is of the bucket, and not of the cache. */
static bool open_blob(const struct store *store, const struct digest *digest, int *out_fd,
                      struct error *err)
{
    if (!store->blobs->bucket->is_inspected) {
        return fetch(store, &(struct digests){(struct digest *)digest, 1}, err) &&
               folder_blobs.open(store, digest, out_fd, err);
    }
    AUTO_POOL pool = {0};
    struct s3_objects files = {0};
    if (!download(store, &pool, &(struct sized_blobs){&(struct sized_blob){*digest}, 1}, &files,
                  err)) {
        return false;
    }
    const char *path = files.count > 0 ? files.items[0].path : "";
    *out_fd = openat(store->blobs->dir_fd, path, O_RDONLY | O_CLOEXEC);
    return (*out_fd >= 0 && unlinkat(store->blobs->dir_fd, path, 0) == 0) ||
           error_errno(err, "cannot open the stored bytes of %s", digest->hex);
}

static bool list(const struct store *store, struct pool *pool, struct sized_blobs *out,
                 struct error *err)
{
    return capacity_list(store->ledger, pool, out, err);
}

static bool forget(const struct store *store, const struct digest *digest, bool *out_is_gone,
                   struct error *err)
{
    struct bucket *self = store->blobs->bucket;
    *out_is_gone = true;
    return sql_list(store->ledger, &self->pool,
                    "DELETE FROM objects WHERE sha256 = $1 RETURNING name", VALUES(digest->hex),
                    &self->dropped, err);
}

/* Deletes those of the objects that the ledger does not name. */
static bool delete_unnamed(const struct store *store, const struct texts *names, struct error *err)
{
    AUTO_POOL pool = {0};
    struct sized_blobs blobs = {0};
    struct lookup lookup = {&pool};
    struct texts keys = {0};
    LIST_EACH(name, names) {
        struct sized_blob blob = {.object = *name};
        if (digest_parse(pool_bytes(&pool, *name, strcspn(*name, ".")), &blob.sha256)) {
            LIST_ADD(&pool, &blobs, blob);
        }
    }
    if (!look_up(store, &blobs, &lookup, err)) {
        return false;
    }
    LIST_EACH(blob, &blobs) {
        if (!text_equal(blob->object, map_get(&lookup.names, blob->sha256.hex))) {
            LIST_ADD(&pool, &keys, key_of(store, &pool, blob->object));
            unlinkat(store->blobs->dir_fd, blob_kept_path(&blob->sha256).file, 0);
        }
    }
    return s3_delete(&store->blobs->bucket->s3, &keys, err);
}

/* What an upload that was never recorded, or a collector that died, has left. */
static bool delete_orphans(const struct store *store, struct error *err)
{
    struct bucket *self = store->blobs->bucket;
    const char *token = NULL;
    int64_t now_ms = 0;
    bool ok = sql_number(store->ledger, "SELECT now_ms()", NO_VALUES, &now_ms, err);
    do {
        AUTO_POOL pool = {0};
        struct texts keys = {0};
        struct texts old = {0};
        ok = ok && s3_list(&self->s3, &pool, self->folder, &token, &keys, err);
        LIST_EACH(key, &keys) {
            const char *name = *key + strlen(self->folder);
            if (made_at(name) < now_ms - GRACE_MS) {
                LIST_ADD(&pool, &old, name);
            }
        }
        ok = ok && delete_unnamed(store, &old, err);
        token = pool_text(&self->pool, token);
    } while (ok && token);
    return ok;
}

static bool purge(const struct store *store, struct error *err)
{
    struct bucket *self = store->blobs->bucket;
    bool ok = delete_unnamed(store, &self->dropped, err) && delete_orphans(store, err);
    self->dropped = (struct texts){0};
    pool_free(&self->pool);
    return ok;
}

static void trim_folder(int parent_fd, const char *folder)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int fd = folder_open(parent_fd, folder);
    struct texts names = {0};
    folder_list(&pool, fd, &names);
    LIST_EACH(name, &names) {
        struct stat status;
        if (fstatat(fd, *name, &status, AT_SYMLINK_NOFOLLOW) != 0 || text_equal(*name, "images")) {
            continue;
        }
        if (S_ISDIR(status.st_mode)) {
            trim_folder(fd, *name);
        } else if (status.st_mtime < time(NULL) - CACHED_FOR_S) {
            unlinkat(fd, *name, 0);
        }
    }
}

static void trim(const struct store *store)
{
    trim_folder(store->blobs->dir_fd, ".");
}

/* Each kind of call, since a role may allow only some. */
static bool probe(const struct store *store, struct error *err)
{
    AUTO_POOL pool = {0};
    struct s3 *s3 = &store->blobs->bucket->s3;
    char random[sizeof("0123456789abcdef")];
    random_hex(random, sizeof(random) - 1);
    struct s3_object empty = {key_of(store, &pool, pool_format(&pool, "probe-%s", random)),
                              AT_FDCWD, "/dev/null", 0, digest_of("", 0)};
    return s3_put(s3, &(struct s3_objects){&empty, 1}, err) &&
           s3_get(s3, &(struct s3_objects){&empty, 1}, err) &&
           s3_list(s3, &pool, empty.key, &(const char *){NULL}, &(struct texts){0}, err) &&
           s3_delete(s3, &(struct texts){&empty.key, 1}, err);
}

static void close_bucket(const struct store *store)
{
    s3_close(&store->blobs->bucket->s3);
    pool_free(&store->blobs->bucket->pool);
}

static const struct blob_driver driver = {
    sync_staged, keep, open_blob, list, forget, settle, fetch, purge, trim, probe, close_bucket,
};

bool bucket_open(struct store *store, const struct store_address *address, enum store_access access,
                 struct error *err)
{
    struct bucket *self = store->blobs->bucket = POOL_NEW(&store->pool, struct bucket);
    store->blobs->driver = &driver;
    self->is_inspected = access == STORE_INSPECT;
    return s3_open(&self->s3, address->blobs, address->lease_ms, err);
}

static bool take_binding(void *context, const struct sql_row *row, struct error *err)
{
    const struct store *store = context;
    struct bucket *self = store->blobs->bucket;
    if (row->values[1] && !text_equal(row->values[1], self->s3.name)) {
        return error_set(err, ERROR_USAGE, "the blobs of %s are in %s, and not in %s",
                         store->ledger->name, row->values[1], self->s3.name);
    }
    self->folder = pool_format(&self->s3.pool, "%s/", row->values[0]);
    return store_check_format(store->ledger->name, strtoll(row->values[2], NULL, 10), err);
}

bool bucket_bind(const struct store *store, struct error *err)
{
    const struct bucket *self = store->blobs->bucket;
    /* A mistyped bucket has stored nothing, and so can still be corrected. */
    return (self->is_inspected ||
            sql_change(store->ledger,
                       "UPDATE store SET blobs = $1 WHERE blobs IS DISTINCT FROM $1"
                       " AND NOT EXISTS (SELECT FROM objects)",
                       VALUES(self->s3.name), err)) &&
           sql_each(store->ledger, "SELECT id, blobs, format FROM store", NO_VALUES, take_binding,
                    (void *)store, err);
}
