#include "store/ledger/sql.h"

#include "base/text/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct short_text sql_integer(int64_t number)
{
    struct short_text digits;
    snprintf(digits.text, sizeof(digits.text), "%" PRId64, number);
    return digits;
}

const char *sql_object(struct pool *pool, json_t *object)
{
    AUTO_BUFFER text = {0};
    json_write(object, JSON_STYLE_COMPACT, &text);
    json_decref(object);
    return pool_text(pool, text.bytes);
}

bool sql_each(const struct ledger *ledger, const char *sql, struct texts values, sql_row_fn *take,
              void *context, struct error *err)
{
    return ledger->driver->query(ledger, sql, values, take, context, err);
}

bool sql_change(const struct ledger *ledger, const char *sql, struct texts values,
                struct error *err)
{
    return sql_each(ledger, sql, values, NULL, NULL, err);
}

bool sql_commit(struct ledger *ledger, const char *sql, struct texts values, struct error *err)
{
    return ledger_begin(ledger, err) &&
           ledger_end(ledger, sql_change(ledger, sql, values, err), err);
}

struct collector {
    struct pool *pool;
    void *list;
    const struct codec *codec;
};

static bool take_text(void *context, const struct sql_row *row, UNUSED struct error *err)
{
    const struct collector *collector = context;
    struct texts *texts = collector->list;
    if (row->values[0]) {
        LIST_ADD(collector->pool, texts, pool_text(collector->pool, row->values[0]));
    }
    return true;
}

bool sql_list(const struct ledger *ledger, struct pool *pool, const char *sql, struct texts values,
              struct texts *out, struct error *err)
{
    return sql_each(ledger, sql, values, take_text, &(struct collector){pool, out}, err);
}

bool sql_text(const struct ledger *ledger, struct pool *pool, const char *sql, struct texts values,
              const char **out, struct error *err)
{
    struct texts rows = {0};
    bool ok = sql_list(ledger, pool, sql, values, &rows, err);
    *out = rows.count > 0 ? rows.items[0] : NULL;
    return ok;
}

bool sql_number(const struct ledger *ledger, const char *sql, struct texts values, int64_t *out,
                struct error *err)
{
    AUTO_POOL pool = {0};
    const char *text = NULL;
    bool ok = sql_text(ledger, &pool, sql, values, &text, err);
    *out = text ? strtoll(text, NULL, 10) : 0;
    return ok;
}

static bool is_a_string(const struct codec *codec, const char *key)
{
    for (size_t i = 0; i < codec->field_count; i++) {
        enum field_type type = codec->fields[i].type;
        if (text_equal(codec->fields[i].key, key)) {
            return type == FIELD_TEXT || type == FIELD_TIME || type == FIELD_DIGEST ||
                   type == FIELD_ENUM;
        }
    }
    return false;
}

static json_t *row_as_json(const struct codec *codec, const struct sql_row *row)
{
    bool has_body = text_equal(row->names[0], "body");
    json_t *object = has_body ? json_loads(row->values[0], 0, NULL) : json_object();
    for (size_t i = has_body; i < row->count; i++) {
        json_object_set_new(object, row->names[i],
                            !row->values[i] || is_a_string(codec, row->names[i])
                                ? json_from_text(row->values[i])
                                : json_loads(row->values[i], JSON_DECODE_ANY, NULL));
    }
    return object;
}

static bool take_struct(void *context, const struct sql_row *row, struct error *err)
{
    const struct collector *collector = context;
    AUTO_JSON *object = row_as_json(collector->codec, row);
    void *item = list_extend(collector->pool, collector->list, collector->codec->struct_size);
    return codec_decode(collector->pool, collector->codec, object, item, err) ||
           error_wrap(err, "a row of the ledger is damaged");
}

bool sql_structs(const struct ledger *ledger, struct pool *pool, const char *sql,
                 struct texts values, const struct codec *codec, void *out_list, struct error *err)
{
    return sql_each(ledger, sql, values, take_struct, &(struct collector){pool, out_list, codec},
                    err);
}
