#include "quarantine/lifecycle/reported_receipt.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/policy/keys.h"
#include "quarantine/policy/spelling.h"
#include "quarantine/policy/yaml.h"
#include "store/ledger/ledger.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

struct statement {
    struct receipt receipt;
    const char *run_id;
    int64_t expires_at;
};

static bool read_exit_code(struct reader *reader, UNUSED const struct key *key,
                           const struct value *value, void *member)
{
    const char *digits = value->text ? value->text + (value->text[0] == '-') : "";
    /* Python reports death by a signal as a negative code; a shell adds 128. */
    bool ok = whole_number_parse(digits, member);
    *(int64_t *)member += ok && digits != value->text && *(int64_t *)member > 0 ? 128 : 0;
    return ok || reader_fail(reader, value, "exit_code must be a whole number");
}

#define AT(member) offsetof(struct statement, member)
static const struct key keys[] = {
    {"end", read_choice, AT(receipt.end), .choices = end_names},
    {"exit_code", read_exit_code, AT(receipt.exit_code)},
    {"signal", read_text, AT(receipt.signal)},
    {"cause", read_text, AT(receipt.cause)},
    {"limits_hit", read_texts, AT(receipt.limits_hit)},
    {"denied_syscalls", read_texts, AT(receipt.denied_syscalls)},
    {"started_at", read_date, AT(receipt.started_at)},
    {"ended_at", read_date, AT(receipt.ended_at)},
    {"executor", read_text, AT(receipt.executor)},
    {"run_id", read_text, AT(run_id)},
    {"expires_at", read_date, AT(expires_at)},
};
#undef AT

/* Other programs write exit_code as exitCode, ExitCode or exit-code. */
static const char *fold_key(struct pool *pool, const char *key, const char *ignored)
{
    char *folded = pool_text(pool, key);
    size_t size = 0;
    for (; *key; key++) {
        if (!strchr(ignored, *key)) {
            folded[size++] = (char)tolower((unsigned char)*key);
        }
    }
    folded[size] = '\0';
    return folded;
}

static bool is_spelling_of(const char *key, const char *name)
{
    AUTO_POOL pool = {0};
    return text_equal(fold_key(&pool, key, "_-"), fold_key(&pool, name, "_"));
}

/* NULL too for null and for an empty text, which say nothing. */
static const struct value *find(const struct value *map, const char *name)
{
    for (size_t i = 0; map && map->kind == VALUE_MAP && i < map->children.count; i++) {
        const struct value *child = &map->children.items[i];
        if (is_spelling_of(child->key, name) && child->kind != VALUE_NULL &&
            !text_equal(child->text, "")) {
            return child;
        }
    }
    return NULL;
}

static bool says(const struct value *map, const char *key, const char *words)
{
    const struct value *value = find(map, key);
    return value && value->text && text_is_one_of(value->text, words);
}

static bool any_says(const struct value *list, const char *key, const char *text)
{
    for (size_t i = 0; list && i < list->children.count; i++) {
        if (says(&list->children.items[i], key, text)) {
            return true;
        }
    }
    return false;
}

/* In the words of our own reports. */
static const char *find_breach(const struct value *document, const struct value *receipt)
{
    if (any_says(find(receipt, "denials"), "forbidden", "true")) {
        return "the job is reported to have tried a forbidden system call";
    }
    if (any_says(find(receipt, "network"), "allowed", "false")) {
        return "the job is reported to have been refused a request";
    }
    return says(find(document, "verdicts"), "policy", "FAIL")
               ? "the job is reported to have broken its policy"
               : NULL;
}

/* As in `"signal": 0` or `"limits_hit": false`. */
static bool means_none(const struct key *key, const struct value *value)
{
    return text_is_one_of(key->name, "signal limits_hit denied_syscalls") && value->text &&
           text_is_one_of(value->text, "0 false none");
}

