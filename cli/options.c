#include "cli/options.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "base/text/units.h"

#include <string.h>

#define AT(member) offsetof(struct arguments, member)

// clang-format off
const struct option options[OPTION_COUNT] = {
    [OPTION_POLICY] = {"--policy", "FILE", KIND_TEXT, AT(order.policy_path), "the policy, in YAML or JSON; with --server, the name of one installed there"},
    [OPTION_INPUT] = {"--input", "[NAME=]PATH", KIND_TEXTS, AT(order.inputs), "a file or folder for the job and the oracles (repeatable)"},
    [OPTION_FROM] = {"--from", "NAME=RUN", KIND_PAIR, AT(order.from), "another run's artifacts, as the input folder NAME (repeatable)"},
    [OPTION_CLASSIFY] = {"--classify", "NAME=CLASS", KIND_PAIR, AT(order.classifications), "record an input's data classification (repeatable)"},
    [OPTION_STDIN] = {"--stdin", "FILE", KIND_TEXT, AT(order.stdin_path), "the job's standard input; - for your own"},
    [OPTION_ENV] = {"--env", "NAME=VALUE", KIND_PAIR, AT(order.environment), "a variable for the job, which is recorded (repeatable)"},
    [OPTION_LOWER] = {"--limit", "NAME=VALUE", KIND_PAIR, AT(order.limits), "lower one of the policy's limits, such as wall=30s (repeatable)"},
    [OPTION_START_WITHIN] = {"--start-within", "DURATION", KIND_DURATION, AT(order.start_within_ms), "block the job if it has not started by then"},
    [OPTION_SET] = {"--set", "NAME=VALUE", KIND_PAIR, AT(order.parameters), "fill one of the policy's parameters (repeatable)"},
    [OPTION_LABEL] = {"--label", "KEY=VALUE", KIND_PAIR, AT(order.labels), "a label to record with the run (repeatable)"},
    [OPTION_PURPOSE] = {"--purpose", "TEXT", KIND_TEXT, AT(order.purpose), "what the run is for"},
    [OPTION_MODEL] = {"--model", "NAME", KIND_TEXT, AT(order.model), "the model that wrote the job, recorded as you give it"},
    [OPTION_IDEMPOTENCY_KEY] = {"--idempotency-key", "KEY", KIND_TEXT, AT(order.idempotency_key), "a repeated call with this key returns the first result"},
    [OPTION_RECEIPT] = {"--receipt", "FILE", KIND_TEXT, AT(order.receipt_path), "another sandbox's receipt of the run, recorded as reported"},
    [OPTION_DRAFT] = {"--draft", NULL, KIND_FLAG, AT(order.is_draft), "freeze the request, for `holdgate start` to run later"},
    [OPTION_REASON] = {"--reason", "TEXT", KIND_TEXT, AT(reason), "why, for the record"},
    [OPTION_WAIVERS] = {"--waivers", NULL, KIND_FLAG, AT(wants_waivers), "instead of the report, draft waivers for what it finds"},
    [OPTION_WAIVER_REASON] = {"--reason", "TEXT", KIND_TEXT, AT(reason), "why the findings are harmless; it enables their waivers"},
    [OPTION_WAIVER_RULE] = {"--rule", "RULE", KIND_TEXT, AT(rule), "draft waivers for this rule only"},
    [OPTION_PILOT] = {"--pilot", NULL, KIND_FLAG, AT(is_pilot), "accept it for limited use only"},
    [OPTION_REFUSE] = {"--refuse", NULL, KIND_FLAG, AT(refuses), "refuse it instead; this needs --reason"},
    [OPTION_SEND_BACK] = {"--send-back", NULL, KIND_FLAG, AT(sends_back), "refuse it, and ask for the edit that --reason gives"},
    [OPTION_DEFER] = {"--defer", NULL, KIND_FLAG, AT(defers), "leave it waiting, with a --reason on record"},
    [OPTION_FOLLOW] = {"--follow", NULL, KIND_FLAG, AT(follows), "print the job's output as it comes, until the job ends"},
    [OPTION_YES] = {"--yes", NULL, KIND_FLAG, AT(is_confirmed), "do not ask, even on a terminal"},
    [OPTION_RELEASE_TO] = {"--release-to", "DIR", KIND_TEXT, AT(order.destination.path), "release there, if the run may be released"},
    [OPTION_TO] = {"--to", "DIR", KIND_TEXT, AT(order.destination.path), "release to this folder or s3://BUCKET/PREFIX, which is absent, empty, or this release already"},
    [OPTION_PUBLISH] = {"--publish", "NAME", KIND_TEXTS, AT(order.destination.publish), "release to this destination of the policy's (repeatable)"},
    [OPTION_REPLACE] = {"--replace", NULL, KIND_FLAG, AT(order.destination.may_replace), "swap out whatever the release's folder holds"},
    [OPTION_RECONCILED] = {"--reconciled", NULL, KIND_FLAG, AT(is_reconciled), "the last attempt's remote effects have been dealt with"},
    [OPTION_SIGNATURES] = {"--signatures", "DIR", KIND_TEXT, AT(signatures), "ClamAV signatures (or HOLDGATE_SIGNATURES)"},
    [OPTION_SKIP] = {"--skip", "FAMILY", KIND_FAMILY, AT(order.skipped), "leave a check out; outside scan it then counts as UNKNOWN"},
    [OPTION_STATE] = {"--state", "STATE", KIND_TEXT, AT(filter.state), "only runs in this state"},
    [OPTION_SEARCH] = {"--search", "TEXT", KIND_TEXT, AT(filter.search), "only runs with this in an id, a digest, a file's name, a policy or a label"},
    [OPTION_CONTAINS] = {"--contains", "SHA256|NAME", KIND_TEXT, AT(filter.contains), "only runs that hold this file, at any depth"},
    [OPTION_BUILT_ON] = {"--from", "RUN", KIND_TEXT, AT(filter.built_on), "only runs that are built on this one, at any remove"},
    [OPTION_DEFERRED] = {"--deferred", NULL, KIND_FLAG, AT(filter.is_deferred), "only runs that wait for a person, and were deferred"},
    [OPTION_DIGEST] = {"--digest", "SHA256", KIND_TEXT, AT(filter.digest), "only runs with this artifact"},
    [OPTION_POLICY_NAME] = {"--policy", "NAME", KIND_TEXT, AT(filter.policy), "only runs of the policy with this name"},
    [OPTION_WITH_LABEL] = {"--label", "KEY=VALUE", KIND_PAIR, AT(filter.labels), "only runs with this label (repeatable)"},
    [OPTION_NEWER_THAN] = {"--newer-than", "DURATION", KIND_DURATION, AT(filter.newer_than_ms), "only runs made within this long"},
    [OPTION_OLDER_THAN] = {"--older-than", "DURATION", KIND_DURATION, AT(filter.older_than_ms), "only runs made longer ago than this"},
    [OPTION_RULE] = {"--rule", "RULE", KIND_TEXT, AT(rule), "only runs that this rule, or family, blocks"},
    [OPTION_RELEASED] = {"--released", NULL, KIND_FLAG, AT(filter.was_released), "only runs that were released, and not withdrawn"},
    [OPTION_PREVIEW] = {"--dry-run", NULL, KIND_FLAG, AT(is_dry_run), "say what would be done, and do nothing"},
    [OPTION_REMOVE] = {"--remove", NULL, KIND_FLAG, AT(removes), "also remove the released files that are still unchanged, and what was published"},
    [OPTION_REVIEWED] = {"--reviewed", NULL, KIND_FLAG, AT(waits_for_review), "wait for a reviewer or an approver too, if it needs one"},
    [OPTION_LIMIT] = {"--limit", "N", KIND_COUNT, AT(filter.limit), "at most this many runs (50)"},
    [OPTION_BEFORE] = {"--before", "RUN_ID", KIND_TEXT, AT(filter.before), "the next page: runs older than this one"},
    [OPTION_TIMEOUT] = {"--timeout", "DURATION", KIND_DURATION, AT(timeout_ms), "stop waiting after this long, with exit code 4"},
    [OPTION_KEY] = {"--key", "FILE", KIND_TEXT, AT(key), "the public key, as PEM"},
    [OPTION_KEY_TYPE] = {"--type", "ed25519|p256", KIND_TEXT, AT(key_type), "the kind of key (ed25519)"},
    [OPTION_PREDICATE] = {"--predicate", "NAME", KIND_TEXT, AT(predicate), "holdgate (the default), holdgate-compact, slsa-provenance or slsa-vsa"},
    [OPTION_ATTESTATION] = {"--attestation", "FILE", KIND_TEXT, AT(attestation), "what `holdgate attest` printed"},
    [OPTION_LANG] = {"--lang", "c|python", KIND_TEXT, AT(language), "the oracle's language (c)"},
    [OPTION_UNCONFINED] = {"--unconfined", NULL, KIND_FLAG, AT(is_unconfined), "call the plugin with no sandbox and no limits, for sanitizers"},
    [OPTION_UNDER] = {"--under", "COMMAND", KIND_TEXT, AT(wrapper), "unconfined, under a tool such as \"gdb --args\" or valgrind"},
    [OPTION_PLUGIN] = {"--plugin", "FILE", KIND_TEXT, AT(plugin), "a new build, to stand in for the plugin of the same name"},
    [OPTION_ALL] = {"--all", NULL, KIND_FLAG, AT(wants_all), "all of it, instead of what fits one screen"},
    [OPTION_AS] = {"--as", "text", KIND_TEXT, AT(form), "a document's text: its pages, cells, paragraphs or rows"},
    [OPTION_SECTION] = {"--section", "N", KIND_COUNT, AT(section), "with --as text, start at this page, sheet, table or cell"},
    [OPTION_LINE] = {"--line", "N", KIND_COUNT, AT(line), "start at this line or row"},
    [OPTION_EXIT_CODE] = {"--exit-code", NULL, KIND_FLAG, AT(wants_exit_code), "exit 1 if the runs differ"},
    [OPTION_REPORT] = {"--report", "FORMAT=FILE", KIND_TEXTS, AT(reports), "also write a report: sarif, junit, markdown, html or json (repeatable)"},
    [OPTION_COMPACT] = {"--compact", NULL, KIND_FLAG, AT(wants_compact), "in a JSON report, say once what is the same for every artifact"},
    [OPTION_HEAD] = {"--head", "HASH", KIND_TEXT, AT(head), "a head from an earlier audit, which must still be in the chain"},
    [OPTION_MAX_SIZE] = {"--max-size", "SIZE|none", KIND_SIZE, AT(max_bytes), "from now on, refuse new runs that take the store past this size"},
    [OPTION_POLICIES] = {"--policies", "DIR", KIND_TEXT, AT(service.policies), "the policies that clients may name: DIR/PROJECT/NAME.yaml"},
    [OPTION_LISTEN] = {"--listen", "ADDRESS:PORT", KIND_TEXT, AT(service.listen), "where to listen (" DEFAULT_LISTEN "); port 0 takes a free one"},
    [OPTION_URL] = {"--url", "URL", KIND_TEXT, AT(service.url), "how clients reach it, if by another name or through a proxy"},
    [OPTION_TLS_CERT] = {"--tls-cert", "FILE", KIND_TEXT, AT(service.tls_certificate), "speak HTTPS, with this PEM certificate chain"},
    [OPTION_TLS_KEY] = {"--tls-key", "FILE", KIND_TEXT, AT(service.tls_key), "and this PEM key"},
    [OPTION_SIGNING_KEY] = {"--key", "FILE", KIND_TEXT, AT(key), "the private key that signs attestations, or with --signer the public one"},
    [OPTION_SIGNER] = {"--signer", "COMMAND", KIND_TEXT, AT(signer), "a shell command that prints the signature of the file $HOLDGATE_MESSAGE"},
    [OPTION_ATTEST] = {"--attest", "PREDICATE", KIND_TEXT, AT(predicate), "put an attestation beside the release: holdgate, holdgate-compact, slsa-provenance or slsa-vsa"},
    [OPTION_WORKERS] = {"--workers", "N", KIND_COUNT, AT(service.workers), "runs at work at once (one for each core)"},
    [OPTION_WORK] = {"--work", "all|jobs|checks|none", KIND_TEXT, AT(service.work), "which runs it takes from the queue (all); checks are of submitted files"},
    [OPTION_QUEUE] = {"--queue", "N", KIND_COUNT, AT(service.queue), "unfinished runs beyond which new ones are turned away (1000)"},
    [OPTION_MAX_UPLOAD] = {"--max-upload", "SIZE", KIND_SIZE, AT(service.max_upload_bytes), "the largest upload (16GiB)"},
    [OPTION_CLIENT_TIMEOUT] = {"--client-timeout", "DURATION", KIND_DURATION, AT(service.client_timeout_ms), "how long a client may stall (30s)"},
    [OPTION_DRAIN] = {"--drain", "DURATION", KIND_DURATION, AT(service.drain_ms), "how long work in hand may take after SIGTERM (60s)"},
    [OPTION_GC_EVERY] = {"--gc-every", "DURATION", KIND_DURATION, AT(service.gc_every_ms), "how often expired bytes are deleted (1h); 0 for never"},
    [OPTION_RECHECK_EVERY] = {"--recheck-every", "DURATION", KIND_DURATION, AT(service.recheck_every_ms), "how often it looks for released runs whose signatures or YARA rules have changed (30s); 0 for never"},
    [OPTION_IDENTITIES] = {"--identities", "FILE", KIND_TEXT, AT(service.identities), "admit pipelines and people through OpenID Connect, by these rules"},
    [OPTION_WEBHOOK] = {"--webhook", "URL", KIND_TEXT, AT(service.webhook), "post every change of state there"},
    [OPTION_WEBHOOK_SECRET] = {"--webhook-secret", "FILE", KIND_TEXT, AT(service.webhook_secret), "the secret that signs those posts"},
    [OPTION_ROLE] = {"--role", "submitter|runner|reviewer|admin", KIND_TEXT, AT(role), "what it may do (submitter)"},
    [OPTION_PROJECT] = {"--project", "NAME", KIND_TEXT, AT(project), "whose runs and policies it sees (" DEFAULT_PROJECT ")"},
    [OPTION_EXPIRES] = {"--expires", "DURATION", KIND_DURATION, AT(lifetime_ms), "how long it lasts (90d)"},
    [OPTION_SESSIONS] = {"--sessions", NULL, KIND_FLAG, AT(wants_sessions), "list the browsers that are signed in instead"},
    [OPTION_MAX_JOBS] = {"--max-jobs", "N|none", KIND_COUNT, AT(max_jobs), "its jobs at work at once; the others wait"},
    [OPTION_MAX_QUEUED] = {"--max-queued", "N|none", KIND_COUNT, AT(max_queued), "its unfinished runs, beyond which new ones are turned away"},
    [OPTION_MAX_STORED] = {"--max-stored", "SIZE|none", KIND_SIZE, AT(max_bytes), "the bytes of its runs that have not expired"},
    [OPTION_SERVER] = {"--server", "URL", KIND_TEXT, AT(server), "use a service (or HOLDGATE_SERVER), with the token in HOLDGATE_TOKEN"},
    [OPTION_STORE] = {"--store", "DIR", KIND_TEXT, AT(store), "the store (or HOLDGATE_STORE; ~/.local/state/holdgate)"},
    [OPTION_LEDGER] = {"--ledger", "URL", KIND_TEXT, AT(ledger), "a shared ledger, postgresql://... (or HOLDGATE_LEDGER); --store is then this node's folder"},
    [OPTION_BLOBS] = {"--blobs", "URL", KIND_TEXT, AT(blobs), "its blobs, s3://BUCKET/PREFIX (or HOLDGATE_BLOBS)"},
    [OPTION_JSON] = {"--json", NULL, KIND_FLAG, AT(wants_json), "one JSON document on standard output"},
    [OPTION_QUIET] = {"--quiet", NULL, KIND_FLAG, AT(is_quiet), "no job output and no text report: errors and the exit code only"},
    [OPTION_HELP] = {"--help", NULL, KIND_FLAG, AT(wants_help), "this text"},
};
// clang-format on

