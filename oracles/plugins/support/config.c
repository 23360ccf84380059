#include "support/config.h"

#include "support/csv/decimal.h"
#include "support/memory.h"

#include <stdlib.h>
#include <strings.h>

bool word_is_among(const char *word, const char *words)
{
    while (*words) {
        size_t length = strcspn(words, ",");
        if (strncmp(word, words, length) == 0 && word[length] == '\0') {
            return true;
        }
        words += length + strspn(words + length, ", ");
    }
    return false;
}

bool config_has_only(const holdgate_call *call, const holdgate_value *map, const char *keys)
{
    if (map->kind != HOLDGATE_MAP) {
        return config_refuse(call, "%s must be a map with some of %s", map->key, keys);
    }
    for (size_t i = 0; i < map->count; i++) {
        if (!word_is_among(map->items[i]->key, keys)) {
            return config_refuse(call, "%s has the unknown key %s; it takes %s", map->key,
                                 map->items[i]->key, keys);
        }
    }
    return true;
}

bool config_text(const holdgate_call *call, const holdgate_value *map, const char *key,
                 const char **out)
{
    const holdgate_value *value = holdgate_get(map, key);
    if (value && (!value->text || !value->text[0])) {
        return config_refuse(call, "%s must be a text, not %s", key, value->json);
    }
    *out = value ? value->text : *out;
    return true;
}

bool config_flag(const holdgate_call *call, const holdgate_value *map, const char *key, bool *out)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    const holdgate_value *value = holdgate_get(map, key);
    for (size_t i = 0; value && value->text && i < COUNT_OF(words); i++) {
        if (strcasecmp(value->text, words[i]) == 0) {
            *out = i % 2;
            return true;
        }
    }
    return !value || config_refuse(call, "%s must be true or false, not %s", key, value->json);
}

/* 1000, 1_000, 1000.0 or 1e3. Not 1,000 or 1.000, which each have two readings. */
static bool parse_count(const char *text, uint64_t *out)
{
    OWNED char *plain = copy_text(text);
    for (char *gap = NULL; plain[0] && (gap = strchr(plain + 1, '_'));) {
        memmove(gap, gap + 1, strlen(gap));
    }
    const char *point = strchr(plain, '.');
    struct decimal number;
    if (strchr(plain, ',') || (point && strcmp(point, ".0") != 0 && !strpbrk(point, "eE")) ||
        !decimal_parse(plain, '.', &number) || !decimal_is_whole(number) || number.digits < 0 ||
        decimal_compare(number, (struct decimal){.digits = 1, .exponent = 18}) >= 0) {
        return false;
    }
    *out = strtoull(decimal_format(number).text, NULL, 10);
    return true;
}

bool config_count(const holdgate_call *call, const holdgate_value *map, const char *key,
                  uint64_t *out)
{
    const holdgate_value *value = holdgate_get(map, key);
    return !value || (value->text && parse_count(value->text, out)) ||
           config_refuse(call, "%s must be a whole number from 0, not %s", key, value->json);
}

bool config_range(const holdgate_call *call, const holdgate_value *map, const char *min_key,
                  const char *max_key, struct count_range *out)
{
    return config_count(call, map, min_key, &out->min) &&
           config_count(call, map, max_key, &out->max) &&
           (out->min <= out->max || config_refuse(call, "%s is above %s", min_key, max_key));
}
