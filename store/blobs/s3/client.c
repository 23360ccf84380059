#include "store/blobs/s3/client.h"

#include "base/os/environment.h"
#include "base/text/text.h"
#include "store/blobs/s3/request.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <expat.h>
#include <string.h>

#define SCHEME "s3://"
#define SMALLEST_PART (8 * MIB)
enum {
    MOST_PARTS = 10000
};

static const char *first_variable(const char *name, const char *other, const char *otherwise)
{
    return environment_get(name)    ? environment_get(name)
           : environment_get(other) ? environment_get(other)
                                    : otherwise;
}

static char *without_end_slashes(struct pool *pool, const char *text)
{
    char *copy = pool_text(pool, text);
    for (size_t size = strlen(copy); size > 0 && copy[size - 1] == '/';) {
        copy[--size] = '\0';
    }
    return copy;
}

bool s3_open(struct s3 *s3, const char *address, int64_t stall_ms, struct error *err)
{
    struct pool *pool = &s3->pool;
    const char *endpoint = first_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", NULL);
    s3->name = without_end_slashes(pool, address);
    s3->region = first_variable("AWS_REGION", "AWS_DEFAULT_REGION", "us-east-1");
    s3->subject = pool_format(pool, "the blobs in %s", s3->name);
    s3->stall_ms = stall_ms;
    char *prefix =
        pool_text(pool, text_starts_with(s3->name, SCHEME) ? s3->name + strlen(SCHEME) : "");
    const char *bucket = strsep(&prefix, "/");
    s3->prefix = prefix ? pool_format(pool, "%s/", prefix) : "";
    if (!text_is_name(bucket, "-_.")) {
        return error_set(err, ERROR_USAGE,
                         "a bucket is named as s3://BUCKET or s3://BUCKET/PREFIX");
    }
    if (endpoint && !text_starts_with(endpoint, "https://") &&
        !text_starts_with(endpoint, "http://")) {
        return error_set(err, ERROR_USAGE, "AWS_ENDPOINT_URL takes an http or https URL");
    }
    /* Amazon's certificate does not cover a host name with a dot in its bucket. */
    s3->url = endpoint ? pool_format(pool, "%s/%s", without_end_slashes(pool, endpoint), bucket)
              : strchr(bucket, '.')
                  ? pool_format(pool, "https://s3.%s.amazonaws.com/%s", s3->region, bucket)
                  : pool_format(pool, "https://%s.s3.%s.amazonaws.com", bucket, s3->region);
    return true;
}

void s3_close(struct s3 *s3)
{
    curl_multi_cleanup(s3->transfers);
    pool_free(&s3->pool);
}

const char *s3_escape(struct pool *pool, const char *text, bool is_path)
{
    AUTO_BUFFER escaped = {0};
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        bool is_plain = isalnum(*at) || strchr("-._~", *at) || (is_path && *at == '/');
        buffer_format(&escaped, is_plain ? "%c" : "%%%02X", *at);
    }
    return pool_text(pool, buffer_text(&escaped));
}

struct xml_search {
    struct pool *pool;
    const char *name;
    struct buffer text;
    struct texts found;
};

static void on_start(void *context, UNUSED const char *name, UNUSED const char **attributes)
{
    buffer_truncate(&((struct xml_search *)context)->text, 0);
}

static void on_text(void *context, const char *text, int size)
{
    buffer_add(&((struct xml_search *)context)->text, text, (size_t)size);
}

static void on_end(void *context, const char *name)
{
    struct xml_search *search = context;
    if (text_equal(name, search->name)) {
        LIST_ADD(search->pool, &search->found, pool_text(search->pool, buffer_text(&search->text)));
    }
}

struct texts s3_xml_texts(struct pool *pool, const char *xml, const char *name)
{
    struct xml_search search = {pool, name};
    XML_Parser parser = must_have(XML_ParserCreate(NULL));
    XML_SetUserData(parser, &search);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    xml += strspn(xml, " \r\n"); /* which keep the connection alive during a long call */
    XML_Parse(parser, xml, (int)strlen(xml), true);
    XML_ParserFree(parser);
    buffer_free(&search.text);
    return search.found;
}

/* `wanted` names an element that the reply must have. */
static bool ask(struct s3 *s3, struct pool *pool, struct s3_request *request, const char *wanted,
                const char **out, struct error *err)
{
    if (!s3_perform(s3, pool, &(struct s3_requests){request, 1}, err)) {
        return false;
    }
    struct texts found = s3_xml_texts(pool, request->reply, wanted);
    if (found.count == 0) {
        error_record(err, ERROR_SYSTEM, "cannot use %s: a reply has no %s", s3->subject, wanted);
        err->errnum = ENOTCONN;
        return false;
    }
    *out = found.items[0];
    return true;
}

