#include "service/identity/issuers.h"

#include "base/os/fd.h"
#include "base/text/text.h"
#include "quarantine/policy/keys.h"
#include "quarantine/policy/yaml.h"
#include "service/identity/claims.h"
#include "service/identity/fetch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum {
    LONGEST_NAME = 255
};

struct document {
    int version;
    struct issuers issuers;
};

static bool finish_client(struct reader *reader, const struct value *value, void *object)
{
    struct registration *client = object;
    client->scopes = client->scopes ? client->scopes : "openid email profile";
    return text_is_one_of("openid", client->scopes) ||
           reader_fail(reader, value, "the scopes must include openid");
}

static bool finish_issuer(struct reader *reader, const struct value *value, void *object)
{
    struct issuer *issuer = object;
    issuer->source = value;
    issuer->actor_claim = issuer->actor_claim ? issuer->actor_claim : "sub";
    issuer->provider = provider_new(reader->pool, issuer->url);
    /* Its people's sessions are tokens of that name. */
    if (!text_is_name(issuer->name, "-_") || text_equal(issuer->name, "policy")) {
        return reader_fail(
            reader, value,
            "an issuer's name is up to 64 letters, digits, - and _, and not \"policy\"");
    }
    if (!fetch_is_allowed(issuer->url, issuer->url) || strpbrk(issuer->url, "?#")) {
        return reader_fail(reader, value_get(value, "url"),
                           "an issuer's url is https, or http on loopback, and has no query");
    }
    return platform_complete(&issuer->platform, reader->pool, issuer->kind, issuer->url,
                             reader->err) ||
           reader_fail(reader, value, "%s", reader->err->message);
}

static const struct key client_keys[] = {
    {"id", read_text, offsetof(struct registration, id), .is_required = true},
    {"secret_file", read_text, offsetof(struct registration, secret_file)},
    {"scopes", read_text, offsetof(struct registration, scopes)},
    {0},
};
static const struct section client_section = {sizeof(struct registration), client_keys,
                                              .finish = finish_client};

static const struct key provenance_keys[] = {
    {"repository", read_text, offsetof(struct platform, repository_claim)},
    {"commit", read_text, offsetof(struct platform, commit_claim)},
    {0},
};
static const struct section provenance_section = {sizeof(struct platform), provenance_keys};

#define AT(member) offsetof(struct issuer, member)
static const struct key issuer_keys[] = {
    {"name", read_text, AT(name), .is_required = true},
    {"url", read_text, AT(url), .is_required = true},
    {"kind", read_text, AT(kind)},
    {"actor", read_text, AT(actor_claim)},
    {"provenance", read_section, AT(platform), &provenance_section},
    {"pipelines", read_sections, AT(pipelines), &identity_rule_section},
    {"client", read_section, AT(client), &client_section},
    {"people", read_sections, AT(people), &identity_rule_section},
    {0},
};
static const struct section issuer_section = {sizeof(struct issuer), issuer_keys,
                                              .finish = finish_issuer};

static const char *const versions[] = {"1", NULL};
static const struct key document_keys[] = {
    {"version", read_choice, offsetof(struct document, version), .choices = versions,
     .is_required = true},
    {"issuers", read_sections, offsetof(struct document, issuers), &issuer_section,
     .is_required = true},
    {0},
};
static const struct section document_section = {sizeof(struct document), document_keys};

/* Under two names, one person could review their own run. */
static bool check_unique(struct reader *reader, const struct issuer *first,
                         const struct issuer *issuer)
{
    for (const struct issuer *other = first; other < issuer; other++) {
        if (text_equal(other->name, issuer->name) || text_equal(other->url, issuer->url)) {
            return reader_fail(reader, issuer->source, "the issuer %s has this name or url already",
                               other->name);
        }
    }
    return true;
}

static bool settle_pipelines(struct reader *reader, struct issuer *issuer, const char *audience)
{
    LIST_EACH(rule, &issuer->pipelines) {
        rule->audience = rule->audience ? rule->audience : audience;
        if (text_equal(rule->audience, issuer->client.id)) {
            return reader_fail(reader, rule->source,
                               "this audience is the client's id, so a person's token would pass "
                               "for a pipeline's");
        }
        if (!identity_rule_check(reader, rule, issuer->platform.pipeline_owners)) {
            return false;
        }
    }
    return true;
}

static bool check_people(struct reader *reader, const struct issuer *issuer)
{
    LIST_EACH(rule, &issuer->people) {
        if (rule->audience) {
            return reader_fail(reader, rule->source, "a rule for people has no audience");
        }
        if (!identity_rule_check(reader, rule, issuer->platform.person_owners)) {
            return false;
        }
    }
    return !issuer->client.id == (issuer->people.count == 0) ||
           reader_fail(reader, issuer->source, "client and people go together");
}

static bool read_secret(struct reader *reader, struct issuer *issuer, const char *beside)
{
    AUTO_BUFFER text = {0};
    const char *name = issuer->client.secret_file;
    const char *slash = name[0] == '/' ? NULL : strrchr(beside, '/');
    const char *path =
        pool_format(reader->pool, "%.*s%s", slash ? (int)(slash - beside) + 1 : 0, beside, name);
    const struct value *client = value_get(issuer->source, "client");
    if (!file_read(AT_FDCWD, path, (size_t)(4 * KIB), &text)) {
        return reader_fail(reader, client, "cannot read %s: %s", path, strerror(errno));
    }
    const char *line = buffer_text(&text);
    issuer->client.secret = pool_bytes(reader->pool, line, strcspn(line, "\r\n"));
    return *issuer->client.secret ||
           reader_fail(reader, client, "the first line of %s is empty", path);
}

bool issuers_load(struct pool *pool, const char *path, const char *default_audience,
                  struct issuers *out, struct error *err)
{
    AUTO_BUFFER text = {0};
    struct reader reader = {pool, err};
    struct value *root = POOL_NEW(pool, struct value);
    struct document document = {0};
    if (!path) {
        return true;
    }
    if (!yaml_read_file("file of identities", path, &text, err)) {
        return error_blame(err, ERROR_INPUT);
    }
    bool ok = yaml_read(pool, buffer_text(&text), text.size, NULL, root, err) &&
              section_read(&reader, &document_section, root, &document);
    LIST_EACH(issuer, &document.issuers) {
        ok = ok && check_unique(&reader, document.issuers.items, issuer) &&
             settle_pipelines(&reader, issuer, default_audience) &&
             (!issuer->client.secret_file || read_secret(&reader, issuer, path)) &&
             check_people(&reader, issuer);
    }
    if (!ok) {
        error_record_context(err, "%s", path);
        return error_blame(err, ERROR_INPUT);
    }
    *out = document.issuers;
    return true;
}

bool issuer_name_actor(const struct issuer *issuer, struct pool *pool, const json_t *claims,
                       const char *claim, const char **out, struct error *err)
{
    const char *name = claim_text(pool, claims, claim);
    if (text_is_blank(name) || strlen(name) > LONGEST_NAME ||
        !text_equal(name, text_escape(pool, name))) {
        error_record(err, ERROR_FORBIDDEN, "%s gave no usable \"%s\" to name the caller by",
                     issuer->name, claim);
        return text_equal(claim, "email") &&
               error_advise(err, "an address counts only if the issuer says that it is verified");
    }
    *out = pool_format(pool, "%s:%s", issuer->name, name);
    return true;
}
