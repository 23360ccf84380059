#include "service/api/assets.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "service/routes.h"

static const char *type_of(const char *name)
{
    static const struct pair types[] = {
        {"html", "text/html; charset=utf-8"}, {"js", "text/javascript; charset=utf-8"},
        {"css", "text/css; charset=utf-8"},   {"svg", "image/svg+xml"},
        {"yaml", "application/yaml"},
    };
    const char *type =
        pairs_get(&(struct pairs){(struct pair *)types, COUNT_OF(types)}, path_extension(name));
    return type ? type : "application/octet-stream";
}

static bool reply_asset(struct exchange *exchange, const char *name, struct error *err)
{
    for (const struct asset *asset = assets; asset->name; asset++) {
        if (text_equal(asset->name, name)) {
            return reply_bytes(exchange, type_of(name), asset->bytes, asset->size);
        }
    }
    return error_set(err, ERROR_NOT_FOUND, "there is nothing at %.200s", exchange->path);
}

bool api_desk(struct exchange *exchange, struct error *err)
{
    return reply_asset(exchange, "desk/index.html", err);
}

bool api_desk_file(struct exchange *exchange, struct error *err)
{
    return reply_asset(exchange, exchange->path + 1, err);
}

bool api_openapi(struct exchange *exchange, struct error *err)
{
    return reply_asset(exchange, "openapi.yaml", err);
}
