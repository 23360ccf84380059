/* A safetensors model: the tensors that its JSON header lists fill the rest of it exactly. */
#include "reading.h"

#include <stdlib.h>

enum {
    LARGEST_HEADER = 100 * 1000 * 1000 /* the format's own limit */
};

struct extent {
    int64_t start;
    int64_t end;
};

static int compare_extents(const void *left_pointer, const void *right_pointer)
{
    const struct extent *left = left_pointer;
    const struct extent *right = right_pointer;
    return left->start != right->start ? (left->start > right->start ? 1 : -1)
                                       : (left->end > right->end) - (left->end < right->end);
}

/* -1 for anything but a whole number from 0. */
static int64_t count_at(const json_t *list, size_t index)
{
    const json_t *item = json_array_get(list, index);
    return json_is_integer(item) ? MAX(json_integer_value(item), -1) : -1;
}

/* A type's name holds its width in bits: F32, BF16, F8_E4M3. */
static int64_t bits_of(const char *type)
{
    const char *digits = type ? strpbrk(type, "123456789") : NULL;
    return text_equal(type, "BOOL") ? 8 : digits ? strtol(digits, NULL, 10) : -1;
}

static bool take_tensor(const json_t *tensor, struct extent *out)
{
    const json_t *shape = json_object_get(tensor, "shape");
    const json_t *offsets = json_object_get(tensor, "data_offsets");
    int64_t bits = bits_of(json_string_value(json_object_get(tensor, "dtype")));
    bool ok = bits > 0 && json_is_array(shape);
    for (size_t i = 0; ok && i < json_array_size(shape); i++) {
        ok = count_at(shape, i) >= 0 && !__builtin_mul_overflow(bits, count_at(shape, i), &bits);
    }
    *out = (struct extent){count_at(offsets, 0), count_at(offsets, 1)};
    return ok && out->start >= 0 && out->end >= out->start && bits % 8 == 0 &&
           out->end - out->start == bits / 8;
}

static void read_tensors(struct reading *reading, json_t *header, int64_t data_size)
{
    struct texts names = {0};
    struct {
        LIST_OF(struct extent);
    } extents = {0};
    const char *name = NULL;
    const json_t *tensor = NULL;
    json_object_del(header, "__metadata__");
    json_object_foreach(header, name, tensor) {
        LIST_ADD(reading->pool, &names, name);
        LIST_ADD(reading->pool, &extents, (struct extent){0});
        if (!take_tensor(tensor, LIST_LAST(&extents))) {
            report_damage(reading, "the type, shape and offsets of %s do not agree", name);
            return;
        }
    }
    LIST_SORT(&extents, compare_extents);
    int64_t end = 0;
    LIST_EACH(extent, &extents) {
        if (extent->start != end) {
            report_damage(reading, "its tensors overlap, or leave a gap");
            return;
        }
        end = extent->end;
    }
    if (end != data_size) {
        report_damage(reading, "its tensors take %lld bytes, and it has %lld", (long long)end,
                      (long long)data_size);
    }
    reading_names(reading, "tensors", &names);
}

void safetensors_read(struct reading *reading)
{
    AUTO_BUFFER text = {0};
    const struct sample *sample = &reading->sample;
    uint64_t size = sample->head_size >= 8 ? little_endian(sample->head, 8) : 0;
    source_append(sample->bytes, 8, size <= LARGEST_HEADER ? size : 0, &text);
    AUTO_JSON *header = json_loadb(buffer_text(&text), text.size, JSON_REJECT_DUPLICATES, NULL);
    if (json_is_object(header) && text.size == size) {
        read_tensors(reading, header, sample->bytes.size - 8 - (int64_t)size);
    } else {
        report_damage(reading, "its header is damaged or cut short");
    }
}
