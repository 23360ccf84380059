/* Reading options, and the other chores of a call. What returns false has reported why. */
#pragma once

#include <holdgate/oracle.h>
#include <stdbool.h>

/* return config_refuse(call, format, ...); */
#define config_refuse(call, ...) (holdgate_fail(call, NULL, 0, __VA_ARGS__), false)

struct count_range {
    uint64_t min;
    uint64_t max;
};

/* Whether `word` is among `words`, which are separated by ", ". */
bool word_is_among(const char *word, const char *words);

/* Refuses anything but a map with some of `keys`, which are separated by ", ". */
bool config_has_only(const holdgate_call *call, const holdgate_value *map, const char *keys);

/* These leave `out` as it is where the map lacks the key. */
bool config_text(const holdgate_call *call, const holdgate_value *map, const char *key,
                 const char **out);
bool config_flag(const holdgate_call *call, const holdgate_value *map, const char *key, bool *out);
bool config_count(const holdgate_call *call, const holdgate_value *map, const char *key,
                  uint64_t *out);
bool config_range(const holdgate_call *call, const holdgate_value *map, const char *min_key,
                  const char *max_key, struct count_range *out);

/* Fails a file that has too few or too many `things`, which is also the finding's rule. */
void call_check_count(const holdgate_call *call, const holdgate_file *file, const char *things,
                      uint64_t count, struct count_range range);

/* Records evidence, under the file's name too if the call is about several. */
void call_note(const holdgate_call *call, const holdgate_file *file, const char *key,
               const char *format, ...) __attribute__((format(printf, 4, 5)));

/* A descriptor, or -1 after an UNKNOWN finding. */
int call_open(const holdgate_call *call, const holdgate_file *file);
void close_descriptor(const int *fd);
