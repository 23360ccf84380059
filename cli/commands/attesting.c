/* The commands that sign a run's result, and check files against it. */
#include "cli/command.h"

#include "base/text/text.h"
#include "cli/operations.h"
#include "cli/print.h"
#include "report/attest/attestation_check.h"
#include "report/attest/envelope.h"
#include "report/json.h"

enum {
    FAULTS_SHOWN = 20
};

bool command_keygen(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    const char *name = arguments->operands.count > 0 ? arguments->operands.items[0] : "holdgate";
    const char *private_path = pool_format(call->pool, "%s.key", name);
    const char *public_path = pool_format(call->pool, "%s.pub", name);
    AUTO_KEY key = {0};
    int type = 0;
    if (!choose_word("key type", arguments->key_type, key_type_names, &type, err) ||
        !key_generate((enum key_type)type, &key, err) ||
        !key_save(&key, private_path, public_path, err)) {
        return false;
    }
    if (arguments->wants_json) {
        print_json(json_pack("{s:i, s:s, s:o, s:o}", "format", REPORT_FORMAT, "type",
                             key_type_names[type], "private_key", json_from_text(private_path),
                             "public_key", json_from_text(public_path)));
    } else if (!arguments->is_quiet) {
        print_safe(STYLE_PLAIN,
                   "Wrote %s, which signs and must stay secret, and %s, which verifies.",
                   private_path, public_path);
        putchar('\n');
    }
    return true;
}

bool command_attest(struct invocation *call, struct error *err)
{
    const char *name = call->arguments.operands.items[0];
    json_t *envelope = NULL;
    if (!call->operations->attest(call, name, &envelope, err)) {
        return fail_by_state(call, name, err);
    }
    print_json(envelope);
    return true;
}

static void show_faults(const struct attestation_check *check, bool wants_all)
{
    size_t count = check->faults.count;
    size_t shown = wants_all ? count : MIN(count, FAULTS_SHOWN);
    for (size_t i = 0; i < shown; i++) {
        const struct fault *fault = &check->faults.items[i];
        print_safe(STYLE_BAD, "FAIL");
        print_safe(STYLE_PLAIN, "  %-9s  %s%s%s", fault_kind_names[fault->kind],
                   fault->path ? fault->path : "", fault->path ? ": " : "", fault->message);
        putchar('\n');
    }
    if (shown < count) {
        printf("and %zu more, which --all lists\n", count - shown);
    }
}

static void show_claim(const struct statement_claim *claim, size_t matched)
{
    print_safe(STYLE_GOOD, "PASS");
    print_safe(STYLE_PLAIN, "  run %s was attested as %s; matched %zu of its %zu artifact%s",
               claim->attempt_id, state_names[claim->state], matched, claim->subjects.count,
               text_plural(claim->subjects.count));
    putchar('\n');
    LIST_EACH(gap, &claim->not_covered) {
        print_safe(STYLE_FAINT, "      not covered: %s", *gap);
        putchar('\n');
    }
}

bool command_verify(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    AUTO_KEY key = {0};
    struct attestation_check check;
    if (!arguments->key || !arguments->attestation) {
        return error_set(err, ERROR_USAGE, "verify needs --key FILE and --attestation FILE");
    }
    if (!key_load(arguments->key, KEY_PUBLIC, &key, err) ||
        !attestation_check(call->pool, &key, arguments->attestation, &arguments->operands, &check,
                           err)) {
        return false;
    }
    bool is_vouched_for = check.faults.count == 0;
    if (arguments->wants_json) {
        print_json(attestation_check_report(&check));
    } else if (!arguments->is_quiet && is_vouched_for) {
        show_claim(&check.claim, check.matched);
    } else if (!arguments->is_quiet) {
        show_faults(&check, arguments->wants_all);
    }
    call->exit_code = is_vouched_for ? EXIT_DONE : EXIT_REJECTED;
    return true;
}