static bool add_families(struct pool *pool, const char *value, struct texts *skipped,
                         struct error *err)
{
    const struct texts verifiers = {(const char **)family_names, VERIFIER_COUNT};
    for (char *rest = pool_text(pool, value); rest;) {
        const char *name = strsep(&rest, ",");
        if (!texts_have(&verifiers, name)) {
            unknown_word("check", name, &verifiers, err);
            return error_advise(err, "the checks are %s", texts_join(pool, &verifiers, ", "));
        }
        texts_add_once(pool, skipped, name);
    }
    return true;
}

static bool store_value(struct pool *pool, const struct option *option, const char *value,
                        void *member, struct error *err)
{
    const char *equals = strchr(value, '=');
    bool is_valid = !text_is_blank(value);
    if (option->kind == KIND_FAMILY) {
        return add_families(pool, value, member, err);
    }
    if (option->kind == KIND_TEXT) {
        if (*(const char **)member) {
            return error_set(err, ERROR_USAGE, "%s is given twice", option->name);
        }
        *(const char **)member = value;
    } else if (option->kind == KIND_TEXTS) {
        LIST_ADD(pool, (struct texts *)member, value);
    } else if (option->kind == KIND_PAIR && (is_valid = equals && equals != value)) {
        pairs_set(pool, member, pool_bytes(pool, value, (size_t)(equals - value)), equals + 1);
    } else if (text_ends_with(option->value_name, "|none") && text_equal(value, "none")) {
        *(int64_t *)member = 0;
    } else if (option->kind == KIND_SIZE) {
        is_valid = size_parse(value, member) &&
                   (*(int64_t *)member > 0 || !text_ends_with(option->value_name, "|none"));
    } else if (option->kind != KIND_PAIR) {
        is_valid = option->kind == KIND_COUNT ? count_parse(value, member) && *(int64_t *)member > 0
                                              : duration_parse(value, member);
    }
    return is_valid || error_set(err, ERROR_USAGE, "%s takes %s, not \"%s\"", option->name,
                                 option->value_name, value);
}

