#include "runner/image/manifest.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <string.h>

#if defined(__x86_64__)
#define ARCHITECTURE "amd64"
#elif defined(__aarch64__)
#define ARCHITECTURE "arm64"
#elif defined(__riscv)
#define ARCHITECTURE "riscv64"
#elif defined(__powerpc64__)
#define ARCHITECTURE "ppc64le"
#elif defined(__s390x__)
#define ARCHITECTURE "s390x"
#else
#define ARCHITECTURE "unknown to Holdgate"
#endif

enum {
    DEEPEST_INDEX = 8,
    MOST_LAYERS = 1024,
    MOST_SAVED_IMAGES = 256,
    MOST_VARIABLES = 4096,
    MOST_NAMED = 8
};

struct search {
    struct pool *pool;
    const struct image_source *source;
    const struct digest *pin;
    struct image_plan *plan;
};

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* NULL if it is missing or not JSON. */
static json_t *load(const struct image_source *source, const char *name, struct digest *out_digest)
{
    AUTO_BUFFER bytes = {0};
    *out_digest = (struct digest){0};
    if (!name || !source->read(source->context, name, &bytes)) {
        return NULL;
    }
    *out_digest = digest_of(buffer_text(&bytes), bytes.size);
    return json_loadb(buffer_text(&bytes), bytes.size, JSON_REJECT_DUPLICATES, NULL);
}

static const char *blob_name(struct pool *pool, const struct digest *digest)
{
    return pool_format(pool, LAYOUT_BLOBS "/%s", digest->hex);
}

static bool read_sha256(const json_t *json, struct digest *out, struct error *err)
{
    const char *text = json_string_value(json);
    return (text && digest_parse(text, out)) ||
           error_set(err, ERROR_SYSTEM, "it names a part by something other than a SHA-256");
}

static json_t *load_blob(const struct search *self, const json_t *descriptor, struct error *err)
{
    struct digest wanted;
    struct digest found;
    if (!read_sha256(json_object_get(descriptor, "digest"), &wanted, err)) {
        return NULL;
    }
    AUTO_JSON *json = load(self->source, blob_name(self->pool, &wanted), &found);
    if (json && digest_equal(&found, &wanted)) {
        return json_incref(json);
    }
    error_record(err, ERROR_SYSTEM, "its blob %s is %s", wanted.hex,
                 digest_is_set(&found) ? "damaged" : "missing");
    return NULL;
}

/* A descriptor need not name a platform. */
static bool suits_this_machine(const json_t *platform)
{
    const char *os = text_at(platform, "os");
    const char *architecture = text_at(platform, "architecture");
    return (text_is_blank(os) || text_equal(os, "linux")) &&
           (text_is_blank(architecture) || text_equal(architecture, ARCHITECTURE));
}

static const char *platform_name(struct pool *pool, const json_t *platform)
{
    const char *os = text_at(platform, "os");
    const char *architecture = text_at(platform, "architecture");
    return pool_format(pool, "%s/%s", os ? os : "linux", architecture ? architecture : "any");
}

static bool wrong_platform(const char *platforms, struct error *err)
{
    return error_set(err, ERROR_SYSTEM, "it is for %s, and this machine is linux/" ARCHITECTURE,
                     platforms[0] ? platforms : "no platform");
}

static struct texts texts_at(struct pool *pool, const json_t *object, const char *key)
{
    const json_t *array = json_object_get(object, key);
    struct texts texts = {0};
    for (size_t i = 0; json_is_string(json_array_get(array, i)); i++) {
        LIST_ADD(pool, &texts, pool_text(pool, json_string_value(json_array_get(array, i))));
    }
    return texts;
}

static bool take_config(const struct search *self, const json_t *config, struct error *err)
{
    struct pool *pool = self->pool;
    struct image_settings *settings = &self->plan->settings;
    const json_t *run = json_object_get(config, "config");
    const char *folder = text_at(run, "WorkingDir");
    struct texts variables = texts_at(pool, run, "Env");
    if (variables.count > MOST_VARIABLES || self->plan->layers.count > MOST_LAYERS) {
        return error_set(err, ERROR_SYSTEM, "it has over %d layers or %d variables", MOST_LAYERS,
                         MOST_VARIABLES);
    }
    LIST_EACH(variable, &variables) {
        size_t length = strcspn(*variable, "=");
        if (length > 0 && (*variable)[length]) {
            pairs_set(pool, &settings->environment, pool_bytes(pool, *variable, length),
                      *variable + length + 1);
        }
    }
    settings->entrypoint = texts_at(pool, run, "Entrypoint");
    settings->command = texts_at(pool, run, "Cmd");
    settings->folder = text_is_blank(folder) ? NULL : path_join(pool, "/", folder);
    return suits_this_machine(config) || wrong_platform(platform_name(pool, config), err);
}

static bool take_manifest(const struct search *self, const json_t *manifest, struct error *err)
{
    const json_t *layers = json_object_get(manifest, "layers");
    for (size_t i = 0; i < json_array_size(layers); i++) {
        struct layer layer = {0};
        if (!read_sha256(json_object_get(json_array_get(layers, i), "digest"), &layer.sha256,
                         err)) {
            return false;
        }
        layer.name = blob_name(self->pool, &layer.sha256);
        LIST_ADD(self->pool, &self->plan->layers, layer);
    }
    AUTO_JSON *config = load_blob(self, json_object_get(manifest, "config"), err);
    return config && take_config(self, config, err);
}

