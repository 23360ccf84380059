#include "cli/command.h"

#include "base/text/text.h"
#include "cli/print.h"

static const char *waiver_advice(const struct rule *rule)
{
    if (rule->traits & TRAIT_NO_WAIVER) {
        return "it cannot be waived";
    }
    return rule_family(rule) == FAMILY_ACTIVE ? "a waiver, or an output's `allow`, lets it pass"
                                              : "a waiver lets it pass";
}

static void print_rule(const struct rule *rule, bool in_full)
{
    print_safe(STYLE_STRONG, "%-24s ", rule->name);
    print_safe(style_of_verdict(rule->verdict), "%-8s", verdict_names[rule->verdict]);
    printf("%s%s\n", in_full ? "\n  meaning  " : " ", rule->meaning);
    if (in_full) {
        printf("  remedy   %s\n  policy   %s%s\n", rule->remedy, waiver_advice(rule),
               rule->traits & TRAIT_NOTE_IN_PACKAGE ? "; inside a package it is only a NOTE" : "");
    }
}

static json_t *encode_rule(const struct rule *rule)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:b}", "rule", rule->name, "verdict",
                     verdict_names[rule->verdict], "meaning", rule->meaning, "remedy", rule->remedy,
                     "waivable", !(rule->traits & TRAIT_NO_WAIVER));
}

bool command_explain(struct invocation *call, struct error *err)
{
    const char *wanted =
        call->arguments.operands.count > 0 ? call->arguments.operands.items[0] : NULL;
    AUTO_JSON *found = json_array();
    struct texts known = {0};
    for (const struct rule *rule = rules; rule < rules + RULE_COUNT; rule++) {
        LIST_ADD(call->pool, &known, rule->name);
        if (!wanted || text_equal(wanted, rule->name) ||
            text_equal(wanted, family_names[rule_family(rule)])) {
            json_array_append_new(found, encode_rule(rule));
            if (!call->arguments.wants_json) {
                print_rule(rule, wanted != NULL);
            }
        }
    }
    if (wanted && json_array_size(found) == 0) {
        return text_starts_with(wanted, family_names[FAMILY_ORACLE])
                   ? error_set(
                         err, ERROR_USAGE,
                         "%s comes from an oracle, which explains it in the finding's own message",
                         wanted)
                   : unknown_word("rule", wanted, &known, err);
    }
    if (call->arguments.wants_json) {
        print_json_under("rules", json_incref(found));
    }
    return true;
}
