/*
 * Container images, as an OCI layout or as `docker save` writes them. Every descriptor is followed,
 * for every platform; an archive that is in both forms is checked as both.
 */
#include "image_expected.h"
#include "image_parts.h"

enum {
    DEEPEST_INDEX = 8,
    SHA256_HEX_LENGTH = 64
};

struct image {
    const struct package *package;
    struct image_parts parts;
    json_t *followed; /* the set of manifests and indexes, which several others may name */
    json_t *configs;  /* of the images, by digest */
    json_t *tags;
    bool is_from_docker;
};

static json_t *load(const struct image *image, const struct image_part *part)
{
    json_t *json = json_loadb(buffer_text(&part->text), part->text.size,
                              JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
    if (!json) {
        package_report(image->package, HOLDGATE_UNKNOWN, "manifest",
                       "%s is not JSON, repeats a key, or is over 16 MiB", part->name);
    }
    return json;
}

static const struct image_part *require(const struct image *image, const char *name)
{
    const struct image_part *part = image_parts_find(&image->parts, name);
    if (!part) {
        package_fail(image->package, "missing", "the image needs %s, which is not there", name);
    }
    return part;
}

static char *blob_name(const json_t *descriptor)
{
    const char *digest = json_text(descriptor, "digest");
    int length = (int)strcspn(digest, ":");
    return format_text("blobs/%.*s/%s", length, digest, digest + length + (digest[length] == ':'));
}

/* That a blob has the digest in its name is checked once, for all of them. */
static const struct image_part *blob_of(const struct image *image, const json_t *descriptor)
{
    OWNED char *name = blob_name(descriptor);
    if (json_object_get(descriptor, "urls") && !image_parts_find(&image->parts, name)) {
        package_report(image->package, HOLDGATE_UNKNOWN, "missing", "%s is kept elsewhere", name);
        return NULL;
    }
    const struct image_part *part = require(image, name);
    if (part && part->size != (uint64_t)json_integer_value(json_object_get(descriptor, "size"))) {
        package_fail(image->package, "mismatch", "%s does not have the size that is stated", name);
    }
    return part;
}

static void check_blob_names(const struct image *image)
{
    for (size_t i = 0; i < image->parts.count; i++) {
        const char *name = image->parts.items[i].name;
        const struct image_part *part = image_parts_find(&image->parts, name);
        if (text_starts_with(name, "blobs/sha256/")) {
            if (!part || strcmp(name + strlen("blobs/sha256/"), part->sha256.text) != 0) {
                package_fail(image->package, "mismatch", "%s does not have that digest", name);
            }
        } else if (text_starts_with(name, "blobs/")) {
            package_report(image->package, HOLDGATE_UNKNOWN, "unlisted",
                           "%s is not named by a SHA-256", name);
        }
    }
}

static const json_t *diff_ids_of(const json_t *config)
{
    return json_object_get(json_object_get(config, "rootfs"), "diff_ids");
}

static void check_diff_id(const struct image *image, const json_t *config, size_t index,
                          const struct image_part *layer)
{
    const char *stated = json_string_value(json_array_get(diff_ids_of(config), index));
    OWNED char *actual = format_text("sha256:%s", layer->unpacked_sha256.text);
    if (stated && (!layer->unpacked_sha256.text[0] || strcmp(stated, actual) != 0)) {
        package_fail(image->package, "mismatch",
                     "the layer %s does not unpack to the digest that the configuration gives",
                     layer->name);
    }
}

/* Gives the configuration, which is kept for what the policy expects of it. */
static const json_t *take_config(struct image *image, const struct image_part *part,
                                 const json_t *layers)
{
    json_t *config = part ? load(image, part) : NULL;
    if (!config) {
        return NULL;
    }
    size_t count = 0;
    while (json_is_string(json_array_get(diff_ids_of(config), count))) {
        count++;
    }
    if (count != json_array_size(layers)) {
        package_fail(image->package, "manifest", "%s does not give a digest for each layer",
                     part->name);
    }
    json_object_set_new(image->configs, part->sha256.text, config);
    return config;
}

/* Signatures and attestations are stored like images. Of those only the blobs are checked. */
static bool is_runnable(const json_t *descriptor, const json_t *manifest)
{
    const json_t *layer = json_array_get(json_object_get(manifest, "layers"), 0);
    return word_is_among(json_text(json_object_get(manifest, "config"), "mediaType"),
                         "application/vnd.oci.image.config.v1+json, "
                         "application/vnd.docker.container.image.v1+json") &&
           !(text_ends_with(json_text(layer, "mediaType"), "+json") &&
             !word_is_among(json_text(json_object_get(descriptor, "platform"), "os"),
                            "linux, windows"));
}

static void check_manifest(struct image *image, const json_t *descriptor, const json_t *manifest)
{
    const json_t *layers = json_object_get(manifest, "layers");
    const struct image_part *part = blob_of(image, json_object_get(manifest, "config"));
    const json_t *config =
        is_runnable(descriptor, manifest) ? take_config(image, part, layers) : NULL;
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const struct image_part *layer = blob_of(image, json_array_get(layers, i));
        if (layer) {
            check_diff_id(image, config, i, layer);
        }
    }
    const json_t *platform = json_object_get(descriptor, "platform");
    if (config && platform &&
        (strcmp(json_text(platform, "os"), json_text(config, "os")) != 0 ||
         strcmp(json_text(platform, "architecture"), json_text(config, "architecture")) != 0)) {
        package_fail(image->package, "platform", "the index lists %s for another platform",
                     json_text(descriptor, "digest"));
    }
}

