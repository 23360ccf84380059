#include "cli/mcp/tools.h"

#include "base/text/text.h"
#include "cli/command.h"
#include "cli/mcp/outcome.h"
#include "cli/mcp/schema.h"

#define ARGUMENT(member) FIELD(struct tool_arguments, member)
#define ORDERING                                                                     \
    ARGUMENT(policy), ARGUMENT(files), ARGUMENT(binary_files), ARGUMENT(parameters), \
        ARGUMENT(purpose), ARGUMENT(idempotency_key)
#define INPUT(fields) CODEC(struct tool_arguments, fields)
#define OUTCOME &outcome_reply_codec, "run_id state releasable next untrusted"
#define PAGE &page_codec, "size untrusted"

static const struct field job_fields[] = {
    ARGUMENT(command),
    ORDERING,
    {"stdin", offsetof(struct tool_arguments, standard_input), FIELD_TEXT},
    ARGUMENT(from),
};
static const struct field submission_fields[] = {ORDERING};
static const struct field result_fields[] = {ARGUMENT(run_id), ARGUMENT(wait_seconds)};
static const struct field logs_fields[] = {
    ARGUMENT(run_id), ENUM_FIELD(struct tool_arguments, stream, stream_names), ARGUMENT(offset)};
static const struct field file_fields[] = {ARGUMENT(run_id), ARGUMENT(path), ARGUMENT(offset)};

// clang-format off
static const struct tool tools[] = {
    {"run_job", tool_run_job, INPUT(job_fields), "", OUTCOME, TOOL_MAKES,
     "Run a command in a fresh sandbox, and wait for it and for the checks of its output. It finds "
     "`files` under /in, read-only. It starts in /out, and what it leaves there is its output. It has "
     "no network unless the policy grants it. Nothing lasts from one job to the next but through `from`."},
    {"submit_files", tool_submit_files, INPUT(submission_fields), "", OUTCOME, TOOL_MAKES,
     "Have files that you wrote held and checked by a policy, without running anything."},
    {"get_result", tool_get_result, INPUT(result_fields), "run_id", OUTCOME, TOOL_LOOKS,
     "A run's state, what blocks its release, and what to do next."},
    {"get_logs", tool_get_logs, INPUT(logs_fields), "run_id", PAGE, TOOL_LOOKS,
     "A page of what a job printed, with secrets masked."},
    {"read_file", tool_read_file, INPUT(file_fields), "run_id path", PAGE, TOOL_RELEASES,
     "A page of one of a run's files, as text or else as base64. The run must be releasable, and its "
     "release is recorded."},
    {"list_policies", tool_list_policies, {sizeof(struct tool_arguments), job_fields, 0}, "", &policy_list_codec, "", TOOL_LOOKS,
     "The names of the operator's policies. A policy says what a job may do, and what its output must be."},
};
// clang-format on

const struct tool *tool_find(const char *name)
{
    for (const struct tool *tool = tools; tool < tools + COUNT_OF(tools); tool++) {
        if (text_equal(tool->name, name)) {
            return tool;
        }
    }
    return NULL;
}

/* A policy may let a job write to remote systems, so what makes a run keeps the cautious hints. */
static json_t *hints_for(const struct tool *tool)
{
    bool makes = tool->effect == TOOL_MAKES;
    return json_pack("{s:b, s:b, s:b, s:b}", "readOnlyHint", tool->effect == TOOL_LOOKS,
                     "destructiveHint", makes, "idempotentHint", !makes, "openWorldHint", makes);
}

json_t *tools_describe(void)
{
    json_t *list = json_array();
    for (const struct tool *tool = tools; tool < tools + COUNT_OF(tools); tool++) {
        json_array_append_new(list, json_pack("{s:s, s:s, s:o, s:o, s:o}", "name", tool->name,
                                              "description", tool->description, "inputSchema",
                                              schema_of(&tool->input, tool->required, true),
                                              "outputSchema",
                                              schema_of(tool->output, tool->always_given, false),
                                              "annotations", hints_for(tool)));
    }
    return list;
}

/* A service confines a token to its project. A store here shows all, the operator's runs too. */
bool tool_load_run(const struct tool_call *use, const char *name, struct run *out,
                   struct error *err)
{
    struct invocation *call = use->call;
    if (!call->operations->load(call, name, out, err)) {
        return err->code == ERROR_NOT_FOUND &&
               error_advise(err, "give a run_id that run_job or submit_files returned");
    }
    return call->remote || text_equal(out->request.actor, call->gate.caller.actor) ||
           error_set(err, ERROR_FORBIDDEN, "run %.100s was not made through these tools", name);
}

bool tool_check_releasable(const struct run *run, struct error *err)
{
    if (!state_is_releasable(run_state(run))) {
        error_record(err, ERROR_REFUSED, "run %s is %s, so its files stay in quarantine",
                     run->request.run_id, state_names[run_state(run)]);
        return error_advise(err, "get_result says why, and what to do");
    }
    return true;
}

static json_t *result_with(const char *text, json_t *reply)
{
    return must_have(json_pack("{s:[{s:s, s:o}], s:O*, s:b}", "content", "type", "text", "text",
                               json_from_text(text), "structuredContent", reply, "isError",
                               !reply));
}

json_t *tool_failure(const struct error *err)
{
    AUTO_POOL pool = {0};
    const char *text = pool_format(&pool, "%s: %s%s%s", error_code_names[err->code], err->message,
                                   err->remedy[0] ? "; " : "", err->remedy);
    return result_with(text_escape(&pool, text), NULL);
}

/* An executor passes on nothing but the invocation, so that comes first. */
struct errand {
    struct invocation call;
    struct tool_call *use;
};

static bool run_tool(struct invocation *call, struct error *err)
{
    struct tool_call *use = ((struct errand *)call)->use;
    use->call = call;
    if (!call->remote) {
        call->gate.caller.actor = pool_format(call->pool, "mcp:%s", call->gate.caller.actor);
    }
    return use->tool->run(use, err);
}

json_t *tool_carry_out(struct tool_call *use, json_t *arguments)
{
    static const struct command command = {"mcp", .run = run_tool, .needs_store = true};
    struct errand errand = {*use->call, use};
    AUTO_JSON *none = json_object();
    AUTO_BUFFER text = {0};
    struct error err;
    bool ok = schema_decode(errand.call.pool, &use->tool->input, use->tool->required,
                            arguments ? arguments : none, &use->arguments, &err) &&
              errand.call.execute(&errand.call, &command, &err);
    AUTO_JSON *reply = use->reply;
    use->call = NULL;
    if (!ok) {
        return tool_failure(&err);
    }
    json_write(reply, JSON_STYLE_COMPACT, &text);
    return result_with(buffer_text(&text), reply);
}