static const struct option *find_option(struct pool *pool, const char *name,
                                        struct option_set accepted, struct error *err)
{
    struct texts known = {0};
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (accepted.has[id]) {
            if (text_equal(options[id].name, text_equal(name, "-h") ? "--help" : name)) {
                return &options[id];
            }
            LIST_ADD(pool, &known, options[id].name);
        }
    }
    unknown_word("option", name, &known, err);
    return NULL;
}

/* Takes the option at `*index`, and its value, whether that follows "=" or is the next word. */
static bool take_option(struct pool *pool, const struct texts *words, size_t *index,
                        struct option_set accepted, struct arguments *out, struct error *err)
{
    char *value = pool_text(pool, words->items[*index]);
    const struct option *option = find_option(pool, strsep(&value, "="), accepted, err);
    if (!option) {
        return false;
    }
    void *member = (char *)out + option->offset;
    if (option->kind == KIND_FLAG) {
        *(bool *)member = true;
        return !value || error_set(err, ERROR_USAGE, "%s takes no value", option->name);
    }
    if (!value &&
        (*index + 1 == words->count || text_starts_with(words->items[*index + 1], "--"))) {
        return error_set(err, ERROR_USAGE, "%s needs a value: %s", option->name,
                         option->value_name);
    }
    return store_value(pool, option, value ? value : words->items[++*index], member, err);
}

