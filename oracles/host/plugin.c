#include "oracles/host/plugin.h"

#include "base/text/text.h"

#include <dlfcn.h>

/* Members that the plugin's header did not have yet are left zero. */
static const char *load(struct pool *pool, const char *path, holdgate_oracle *out)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *problem = dlerror();
        return pool_text(pool, problem + (text_starts_with(problem, path) ? strlen(path) + 2 : 0));
    }
    const holdgate_oracle *exported = dlsym(library, "holdgate_oracle_descriptor");
    if (!exported) {
        return "it exports no holdgate_oracle_descriptor; define one with HOLDGATE_ORACLE";
    }
    if (exported->abi != HOLDGATE_ORACLE_ABI) {
        return pool_format(pool, "it was built for oracle ABI %u, and this Holdgate has %u",
                           exported->abi, HOLDGATE_ORACLE_ABI);
    }
    memcpy(out, exported, MIN(exported->struct_size, sizeof(*out)));
    return NULL;
}

static void describe(const holdgate_oracle *oracle, struct call *call)
{
    struct answer *answer = &call->answer;
    answer->name = oracle->name;
    answer->version = oracle->version;
    answer->summary = oracle->summary;
    answer->validates = oracle->validate != NULL;
    for (const holdgate_option *option = oracle->options; option && option->name; option++) {
        LIST_ADD(call->pool, &answer->options,
                 (struct oracle_option){option->name, option->flags, option->help});
    }
}

/* A plugin may count on these, and can be asked to validate before anybody knows which they are. */
static bool has_required_options(const holdgate_oracle *oracle, const holdgate_value *config)
{
    for (const holdgate_option *option = oracle->options; option && option->name; option++) {
        if ((option->flags & HOLDGATE_OPTION_REQUIRED) && !holdgate_get(config, option->name)) {
            return false;
        }
    }
    return true;
}

void plugin_consult(const char *path, const struct question *question, struct call *call)
{
    holdgate_oracle oracle = {0};
    const char *problem = load(call->pool, path, &oracle);
    if (!problem && !oracle.check) {
        problem = "its descriptor has no check callback";
    }
    if (problem) {
        call->answer = (struct answer){.load_problem = problem};
        findings_add(call->pool, &call->answer.findings, RULE_CHECK_CRASHED, NULL,
                     pool_format(call->pool, "the oracle could not be loaded: %s", problem));
        return;
    }
    describe(&oracle, call);
    call_set_subjects(call, &question->subjects);
    if (question->kind == QUESTION_CHECK) {
        call_conclude(call, oracle.check(&call->public));
    } else if (question->kind == QUESTION_VALIDATE && oracle.validate &&
               has_required_options(&oracle, call->public.config)) {
        call_conclude(call, oracle.validate(&call->public));
    }
}
