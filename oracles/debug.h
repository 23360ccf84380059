/* Calling a plugin with no confinement, as one foreground process that a debugger can hold. */
#pragma once

#include "oracles/protocol.h"

/* `folder` holds the setting already. Only a check runs under `wrapper`. */
bool debug_call(struct pool *pool, const char *folder, const struct texts *wrapper,
                const struct question *question, struct answer *out, struct error *err);

bool debug_file_write(const char *folder, const char *name, const struct codec *codec,
                      const void *message, struct error *err);
bool debug_file_read(struct pool *pool, const char *folder, const char *name,
                     const struct codec *codec, void *out, struct error *err);