bool option_takes_value(const char *name)
{
    for (const struct option *option = options; option < options + OPTION_COUNT; option++) {
        if (text_equal(option->name, name)) {
            return option->value_name != NULL;
        }
    }
    return false;
}

bool arguments_parse(struct pool *pool, const struct texts *words, struct option_set accepted,
                     bool ends_at_operand, struct arguments *out, struct error *err)
{
    bool takes_options = true;
    bool ok = true;
    struct error later;
    *out = (struct arguments){.filter.limit = USUAL_PAGE,
                              .service = settings_default(),
                              .lifetime_ms = 90 * DAY_MS,
                              .max_jobs = -1,
                              .max_queued = -1,
                              .max_bytes = -1,
                              .timeout_ms = -1};
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if (takes_options && text_equal(word, "--")) {
            takes_options = false;
        } else if (!takes_options || word[0] != '-' || word[1] == '\0') {
            LIST_ADD(pool, &out->operands, word);
            /* After a wrong option this may be its value, so only "--" shows where they end. */
            takes_options &= !ends_at_operand || (!ok && texts_have(words, "--"));
        } else {
            ok = take_option(pool, words, &i, accepted, out, ok ? err : &later) && ok;
        }
    }
    return ok;
}

struct wait_options arguments_wait_options(const struct arguments *arguments)
{
    int64_t timeout_ms = arguments->timeout_ms;
    return (struct wait_options){timeout_ms < 0 ? NO_DEADLINE : clock_monotonic_ms() + timeout_ms,
                                 arguments->waits_for_review};
}

bool arguments_check_awaiting(const struct arguments *arguments, struct error *err)
{
    if (arguments->timeout_ms < 0 || arguments->waits_for_review) {
        return true;
    }
    error_record(err, ERROR_USAGE, "here --timeout limits only the wait of --reviewed");
    return error_advise(err, "the policy's job.limits.wall and checks.deadline limit the work");
}