static bool says_nothing(const struct value *value)
{
    return value->text ? value->text[0] == '\0' || text_is_one_of(value->text, "0 false none") ||
                             value->kind == VALUE_NULL
                       : value->children.count == 0;
}

/* The keys that can lower the state, and by how many letters a slip for each may be out. */
static const struct {
    const char *name;
    size_t slack;
} decisive_keys[] = {
    {"exit_code", 1},  {"signal", 1},  {"limits_hit", 2}, {"denied_syscalls", 2},
    {"expires_at", 1}, {"receipt", 1}, {"run_id", 0},     {"end", 0},
};

/* The key that this one is a slip for, or NULL. */
static const char *meant_by(struct pool *pool, const char *key)
{
    const char *folded = fold_key(pool, key, "_- \t");
    for (size_t i = 0; i < COUNT_OF(decisive_keys); i++) {
        const char *name = decisive_keys[i].name;
        if (text_distance(folded, fold_key(pool, name, "_")) <= decisive_keys[i].slack) {
            return is_spelling_of(key, name) ? NULL : name;
        }
    }
    return NULL;
}

/* Keys that we do not know are ignored, so a slip in one of these would hide a bad ending. */
static bool check_for_slips(struct reader *reader, const struct value *map)
{
    for (size_t i = 0; map && map->kind == VALUE_MAP && i < map->children.count; i++) {
        const struct value *child = &map->children.items[i];
        const char *meant = says_nothing(child) ? NULL : meant_by(reader->pool, child->key);
        const struct value *real = meant ? find(map, meant) : NULL;
        if (meant && (!real || (says_nothing(real) && !text_equal(meant, "exit_code")))) {
            return reader_fail(reader, child, "there is no key \"%s\" (did you mean \"%s\"?)",
                               child->key, meant);
        }
    }
    return true;
}

static bool parse_document(struct pool *pool, const struct buffer *bytes, struct value *out,
                           struct error *err)
{
    AUTO_BUFFER text = {0};
    spelling_decode(buffer_text(bytes), bytes->size, &text);
    /* As integers, jansson refuses numbers such as 2^64 - 1, which often stands for no limit. */
    json_error_t problem;
    AUTO_JSON *json = json_loadb(buffer_text(&text), text.size,
                                 JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &problem);
    if (!json) {
        return error_set(err, ERROR_INPUT, "line %d: it cannot be read as JSON: %s", problem.line,
                         problem.text);
    }
    *out = value_from_json(pool, json);
    return true;
}

/* Other sandboxes say more than we read. Our own whole report, with its `receipt`, will do too. */
static bool read_statement(struct reader *reader, const struct value *document,
                           struct statement *out)
{
    const struct value *inner = find(document, "receipt");
    if (!check_for_slips(reader, document) || !check_for_slips(reader, inner)) {
        return false;
    }
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const struct value *value = find(find(inner, key->name) ? inner : document, key->name);
        if (value && !means_none(key, value) &&
            !key->read(reader, key, value, (char *)out + key->offset)) {
            return false;
        }
    }
    struct receipt *receipt = &out->receipt;
    receipt->reported_breach = find_breach(document, inner ? inner : document);
    if (receipt->end == END_NOT_OBSERVED && receipt->exit_code != NOT_OBSERVED) {
        receipt->end = END_EXITED;
    }
    /* Where a receipt contradicts itself, the worse ending holds. */
    if (receipt->signal && (receipt->end == END_NOT_OBSERVED || receipt->end == END_EXITED)) {
        receipt->end = END_SIGNALLED;
    }
    if (says(document, "state", "cancelled canceled")) {
        receipt->end = END_CANCELLED;
    }
    if (receipt->end == END_NOT_OBSERVED ||
        (receipt->end == END_EXITED && receipt->exit_code == NOT_OBSERVED)) {
        return reader_fail(reader, document,
                           "it must say how the job ended, with exit_code or end");
    }
    return true;
}

