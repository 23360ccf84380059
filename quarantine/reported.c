#include "quarantine/reported.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/policy/keys.h"
#include "quarantine/policy/yaml.h"
#include "store/ledger.h"

#include <inttypes.h>

struct account {
    struct receipt receipt;
    const char *run_id;
    int64_t expires_at;
};

static bool read_exit_code(struct reader *reader, UNUSED const struct key *key,
                           const struct value *value, void *member)
{
    const char *digits = value->text ? value->text + (value->text[0] == '-') : "";
    /* Python reports death by a signal as a negative code; a shell adds 128. */
    bool ok = count_parse(digits, member);
    *(int64_t *)member += ok && digits != value->text ? 128 : 0;
    return ok || reader_fail(reader, value, "exit_code must be a whole number");
}

#define AT(member) offsetof(struct account, member)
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

/* Other sandboxes say more than we read. Our own whole report, with its `receipt`, will do too. */
static bool read_account(struct reader *reader, const struct value *document, struct account *out)
{
    const struct value *inner = value_get(document, "receipt");
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const struct value *value = inner && value_get(inner, key->name)
                                        ? value_get(inner, key->name)
                                        : value_get(document, key->name);
        if (value && value->kind != VALUE_NULL &&
            !key->read(reader, key, value, (char *)out + key->offset)) {
            return false;
        }
    }
    struct receipt *receipt = &out->receipt;
    if (receipt->end == END_NOT_OBSERVED &&
        (receipt->signal || receipt->exit_code != NOT_OBSERVED)) {
        receipt->end = receipt->signal ? END_SIGNALLED : END_EXITED;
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

/* Sets `*out` to why the result is too late, if it is. A run id that is not ours is no objection.
 */
static bool find_lateness(const struct attempt *attempt, const struct account *account,
                          const char **out, struct error *err)
{
    struct run wanted;
    if (account->expires_at != 0 && clock_now_ms() > account->expires_at) {
        *out = pool_format(attempt->pool, "the result arrived after it had expired, at %s",
                           time_format(account->expires_at).text);
    }
    if (!account->run_id) {
        return true;
    }
    if (!ledger_load(attempt->gate->store, attempt->pool, account->run_id, &wanted, err)) {
        return err->code != ERROR_SYSTEM;
    }
    enum state state = run_state(&wanted);
    bool is_same = text_equal(account->run_id, wanted.request.run_id) ||
                   text_equal(account->run_id, wanted.request.attempt_id);
    bool has_expired = state == STATE_APPROVED && clock_now_ms() > wanted.approval.expires_at;
    bool is_over = state == STATE_CANCELLED || state == STATE_CANCEL_REQUESTED ||
                   state == STATE_TIMED_OUT || state == STATE_BLOCKED;
    if (is_same && (has_expired || is_over)) {
        *out = pool_format(attempt->pool, "the result arrived after run %s was %s",
                           wanted.request.run_id,
                           has_expired ? "past its approval" : state_names[state]);
    }
    return true;
}

bool reported_import(struct attempt *attempt, const char *path, struct error *err)
{
    AUTO_BUFFER text = {0};
    struct account account = {receipt_blank(NULL)};
    struct reader reader = {attempt->pool, err};
    struct value document;
    const char *lateness = NULL;
    if (!yaml_read_file("receipt", path, &text, err)) {
        return error_blame(err, ERROR_INPUT);
    }
    if (!yaml_read(attempt->pool, buffer_text(&text), text.size, &document, err) ||
        !read_account(&reader, &document, &account)) {
        error_record_context(err, "the receipt %s", path);
        return error_blame(err, ERROR_INPUT);
    }
    account.receipt.cause = describe(attempt->pool, &account.receipt);
    account.receipt.source = SOURCE_REPORTED;
    account.receipt.report_sha256 = digest_of(buffer_text(&text), text.size);
    attempt->run.receipt = account.receipt;
    attempt->run.has_receipt = true;
    if (!find_lateness(attempt, &account, &lateness, err)) {
        return false;
    }
    if (lateness) {
        run_add_transition(attempt->pool, &attempt->run, STATE_CANCEL_REQUESTED, lateness);
    }
    return true;
}
