#include "quarantine/policy/keys.h"

#include "base/os/clock.h"
#include "base/text/glob.h"
#include "base/text/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

void reader_record(struct reader *reader, const struct value *value, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *problem = pool_vformat(reader->pool, format, args);
    va_end(args);
    error_record(reader->err, ERROR_POLICY, "%s", problem);
    if (value->line > 0) {
        error_record_context(reader->err, "line %" PRId64, value->line);
    }
}

bool reader_fail_unknown(struct reader *reader, const struct value *value, const char *what,
                         const char *word, const struct texts *known)
{
    enum {
        MOST_LISTED = 20
    };
    const char *nearest = text_nearest(word, known);
    if (nearest) {
        return reader_fail(reader, value, "unknown %s \"%s\" (did you mean \"%s\"?)", what, word,
                           nearest);
    }
    if (known->count == 0 || known->count > MOST_LISTED) {
        return reader_fail(reader, value, "unknown %s \"%s\"", what, word);
    }
    return reader_fail(reader, value, "unknown %s \"%s\" (known: %s)", what, word,
                       texts_join(reader->pool, known, ", "));
}

static bool wrong_kind(struct reader *reader, const struct key *key, const struct value *value,
                       const char *wanted)
{
    if (value->text) {
        return reader_fail(reader, value, "%s must be %s, not \"%s\"", key->name, wanted,
                           value->text);
    }
    return reader_fail(reader, value, "%s must be %s", key->name, wanted);
}

static bool read_entry(struct reader *reader, const struct section *section, const char *name,
                       const struct value *value, void *object)
{
    struct texts known = {0};
    for (const struct key *key = section->keys; key->name; key++) {
        if (text_equal(key->name, name)) {
            return key->read(reader, key, value, (char *)object + key->offset);
        }
        LIST_ADD(reader->pool, &known, key->name);
    }
    return reader_fail_unknown(reader, value, "key", name, &known);
}

bool section_read(struct reader *reader, const struct section *section, const struct value *value,
                  void *object)
{
    const char *shorthand = value->text ? section->shorthand : NULL;
    if (shorthand && !read_entry(reader, section, shorthand, value, object)) {
        return false;
    }
    if (!shorthand && value->kind != VALUE_MAP && value->kind != VALUE_NULL) {
        return reader_fail(reader, value, "keys are expected here, such as \"%s:\"",
                           section->keys[0].name);
    }
    LIST_EACH(child, &value->children) {
        if (!read_entry(reader, section, child->key, child, object)) {
            return false;
        }
    }
    for (const struct key *key = section->keys; key->name; key++) {
        if (key->is_required && !value_get(value, key->name) && !text_equal(key->name, shorthand)) {
            return reader_fail(reader, value, "the key \"%s\" is missing", key->name);
        }
    }
    return !section->finish || section->finish(reader, value, object);
}

/* Reads each item into a list of any type: they all have one layout. */
static bool read_list(struct reader *reader, const struct key *key, const struct value *value,
                      void *member, size_t item_size, key_reader *read_item)
{
    struct {
        LIST_OF(char);
    } list = {0};
    bool is_list = value->kind == VALUE_LIST || value->kind == VALUE_NULL;
    list.count = list.capacity = is_list ? value->children.count : 1;
    list.items = pool_array(reader->pool, list.count, item_size);
    memcpy(member, &list, sizeof(list));
    for (size_t i = 0; i < list.count; i++) {
        if (!read_item(reader, key, is_list ? &value->children.items[i] : value,
                       list.items + i * item_size)) {
            return false;
        }
    }
    return true;
}

bool read_text(struct reader *reader, const struct key *key, const struct value *value,
               void *member)
{
    *(const char **)member = value->text;
    return value->text || wrong_kind(reader, key, value, "a text");
}

bool read_texts(struct reader *reader, const struct key *key, const struct value *value,
                void *member)
{
    return read_list(reader, key, value, member, sizeof(const char *), read_text);
}

bool read_bool(struct reader *reader, const struct key *key, const struct value *value,
               void *member)
{
    const char *text = value->text ? value->text : "";
    *(bool *)member = text_is_one_of(text, "true yes on");
    return *(bool *)member || text_is_one_of(text, "false no off") ||
           wrong_kind(reader, key, value, "true or false");
}