static void check_index(struct image *image, const json_t *index, int depth);

static void follow(struct image *image, const json_t *descriptor, int depth)
{
    OWNED char *name = blob_name(descriptor);
    /* Docker saves a registry's whole index, but only the platforms that it has pulled. */
    if (depth > 0 && image->is_from_docker && !image_parts_find(&image->parts, name)) {
        package_report(image->package, HOLDGATE_NOTE, "missing", "%s was not saved", name);
        return;
    }
    const struct image_part *part = blob_of(image, descriptor);
    if (!part || json_object_get(image->followed, name)) {
        return;
    }
    json_object_set_new(image->followed, name, json_true());
    json_auto_t *document = load(image, part);
    if (json_object_get(document, "manifests")) {
        check_index(image, document, depth + 1);
    } else if (document) {
        check_manifest(image, descriptor, document);
    }
}

static void check_index(struct image *image, const json_t *index, int depth)
{
    if (depth == DEEPEST_INDEX) {
        package_report(image->package, HOLDGATE_UNKNOWN, "manifest",
                       "its indexes are nested too deeply");
        return;
    }
    size_t position = 0;
    const json_t *descriptor = NULL;
    json_array_foreach(json_object_get(index, "manifests"), position, descriptor) {
        const json_t *notes = json_object_get(descriptor, "annotations");
        json_array_append(image->tags, json_object_get(notes, "io.containerd.image.name"));
        json_array_append(image->tags, json_object_get(notes, "org.opencontainers.image.ref.name"));
        follow(image, descriptor, depth);
    }
}

/* The name of the configuration holds its digest, which is the image's id. */
static void check_saved(struct image *image, const json_t *entry)
{
    const json_t *layers = json_object_get(entry, "Layers");
    const struct image_part *part = require(image, json_text(entry, "Config"));
    if (part && !strstr(part->name, part->sha256.text)) {
        bool names_one = strlen(part->name) >= SHA256_HEX_LENGTH;
        package_report(image->package, names_one ? HOLDGATE_FAIL : HOLDGATE_NOTE, "mismatch",
                       "%s is not named by its digest", part->name);
    }
    const json_t *config = take_config(image, part, layers);
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const char *name = json_string_value(json_array_get(layers, i));
        const struct image_part *layer = require(image, name ? name : "a layer's name");
        if (layer) {
            check_diff_id(image, config, i, layer);
        }
    }
    json_array_extend(image->tags, json_object_get(entry, "RepoTags"));
}

static void check_parts(struct image *image)
{
    const struct image_part *saved = image_parts_find(&image->parts, "manifest.json");
    json_auto_t *entries = saved ? load(image, saved) : NULL;
    image->is_from_docker = json_array_size(entries) > 0;
    if (entries && !image->is_from_docker) {
        package_report(image->package, HOLDGATE_UNKNOWN, "unrecognised",
                       "manifest.json lists no image");
    }
    check_blob_names(image);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        check_saved(image, json_array_get(entries, i));
    }
    const struct image_part *layout = image_parts_find(&image->parts, "oci-layout");
    const struct image_part *part = layout ? require(image, "index.json") : NULL;
    json_auto_t *version = layout ? load(image, layout) : NULL;
    json_auto_t *index = part ? load(image, part) : NULL;
    if (version && !json_text(version, "imageLayoutVersion")[0]) {
        package_fail(image->package, "manifest", "oci-layout gives no version");
    }
    check_index(image, index, 0);
}

void image_check(const struct package *package, const char *folder)
{
    json_auto_t *followed = json_object();
    json_auto_t *configs = json_object();
    json_auto_t *tags = json_array();
    struct image image = {package, {0}, followed, configs, tags};
    if (folder ? image_parts_from_folder(package, folder, &image.parts)
               : image_parts_from_tarball(package, &image.parts)) {
        check_parts(&image);
        image_check_expected(package, configs, tags);
    }
    image_parts_free(&image.parts);
}

bool image_is_layout_name(const char *name)
{
    return text_starts_with(name, "blobs/") ||
           word_is_among(name, "oci-layout, index.json, manifest.json, repositories");
}

char *image_folder_of(const holdgate_call *call, const holdgate_file *file)
{
    for (const char *rest = file->name; rest; rest = strchr(rest, '/')) {
        rest += *rest == '/';
        int length = (int)(rest - file->name);
        OWNED char *marker = format_text("%.*soci-layout", length, file->name);
        if (image_is_layout_name(rest) && holdgate_find(call->artifacts, marker)) {
            return format_text("%.*s", length, file->name);
        }
    }
    return NULL;
}
