/* JSON-RPC as MCP has it on standard output: one message a line. Each function takes the references
 * to the `result`, `data` or `params` that it is given. */
#pragma once

#include "base/data/codec.h"

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_UNSUPPORTED_VERSION = -32022,
};

#define META_KEY(name) "io.modelcontextprotocol/" name

struct rpc_request {
    json_t *id;
    json_t *params;
    bool is_stateless; /* it names its own revision, where older ones rely on the handshake */
};

json_t *rpc_server_info(void);
void rpc_answer(const struct rpc_request *request, json_t *result);
/* `id` and `data` may be NULL. */
void rpc_refuse(json_t *id, enum rpc_code code, const char *message, json_t *data);
void rpc_notify(const char *method, json_t *params);
