/* The Model Context Protocol: its stateless revision, and those before it with their handshake. */
#pragma once

#include "cli/mcp/calls.h"

struct session {
    struct calls calls;
    bool has_shaken_hands;
};

/* Acts on one line from the client, whatever it holds. */
void protocol_take(struct session *session, const char *line, size_t size);