/* Later variants need processor features that this machine may lack, so they come last. */
static const json_t *choose_platform(struct pool *pool, const json_t *manifests, struct error *err)
{
    const json_t *second_best = NULL;
    struct texts others = {0};
    for (size_t i = 0; i < json_array_size(manifests); i++) {
        const json_t *descriptor = json_array_get(manifests, i);
        const json_t *platform = json_object_get(descriptor, "platform");
        const char *variant = text_at(platform, "variant");
        if (!suits_this_machine(platform)) {
            LIST_ADD(pool, &others, platform_name(pool, platform));
        } else if (platform && (text_is_blank(variant) || text_is_one_of(variant, "v1 v8"))) {
            return descriptor;
        } else if (!second_best) {
            second_best = descriptor;
        }
    }
    if (!second_best) {
        wrong_platform(texts_join_some(pool, &others, MOST_NAMED), err);
    }
    return second_best;
}

/* `document` is an index or a manifest. */
static bool take_oci(const struct search *self, const json_t *document, int depth,
                     struct error *err)
{
    const json_t *manifests = json_object_get(document, "manifests");
    self->plan->is_found = true;
    if (!manifests) {
        return take_manifest(self, document, err);
    }
    if (depth == DEEPEST_INDEX) {
        return error_set(err, ERROR_SYSTEM, "its indexes are nested too deeply");
    }
    const json_t *descriptor = choose_platform(self->pool, manifests, err);
    AUTO_JSON *next = descriptor ? load_blob(self, descriptor, err) : NULL;
    return next && take_oci(self, next, depth + 1, err);
}

/* No digest covers manifest.json. It only says where to find what the configuration names. */
static bool take_docker(const struct search *self, const json_t *entry, const json_t *config,
                        struct error *err)
{
    struct texts names = texts_at(self->pool, entry, "Layers");
    const json_t *diff_ids = json_object_get(json_object_get(config, "rootfs"), "diff_ids");
    self->plan->is_found = true;
    if (!json_is_array(diff_ids) || names.count != json_array_size(diff_ids)) {
        return error_set(err, ERROR_SYSTEM, "its configuration does not list the layers it has");
    }
    for (size_t i = 0; i < names.count; i++) {
        struct layer layer = {names.items[i], .is_diff_id = true};
        if (!read_sha256(json_array_get(diff_ids, i), &layer.sha256, err)) {
            return false;
        }
        LIST_ADD(self->pool, &self->plan->layers, layer);
    }
    return take_config(self, config, err);
}

static void offer(const struct search *self, const char *digest, const char *tag)
{
    struct digest parsed;
    if (digest && digest_parse(digest, &parsed) && self->plan->offered.count < MOST_NAMED) {
        LIST_ADD(self->pool, &self->plan->offered,
                 tag ? pool_format(self->pool, "%s (%.60s)", parsed.hex, tag)
                     : pool_text(self->pool, parsed.hex));
    }
}

/* An image's id is the digest of its configuration. */
static bool search_docker(const struct search *self, struct error *err)
{
    struct digest id;
    AUTO_JSON *entries = load(self->source, "manifest.json", &id);
    bool takes_any = !digest_is_set(self->pin) && json_array_size(entries) == 1;
    for (size_t i = 0; i < MIN(json_array_size(entries), (size_t)MOST_SAVED_IMAGES); i++) {
        const json_t *entry = json_array_get(entries, i);
        AUTO_JSON *config = load(self->source, text_at(entry, "Config"), &id);
        if (takes_any || (config && digest_equal(&id, self->pin))) {
            return take_docker(self, entry, config, err);
        }
        offer(self, id.hex,
              json_string_value(json_array_get(json_object_get(entry, "RepoTags"), 0)));
    }
    return true;
}

/* Whether the index has one image, as against several tags. One image may have many platforms. */
static bool has_one_image(const json_t *manifests)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(manifests); i++) {
        count += suits_this_machine(json_object_get(json_array_get(manifests, i), "platform"));
    }
    return count <= 1;
}

static bool search_oci(const struct search *self, struct error *err)
{
    struct digest digest;
    AUTO_JSON *index = load(self->source, "index.json", &digest);
    const json_t *manifests = json_object_get(index, "manifests");
    bool has_pin = digest_is_set(self->pin);
    if (!manifests) {
        return true;
    }
    if ((!has_pin || digest_equal(&digest, self->pin)) && has_one_image(manifests)) {
        return take_oci(self, index, 0, err);
    }
    AUTO_JSON *pinned =
        has_pin ? load(self->source, blob_name(self->pool, self->pin), &digest) : NULL;
    if (digest_equal(&digest, self->pin) &&
        (json_object_get(pinned, "manifests") || json_object_get(pinned, "layers"))) {
        return take_oci(self, pinned, 0, err);
    }
    if (has_pin && digest_is_set(&digest) && !digest_equal(&digest, self->pin)) {
        return error_set(err, ERROR_SYSTEM, "its blob %s is damaged", self->pin->hex);
    }
    self->plan->offered = (struct texts){0}; /* registries print these, and not ids */
    for (size_t i = 0; i < json_array_size(manifests); i++) {
        const json_t *descriptor = json_array_get(manifests, i);
        const json_t *notes = json_object_get(descriptor, "annotations");
        offer(self, text_at(descriptor, "digest"),
              text_at(notes, "org.opencontainers.image.ref.name"));
    }
    return true;
}

bool manifest_is_present(const struct image_source *source)
{
    struct digest ignored;
    AUTO_JSON *index = load(source, "index.json", &ignored);
    AUTO_JSON *entries = load(source, "manifest.json", &ignored);
    return json_object_get(index, "manifests") || text_at(json_array_get(entries, 0), "Config");
}

bool manifest_plan(struct pool *pool, const struct image_source *source, const struct digest *pin,
                   struct image_plan *out, struct error *err)
{
    struct search self = {pool, source, pin, out};
    *out = (struct image_plan){0};
    return search_docker(&self, err) && (out->is_found || search_oci(&self, err));
}
