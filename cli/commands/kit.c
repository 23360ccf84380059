/* The commands for people who write oracles and policies. */
#include "cli/command.h"

#include "base/text/text.h"
#include "cli/devkit/kit.h"
#include "cli/print.h"
#include "cli/text_report.h"

#include <holdgate/oracle.h>
#include <string.h>

bool command_init(struct invocation *call, struct error *err)
{
    AUTO_BUFFER policy = {0};
    struct waiver_draft waivers = {call->arguments.reason};
    if (!kit_infer_policy(&call->gate, &call->arguments.operands, &waivers, &policy, err)) {
        return false;
    }
    if (call->arguments.wants_json) {
        print_json_under("policy", json_from_text(policy.bytes));
    } else {
        fputs(policy.bytes, stdout);
    }
    warn_of_unwaived(call->pool, &waivers);
    return true;
}

static void print_description(const struct description *description)
{
    const struct answer *answer = &description->answer;
    print_safe(STYLE_STRONG, "%s", description->use);
    print_safe(STYLE_FAINT, " %s", answer->version ? answer->version : "");
    print_safe(STYLE_PLAIN, "  %s", answer->summary ? answer->summary : "");
    putchar('\n');
    LIST_EACH(option, &answer->options) {
        print_safe(STYLE_PLAIN, "  %-16s %s%s", option->name, option->help ? option->help : "",
                   option->flags & HOLDGATE_OPTION_REQUIRED ? " (required)" : "");
        putchar('\n');
    }
}

static json_t *encode_description(const struct description *description)
{
    const struct answer *answer = &description->answer;
    json_t *accepted = json_array();
    LIST_EACH(option, &answer->options) {
        json_array_append_new(accepted,
                              json_pack("{s:o, s:b, s:o}", "name", json_from_text(option->name),
                                        "required", (option->flags & HOLDGATE_OPTION_REQUIRED) != 0,
                                        "help", json_from_text(option->help)));
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "use", json_from_text(description->use), "name",
                     json_from_text(answer->name), "version", json_from_text(answer->version),
                     "summary", json_from_text(answer->summary), "options", accepted);
}

bool command_oracle_list(struct invocation *call, struct error *err)
{
    struct descriptions descriptions;
    if (!kit_describe(&call->gate, &call->arguments.operands, &descriptions, err)) {
        return false;
    }
    AUTO_JSON *encoded = json_array();
    LIST_EACH(description, &descriptions) {
        json_array_append_new(encoded, encode_description(description));
        if (wants_text(call)) {
            fputs(description == descriptions.items ? "" : "\n", stdout);
            print_description(description);
        }
    }
    if (call->arguments.wants_json) {
        print_json_under("oracles", json_incref(encoded));
    }
    return true;
}

bool command_oracle_new(struct invocation *call, struct error *err)
{
    const char *path = call->arguments.operands.items[0];
    if (!kit_new_oracle(call->pool, path, call->arguments.language ? call->arguments.language : "c",
                        err)) {
        return false;
    }
    if (call->arguments.wants_json) {
        print_json_under("folder", json_from_text(path));
    } else if (wants_text(call)) {
        print_safe(STYLE_PLAIN,
                   "Made %s, with an oracle, a policy that uses it, and three cases. Next: cd %s "
                   "&& make test",
                   path, path);
        putchar('\n');
    }
    return true;
}

static void print_case(struct pool *pool, const struct case_result *result)
{
    print_safe(result->is_right ? STYLE_GOOD : STYLE_BAD, "%-6s",
               result->is_right ? "ok" : "WRONG");
    print_safe(STYLE_PLAIN, "%s: %s", result->name, verdict_names[result->verdict]);
    printf("%s%s\n", result->verdict == result->expected ? "" : ", expected ",
           result->verdict == result->expected ? "" : verdict_names[result->expected]);
    LIST_EACH(finding, &result->findings) {
        print_safe(result->is_right ? STYLE_FAINT : STYLE_PLAIN, "        %s%s%s: %s",
                   finding->rule, finding->path.count > 0 ? " " : "", finding_place(pool, finding),
                   finding->message);
        putchar('\n');
    }
    for (size_t i = 0; !result->is_right && i < result->logs.count; i++) {
        for (char *rest = pool_text(pool, result->logs.items[i]); rest && *rest; putchar('\n')) {
            print_safe(STYLE_FAINT, "        | %s", strsep(&rest, "\n"));
        }
    }
}

bool command_oracle_test(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct texts wrapper = {0};
    struct case_results results;
    if (arguments->wrapper) {
        const char *script = pool_format(call->pool, "%s \"$@\"", arguments->wrapper);
        wrapper = (struct texts){
            (const char **)texts_to_argv(
                call->pool, &(struct texts){(const char *[]){"sh", "-c", script, "sh"}, 4}),
            4};
    }
    bool is_unconfined = arguments->is_unconfined || arguments->wrapper;
    if (!kit_test(&call->gate, &arguments->order,
                  arguments->operands.count > 0 ? arguments->operands.items[0] : ".",
                  is_unconfined ? &wrapper : NULL, &results, err)) {
        return false;
    }

    AUTO_JSON *encoded = json_array();
    size_t right = 0;
    LIST_EACH(result, &results) {
        right += result->is_right;
        json_array_append_new(encoded, codec_encode(&case_result_codec, result));
        if (wants_text(call)) {
            print_case(call->pool, result);
        }
    }
    if (arguments->wants_json) {
        print_json_under("cases", json_incref(encoded));
    } else if (wants_text(call)) {
        printf("%zu of %zu cases as expected%s\n", right, results.count,
               is_unconfined ? " (unconfined)" : "");
    }
    call->exit_code = right == results.count ? EXIT_DONE : EXIT_REJECTED;
    return true;
}

static void print_replayed(const struct replayed *replayed)
{
    print_safe(STYLE_STRONG, "%s", replayed->attempt_id);
    printf("  %s -> %s\n", state_names[replayed->state], state_names[replayed->would_be]);
    LIST_EACH(change, &replayed->changes) {
        print_safe(STYLE_PLAIN, "  %s: %s -> %s", change->path,
                   change->before ? change->before : "not asked",
                   change->after ? change->after : "not asked");
        print_safe(STYLE_FAINT, "%s%s", change->message ? "  " : "",
                   change->message ? change->message : "");
        putchar('\n');
    }
}

bool command_oracle_replay(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct replay replay = {arguments->plugin, arguments->order.policy_path, arguments->operands,
                            arguments->filter.limit};
    if (!kit_replay(&call->gate, &replay, err)) {
        return false;
    }
    AUTO_JSON *encoded = json_array();
    size_t changed = 0;
    LIST_EACH(replayed, &replay) {
        changed += replayed->changes.count > 0;
        json_array_append_new(encoded, codec_encode(&replayed_codec, replayed));
        if (wants_text(call) && replayed->changes.count > 0) {
            print_replayed(replayed);
        }
    }
    if (arguments->wants_json) {
        print_json_under("runs", json_incref(encoded));
    } else if (wants_text(call)) {
        printf("%zu run%s replayed, %zu with a changed verdict. Nothing was recorded.\n",
               replay.count, text_plural(replay.count), changed);
    }
    return true;
}
