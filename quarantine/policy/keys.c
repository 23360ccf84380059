#include "quarantine/policy/keys.h"

#include "base/os/clock.h"
#include "base/text/glob.h"
#include "base/text/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_GLOB_BYTES = 4 * 1024 * 1024
};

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

/* To YAML, `path:a.txt` is one word. */
static bool check_space_after_key(struct reader *reader, const struct section *section,
                                  const char *word, const struct value *value)
{
    for (const struct key *key = section->keys; word && key->name; key++) {
        if (text_starts_with(word, key->name) && word[strlen(key->name)] == ':') {
            return reader_fail(reader, value, "a space must follow \"%s:\"", key->name);
        }
    }
    return true;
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
    return check_space_after_key(reader, section, name, value) &&
           reader_fail_unknown(reader, value, "key", name, &known);
}

bool section_read(struct reader *reader, const struct section *section, const struct value *value,
                  void *object)
{
    const char *shorthand = value->text ? section->shorthand : NULL;
    if (!check_space_after_key(reader, section, value->text, value) ||
        (shorthand && !read_entry(reader, section, shorthand, value, object))) {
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

bool whole_number_parse(const char *text, int64_t *out)
{
    if (count_parse(text, out)) {
        return true;
    }
    /* Not 1.000, which is a thousand in half of the world. */
    char *end = NULL;
    double number = strtod(text, &end);
    if (!isdigit((unsigned char)text[0]) || *end || strpbrk(text, "xX") || number > 1e15 ||
        !(text_ends_with(text, ".0") || strpbrk(text, "eE"))) {
        return false;
    }
    *out = (int64_t)number;
    return (double)*out == number;
}

bool read_count(struct reader *reader, const struct key *key, const struct value *value,
                void *member)
{
    return read_quantity(reader, key, value, member, whole_number_parse,
                         "a whole number above zero");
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

/* RFC 3339 lets a space stand for the T, and most programs print one. */
static char *with_standard_separator(struct pool *pool, const char *text)
{
    char *copy = pool_text(pool, text);
    char *space = copy + strcspn(copy, " T");
    if (*space) {
        *space = 'T';
    }
    return copy;
}

bool read_date(struct reader *reader, const struct key *key, const struct value *value,
               void *member)
{
    int64_t *at = member;
    const char *text = with_standard_separator(reader->pool, value->text ? value->text : "");
    if (time_parse(text, at) && *at > 0) {
        *at += strchr(text, 'T') ? 0 : DAY_MS - 1;
        return true;
    }
    return wrong_kind(reader, key, value,
                      time_parse(pool_format(reader->pool, "%sZ", text), at)
                          ? "a time with its zone, such as Z or +01:00"
                          : "a date such as 2030-06-30, or a time such as 2030-06-30T12:00:00Z");
}

bool read_digest(struct reader *reader, const struct key *key, const struct value *value,
                 void *member)
{
    return (value->text && digest_parse(value->text, member)) ||
           wrong_kind(reader, key, value, "64 hex digits");
}

/* A backslash quotes the next character, so one before a letter was meant as a separator. */
static bool has_windows_separator(const char *glob)
{
    for (const char *at = glob; (at = strchr(at, '\\')) && at[1]; at += 2) {
        if (isalnum((unsigned char)at[1])) {
            return true;
        }
    }
    return false;
}

static bool charge_glob(struct reader *reader, const struct value *value, const struct glob *glob)
{
    LIST_EACH(alternative, &glob->alternatives) {
        reader->glob_bytes += strlen(*alternative) + 1;
    }
    return reader->glob_bytes <= MAX_GLOB_BYTES ||
           reader_fail(reader, value, "the braces in its globs expand to over 4 MiB");
}

bool read_glob(struct reader *reader, const struct key *key, const struct value *value,
               void *member)
{
    if (!value->text || !value->text[0] || value->text[0] == '/') {
        return wrong_kind(reader, key, value, "a relative name or glob");
    }
    if (has_windows_separator(value->text)) {
        return wrong_kind(reader, key, value, "written with / between folders");
    }
    const char *text = value->text + (text_starts_with(value->text, "./") ? 2 : 0);
    /* "dist/" is how people write a folder and all that is in it. */
    text = text_ends_with(text, "/") ? pool_format(reader->pool, "%s**", text) : text;
    if (!glob_compile(reader->pool, text, member, reader->err)) {
        return reader_fail(reader, value, "the glob \"%.200s\" is not valid: %s", text,
                           reader->err->message);
    }
    return charge_glob(reader, value, member);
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
        LIST_ADD(reader->pool, (struct pairs *)member, (struct pair){child->key, child->text});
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
