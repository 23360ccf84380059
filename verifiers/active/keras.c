/*
 * A Keras model is described in JSON, which HDF5 stores as it is among other bytes. So this looks
 * at every stretch between two quotes, without knowing which of them are strings.
 */
#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/active/documents.h"
#include "verifiers/active/pickle/imports.h"

#include <string.h>

enum {
    LONGEST_STRETCH = 1024 /* a name of 170 letters, if each is escaped */
};

/* Layers that hold bytecode, a pickle or another model, and Keras's own ways out of safe mode. */
#define CODE_NAMES                                                                  \
    "Lambda __lambda__ TorchModuleWrapper TFSMLayer enable_unsafe_deserialization " \
    "set_global_attribute func_load get_file load_model"
/* What a TFOpLambda layer can name, apart from arithmetic. */
#define CODE_FUNCTIONS                                                                 \
    "read_file write_file ReadFile WriteFile py_function numpy_function load_library " \
    "load_op_library"

struct search {
    struct buffer stretch; /* without white space */
    struct buffer key;
    struct buffer code; /* the first name of any */
    bool is_junk;       /* the stretch is no name, and the rest of it is passed over */
    bool is_value;      /* the stretch follows the key and a colon */
    bool has_class;
};

static void look_at_pair(struct search *search, const char *key, const char *value)
{
    const char *name = value + strlen(value);
    while (name > value && !strchr(".>", name[-1])) {
        name--;
    }
    search->has_class |= text_equal(key, "class_name");
    bool is_code = text_equal(key, "module")
                       ? pickle_import_risk(value, "") == IMPORT_DANGEROUS
                       : text_is_one_of(key, "class_name registered_name config function") &&
                             text_is_one_of(name, CODE_NAMES " " CODE_FUNCTIONS);
    if (is_code && search->code.size == 0) {
        buffer_add_text(&search->code, value);
    }
}

static void end_stretch(struct search *search)
{
    const char *at = buffer_text(&search->stretch);
    if (text_equal(at, ":") && !search->is_value) {
        search->is_value = true;
        return;
    }
    AUTO_BUFFER text = {0};
    while (*at) {
        int32_t escaped = unicode_escape_take(&at);
        utf8_append(&text, escaped >= 0 ? (uint32_t)escaped : (uint8_t)*at++);
    }
    if (search->is_value) {
        look_at_pair(search, buffer_text(&search->key), buffer_text(&text));
    }
    search->is_value = false;
    buffer_truncate(&search->key, 0);
    buffer_add_text(&search->key, buffer_text(&text));
}

static void add_bytes(struct search *search, const char *at, const char *end)
{
    while (at < end) {
        const char *quote = memchr(at, '"', (size_t)(end - at));
        for (; at < (quote ? quote : end) && !search->is_junk; at++) {
            search->is_junk =
                *at == '\0' || (uint8_t)*at > '~' || search->stretch.size == LONGEST_STRETCH;
            if (!strchr(" \t\r\n", *at)) {
                buffer_add_char(&search->stretch, *at);
            }
        }
        if (!quote) {
            return;
        }
        end_stretch(search);
        buffer_truncate(&search->stretch, 0);
        search->is_junk = false;
        at = quote + 1;
    }
}

enum account keras_check(struct sample *sample)
{
    bool is_config = text_is_one_of(path_base(sample->name), "config.json");
    /* By name too, since HDF5 may start with a block of the user's own. */
    if (!is_config && !source_starts_with(sample_source(sample), "\x89HDF") &&
        !sample_is_named(sample, "h5 hdf5 keras")) {
        return ACCOUNT_DOES_NOT_APPLY;
    }
    struct search search = {0};
    AUTO_TEXT_READER reader = {sample_source(sample),
                               is_config ? sample->encoding : ENCODING_BYTES};
    while (text_reader_next(&reader)) {
        add_bytes(&search, reader.chunk.bytes, reader.chunk.bytes + reader.chunk.size);
    }
    if (search.has_class && search.code.size > 0) {
        sample_report(sample, RULE_ACTIVE_MODEL_CODE, NOT_OBSERVED,
                      "loading this Keras model can run code, through %s", search.code.bytes);
    }
    buffer_free(&search.stretch);
    buffer_free(&search.key);
    buffer_free(&search.code);
    return ACCOUNT_READ;
}