static bool read_quantity(struct reader *reader, const struct key *key, const struct value *value,
                          int64_t *out, bool (*parse)(const char *, int64_t *), const char *wanted)
{
    return (value->text && parse(value->text, out) && *out > 0) ||
           wrong_kind(reader, key, value, wanted);
}

bool read_count(struct reader *reader, const struct key *key, const struct value *value,
                void *member)
{
    return read_quantity(reader, key, value, member, count_parse, "a whole number above zero");
}

bool read_size(struct reader *reader, const struct key *key, const struct value *value,
               void *member)
{
    return read_quantity(reader, key, value, member, size_parse,
                         "a size above zero, such as 10MiB");
}

bool read_duration(struct reader *reader, const struct key *key, const struct value *value,
                   void *member)
{
    return read_quantity(reader, key, value, member, duration_parse,
                         "a duration above zero, such as 90s or 1h30m");
}

bool read_date(struct reader *reader, const struct key *key, const struct value *value,
               void *member)
{
    if (!read_quantity(reader, key, value, member, time_parse, "a date such as 2030-06-30")) {
        return false;
    }
    *(int64_t *)member += strchr(value->text, 'T') ? 0 : DAY_MS - 1;
    return true;
}

bool read_digest(struct reader *reader, const struct key *key, const struct value *value,
                 void *member)
{
    return (value->text && digest_parse(value->text, member)) ||
           wrong_kind(reader, key, value, "64 hex digits");
}

bool read_glob(struct reader *reader, const struct key *key, const struct value *value,
               void *member)
{
    if (!value->text || !value->text[0] || value->text[0] == '/') {
        return wrong_kind(reader, key, value, "a relative name or glob");
    }
    const char *text = value->text + (text_starts_with(value->text, "./") ? 2 : 0);
    /* "dist/" is how people write a folder and all that is in it. */
    text = text_ends_with(text, "/") ? pool_format(reader->pool, "%s**", text) : text;
    return glob_compile(reader->pool, text, member, reader->err) ||
           reader_fail(reader, value, "the glob \"%s\" is not valid: %s", text,
                       reader->err->message);
}

bool read_globs(struct reader *reader, const struct key *key, const struct value *value,
                void *member)
{
    return read_list(reader, key, value, member, sizeof(struct glob), read_glob);
}

bool read_choice(struct reader *reader, const struct key *key, const struct value *value,
                 void *member)
{
    struct texts known = {0};
    for (const char *const *choice = key->choices; *choice; choice++) {
        LIST_ADD(reader->pool, &known, *choice);
    }
    *(int *)member = names_find(key->choices, value->text);
    return *(int *)member >= 0 || wrong_kind(reader, key, value,
                                             pool_format(reader->pool, "one of %s",
                                                         texts_join(reader->pool, &known, ", ")));
}

static bool read_choice_text(struct reader *reader, const struct key *key,
                             const struct value *value, void *member)
{
    int index = 0;
    return read_choice(reader, key, value, &index) && read_text(reader, key, value, member);
}

bool read_choices(struct reader *reader, const struct key *key, const struct value *value,
                  void *member)
{
    return read_list(reader, key, value, member, sizeof(const char *), read_choice_text);
}

bool is_variable_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_') {
        length++;
    }
    return length > 0 && name[length] == '\0' && !isdigit((unsigned char)name[0]);
}

bool read_variables(struct reader *reader, const struct key *key, const struct value *value,
                    void *member)
{
    if (value->kind != VALUE_MAP && value->kind != VALUE_NULL) {
        return wrong_kind(reader, key, value, "a map, such as {NAME: value}");
    }
    LIST_EACH(child, &value->children) {
        if (!is_variable_name(child->key) || !child->text) {
            return reader_fail(reader, child,
                               "\"%s\" needs to be a variable's name with a text for its value",
                               child->key);
        }
        pairs_set(reader->pool, member, child->key, child->text);
    }
    return true;
}

bool read_section(struct reader *reader, const struct key *key, const struct value *value,
                  void *member)
{
    return section_read(reader, key->section, value, member);
}

bool read_sections(struct reader *reader, const struct key *key, const struct value *value,
                   void *member)
{
    return read_list(reader, key, value, member, key->section->struct_size, read_section);
}
