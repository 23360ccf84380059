/* The client of the oracle host. Whatever goes wrong with a plugin comes back as UNKNOWN. */
#pragma once

#include "oracles/protocol.h"
#include "runner/helper.h"
#include "store/blobs/blobs.h"

struct oracle_client {
    struct helper host;
    struct error failure; /* why the host is gone, if it is */
    int64_t timeout_ms;
    struct question question; /* the last */
    bool was_sent;
    const struct texts *debug_wrapper;
    const char *debug_folder;
};

#define AUTO_ORACLE_CLIENT CLEANUP(oracle_client_stop) struct oracle_client

/* Lays `contents` out in a folder of the workspace. */
bool read_only_view_make(struct pool *pool, const struct blobs *blobs,
                         const struct artifacts *contents, struct read_only_view *out,
                         struct error *err);

/* Fills in the setting's plugin_path and scratch, and starts a host for it. With a `debug_wrapper`,
 * which may be empty, the plugin is instead called unconfined, in the foreground, under that
 * command. */
bool oracle_client_start(struct oracle_client *out, struct pool *pool, const struct blobs *blobs,
                         const struct digest *plugin, struct oracle_setting *setting,
                         const struct texts *debug_wrapper, struct error *err);
/* Fails only on an interrupt, or if a call under `debug_wrapper` cannot be started. */
bool oracle_client_ask(struct oracle_client *client, struct pool *pool,
                       const struct question *question, struct answer *out, struct error *err);
/* The same in two steps, so that several hosts can be at work. */
void oracle_client_send(struct oracle_client *client, const struct question *question);
bool oracle_client_receive(struct oracle_client *client, struct pool *pool, struct answer *out,
                           struct error *err);
void oracle_client_stop(struct oracle_client *client);

/* Once an oracle has given very many findings in a run, an answer keeps one with its verdict. */
void answer_thin_out(struct pool *pool, size_t *said_so_far, struct answer *answer);
