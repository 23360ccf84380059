/* Lends the json-schema oracle's validator to the network broker, by standing in for its host. */
#include "runner/network/broker/body_schema.h"

#include "oracles/plugins/json-schema/evaluate.h"
#include "oracles/plugins/json-schema/parse.h"

struct host {
    holdgate_call call;
    struct pool *pool;
    const char *complaint; /* the first */
};

static void add_finding(const holdgate_call *call, holdgate_verdict verdict,
                        UNUSED const char *rule, UNUSED const holdgate_file *file,
                        UNUSED uint64_t line, const char *message)
{
    struct host *host = (struct host *)call;
    if (verdict != HOLDGATE_NOTE && !host->complaint) {
        host->complaint = pool_text(host->pool, message);
    }
}

static const char *judge(struct host *host, const struct schema *schema, const struct buffer *body)
{
    AUTO_ARENA arena = {0};
    struct parse_problem problem;
    const struct json *document = parse_json(&arena, buffer_text(body), body->size, &problem);
    if (!document) {
        return pool_text(host->pool, problem.message);
    }
    if (evaluate_document(&(struct evaluation){&host->call}, schema, document) == YES) {
        return NULL;
    }
    return host->complaint ? host->complaint : "it does not match";
}

const char *body_schema_check(struct pool *pool, const char *schema, const struct buffer *body)
{
    const holdgate_value *option = &(holdgate_value){HOLDGATE_MAP, "schema", .json = schema};
    struct host host = {
        .call = {.config = &(holdgate_value){HOLDGATE_MAP, .count = 1, .items = &option},
                 .files = &(holdgate_files){0},
                 .add_finding = add_finding},
        .pool = pool,
    };
    AUTO_LIBRARY library = {0};
    if (!library_load(&library, &host.call, HOLDGATE_FAIL)) {
        return host.complaint ? host.complaint : "the schema cannot be read";
    }
    return body ? judge(&host, library.root, body) : NULL;
}
