#include "cli/mcp/rpc.h"

#include "base/os/fd.h"

#include <signal.h>
#include <unistd.h>

static void send_message(json_t *taken)
{
    AUTO_JSON *message = must_have(taken);
    AUTO_BUFFER line = {0};
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    json_write(message, JSON_STYLE_ASCII, &line);
    buffer_add_char(&line, '\n');
    if (!fd_write_all(STDOUT_FILENO, line.bytes, line.size)) {
        raise(SIGTERM); /* nobody is listening, so the calls in hand are to be stopped */
    }
}

json_t *rpc_server_info(void)
{
    return json_pack("{s:s, s:s}", "name", "holdgate", "version", HOLDGATE_VERSION);
}

void rpc_answer(const struct rpc_request *request, json_t *result)
{
    if (request->is_stateless) {
        json_object_update_new(result,
                               json_pack("{s:s, s:{s:o}}", "resultType", "complete", "_meta",
                                         META_KEY("serverInfo"), rpc_server_info()));
    }
    send_message(json_pack("{s:O, s:o}", "id", request->id, "result", result));
}

void rpc_refuse(json_t *id, enum rpc_code code, const char *message, json_t *data)
{
    send_message(json_pack("{s:O*, s:{s:i, s:o, s:o*}}", "id", id, "error", "code", code, "message",
                           json_from_text(message), "data", data));
}

void rpc_notify(const char *method, json_t *params)
{
    send_message(json_pack("{s:s, s:o}", "method", method, "params", params));
}