static const char *describe(struct pool *pool, const struct receipt *receipt)
{
    if (receipt->cause) {
        return pool_format(pool, "reported: %s", receipt->cause);
    }
    return receipt->end == END_EXITED
               ? pool_format(pool, "the job is reported to have exited with status %" PRId64,
                             receipt->exit_code)
               : pool_format(pool, "the job is reported to have ended as %s",
                             end_names[receipt->end]);
}

/* What makes any result for that attempt unwanted, or NULL. */
static const char *objection_of(const struct run *wanted)
{
    enum state state = run_state(wanted);
    if (state == STATE_APPROVED && clock_now_ms() > wanted->approval.expires_at) {
        return "past its approval";
    }
    bool is_unwanted = state == STATE_CANCELLED || state == STATE_CANCEL_REQUESTED ||
                       state == STATE_TIMED_OUT || state == STATE_BLOCKED ||
                       state == STATE_AWAITING_APPROVAL;
    return is_unwanted ? state_names[state] : NULL;
}

/* Sets `*out` if the result is unwanted. A run id that is not ours is no objection, and one of ours
 * without an attempt's number may mean any of its attempts. */
static bool find_lateness(const struct evaluation *evaluation, const struct statement *statement,
                          const char **out, struct error *err)
{
    struct pool *pool = evaluation->pool;
    struct run wanted;
    if (statement->expires_at != 0 && clock_now_ms() > statement->expires_at) {
        *out = pool_format(pool, "the result arrived after it had expired, at %s",
                           time_format(statement->expires_at).text);
    }
    for (int number = 1; statement->run_id && !*out; number++) {
        bool is_exact = strchr(statement->run_id, '.');
        const char *name =
            is_exact ? statement->run_id : pool_format(pool, "%s.%d", statement->run_id, number);
        if (!gate_load(evaluation->gate, pool, name, &wanted, err)) {
            return err->code == ERROR_NOT_FOUND;
        }
        if (objection_of(&wanted)) {
            *out = pool_format(pool, "the result arrived when run %s was %s", wanted.request.run_id,
                               objection_of(&wanted));
        }
        if (is_exact) {
            break;
        }
    }
    return true;
}

/* A delivered one is among the staged bytes. */
static bool read_text_of(const struct evaluation *evaluation, const struct order *order,
                         struct buffer *out, struct error *err)
{
    if (order->delivered) {
        return blobs_read(&evaluation->blobs, &order->delivered->receipt, out, err);
    }
    return yaml_read_file("receipt", order->receipt_path, out, err) ||
           error_blame(err, ERROR_INPUT);
}

bool order_has_receipt(const struct order *order)
{
    return order->delivered ? digest_is_set(&order->delivered->receipt)
                            : order->receipt_path != NULL;
}

bool reported_import(struct evaluation *evaluation, const struct order *order, struct error *err)
{
    AUTO_BUFFER text = {0};
    struct statement statement = {receipt_blank(NULL)};
    struct reader reader = {evaluation->pool, err};
    struct value document;
    const char *lateness = NULL;
    if (!read_text_of(evaluation, order, &text, err)) {
        return false;
    }
    if (!parse_document(evaluation->pool, &text, &document, err) ||
        !read_statement(&reader, &document, &statement)) {
        error_record_context(err, "the receipt %s",
                             order->delivered ? "that was sent" : order->receipt_path);
        return error_blame(err, ERROR_INPUT);
    }
    statement.receipt.cause = describe(evaluation->pool, &statement.receipt);
    statement.receipt.source = SOURCE_REPORTED;
    statement.receipt.report_sha256 = digest_of(buffer_text(&text), text.size);
    evaluation->run.receipt = statement.receipt;
    evaluation->run.has_receipt = true;
    if (!find_lateness(evaluation, &statement, &lateness, err)) {
        return false;
    }
    if (lateness) {
        run_add_transition(evaluation->pool, &evaluation->run, STATE_CANCEL_REQUESTED, lateness);
    }
    return true;
}