static bool put_parts(struct s3 *s3, struct pool *pool, const struct s3_object *object,
                      const char *upload, struct error *err)
{
    int64_t part_size = MAX(SMALLEST_PART, object->size / MOST_PARTS + 1);
    struct s3_requests parts = {0};
    for (int64_t offset = 0; offset < object->size; offset += part_size) {
        const char *query = pool_format(pool, "partNumber=%zu&%s", parts.count + 1, upload);
        LIST_ADD(pool, &parts,
                 (struct s3_request){"PUT", object->key, query, NULL, object, offset,
                                     MIN(part_size, object->size - offset)});
    }
    if (!s3_perform(s3, pool, &parts, err)) {
        return false;
    }
    AUTO_BUFFER list = {0};
    buffer_add_text(&list, "<CompleteMultipartUpload>");
    for (size_t i = 0; i < parts.count; i++) {
        buffer_format(&list, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>", i + 1,
                      parts.items[i].etag ? parts.items[i].etag : "");
    }
    buffer_add_text(&list, "</CompleteMultipartUpload>");
    return ask(s3, pool, &(struct s3_request){"POST", object->key, upload, list.bytes}, "ETag",
               &(const char *){NULL}, err);
}

static bool upload_in_parts(struct s3 *s3, const struct s3_object *object, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *id = NULL;
    if (!ask(s3, &pool, &(struct s3_request){"POST", object->key, "uploads="}, "UploadId", &id,
             err)) {
        return false;
    }
    const char *upload = pool_format(&pool, "uploadId=%s", s3_escape(&pool, id, false));
    if (put_parts(s3, &pool, object, upload, err)) {
        return true;
    }
    struct s3_request abandon = {"DELETE", object->key, upload};
    s3_perform(s3, &pool, &(struct s3_requests){&abandon, 1}, &(struct error){0});
    return false;
}

/*
 * A server may forget an upload that it has completed, so that call cannot be repeated when its
 * answer is lost. An object under the key proves nothing: it may be the damaged one.
 */
static bool put_large(struct s3 *s3, const struct s3_object *object, struct error *err)
{
    return upload_in_parts(s3, object, err) ||
           (err->errnum == EAGAIN && upload_in_parts(s3, object, err));
}

bool s3_put(struct s3 *s3, const struct s3_objects *objects, struct error *err)
{
    AUTO_POOL pool = {0};
    struct s3_requests small = {0};
    LIST_EACH(object, objects) {
        if (object->size <= SMALLEST_PART) {
            LIST_ADD(
                &pool, &small,
                (struct s3_request){"PUT", object->key, .object = object, .size = object->size});
        } else if (!put_large(s3, object, err)) {
            return false;
        }
    }
    return s3_perform(s3, &pool, &small, err);
}

bool s3_get(struct s3 *s3, const struct s3_objects *objects, struct error *err)
{
    AUTO_POOL pool = {0};
    struct s3_requests requests = {0};
    LIST_EACH(object, objects) {
        LIST_ADD(&pool, &requests, (struct s3_request){"GET", object->key, .object = object});
    }
    return s3_perform(s3, &pool, &requests, err);
}

bool s3_look(struct s3 *s3, struct s3_objects *objects, struct error *err)
{
    AUTO_POOL pool = {0};
    struct s3_requests requests = {0};
    LIST_EACH(object, objects) {
        object->sha256 = (struct digest){0};
        LIST_ADD(
            &pool, &requests,
            (struct s3_request){"GET", object->key, .object = object, .found = &object->sha256});
    }
    return s3_perform(s3, &pool, &requests, err);
}

bool s3_delete(struct s3 *s3, const struct texts *keys, struct error *err)
{
    AUTO_POOL pool = {0};
    struct s3_requests requests = {0};
    LIST_EACH(key, keys) {
        LIST_ADD(&pool, &requests, (struct s3_request){"DELETE", *key});
    }
    return s3_perform(s3, &pool, &requests, err);
}

bool s3_list(struct s3 *s3, struct pool *pool, const char *start, const char **token,
             struct texts *out, struct error *err)
{
    const char *after =
        *token ? pool_format(pool, "continuation-token=%s&", s3_escape(pool, *token, false)) : "";
    struct s3_request request = {"GET",
                                 .query = pool_format(pool, "%slist-type=2&prefix=%s%s", after,
                                                      s3_escape(pool, s3->prefix, false),
                                                      s3_escape(pool, start, false))};
    const char *is_truncated = NULL;
    if (!ask(s3, pool, &request, "IsTruncated", &is_truncated, err)) {
        return false;
    }
    struct texts keys = s3_xml_texts(pool, request.reply, "Key");
    struct texts tokens = s3_xml_texts(pool, request.reply, "NextContinuationToken");
    LIST_EACH(key, &keys) {
        if (text_starts_with(*key, s3->prefix) &&
            text_starts_with(*key + strlen(s3->prefix), start)) {
            LIST_ADD(pool, out, *key + strlen(s3->prefix));
        }
    }
    *token = text_equal(is_truncated, "true") && tokens.count > 0 ? tokens.items[0] : NULL;
    return true;
}
