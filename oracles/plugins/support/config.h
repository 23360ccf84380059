/* Reading options. What returns false has reported why. */
#pragma once

#include "support/call.h"

#include <stdbool.h>

/* return config_refuse(call, format, ...); */
#define config_refuse(call, ...) (holdgate_fail(call, NULL, 0, __VA_ARGS__), false)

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
