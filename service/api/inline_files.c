#include "service/api/inline_files.h"

#include "base/text/encode.h"
#include "base/text/text.h"
#include "store/blobs/blobs.h"

#include <string.h>

#define LARGEST_FILE (256 * KIB)
#define LARGEST_TOTAL (4 * MIB)

static bool add_content(const struct gate *gate, const struct artifact *file, json_t *object,
                        struct error *err)
{
    AUTO_BUFFER content = {0};
    if (!blobs_read(&(struct blobs){gate->store}, &file->sha256, &content, err)) {
        return false;
    }
    const char *bytes = buffer_text(&content);
    bool is_text = strlen(bytes) == content.size && text_is_utf8(bytes);
    json_object_set_new(
        object, is_text ? "text" : "base64",
        json_string(is_text ? bytes : base64_encode(gate->pool, bytes, content.size)));
    return true;
}

bool inline_files(const struct gate *gate, const struct run *run, json_t **out, struct error *err)
{
    AUTO_JSON *files = json_array();
    int64_t room = LARGEST_TOTAL;
    struct artifacts released = run_released_files(gate->pool, run);
    LIST_EACH(file, &released) {
        if (!artifact_has_bytes(file)) {
            continue;
        }
        json_t *object = json_pack("{s:o, s:s, s:I}", "path", json_from_text(file->path), "sha256",
                                   file->sha256.hex, "size", (json_int_t)file->size);
        json_array_append_new(files, object);
        bool fits = file->size <= MIN(room, LARGEST_FILE);
        if (fits && !add_content(gate, file, object, err)) {
            return false;
        }
        room -= fits ? file->size : 0;
    }
    *out = json_incref(files);
    return true;
}
