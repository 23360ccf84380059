/* Reading a tree of values into structs, from tables of keys. */
#pragma once

#include "base/data/value.h"

struct reader {
    struct pool *pool;
    struct error *err;
    size_t glob_bytes; /* of the globs so far, with their braces written out */
};

struct key;
typedef bool key_reader(struct reader *reader, const struct key *key, const struct value *value,
                        void *member);

struct key {
    const char *name;
    key_reader *read;
    size_t offset;
    const struct section *section; /* for read_section and read_sections */
    const char *const *choices;    /* for read_choice and read_choices */
    bool is_required;
};

struct section {
    size_t struct_size;
    const struct key *keys; /* ends with a NULL name */
    const char *shorthand;  /* the key that a text stands for, when it is given instead of a map */
    /* Checks what spans several keys. Optional. */
    bool (*finish)(struct reader *reader, const struct value *value, void *object);
};

/* Fails with "line N: " in front of the message. */
void reader_record(struct reader *reader, const struct value *value, const char *format, ...)
    PRINTF_LIKE(3, 4);
#define reader_fail(...) (reader_record(__VA_ARGS__), error_failed())
/* Fails for a `word` that is not one of `known`, and suggests the nearest. */
bool reader_fail_unknown(struct reader *reader, const struct value *value, const char *what,
                         const char *word, const struct texts *known);

/* Leaves the members whose keys are absent as they are. */
bool section_read(struct reader *reader, const struct section *section, const struct value *value,
                  void *object);

/* Where a list is expected, one value stands for a list of one. */
key_reader read_text;      /* const char * */
key_reader read_texts;     /* struct texts */
key_reader read_bool;      /* bool */
key_reader read_count;     /* int64_t; these three must be above zero */
key_reader read_size;      /* int64_t bytes */
key_reader read_duration;  /* int64_t ms */
key_reader read_date;      /* int64_t ms: the last moment of a day, or a time */
key_reader read_digest;    /* struct digest */
key_reader read_glob;      /* struct glob */
key_reader read_globs;     /* struct globs */
key_reader read_choice;    /* an enum */
key_reader read_choices;   /* struct texts */
key_reader read_variables; /* struct pairs, for an environment */
key_reader read_section;
key_reader read_sections; /* a LIST_OF structs */

/* A count as people and programs write one: 1000, 1_000, 1000.0 or 1e3. */
bool whole_number_parse(const char *text, int64_t *out);
bool is_variable_name(const char *name);
