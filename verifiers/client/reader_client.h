/* Holdgate's side of holdgate-read, the confined helper that makes held files into inert text. */
#pragma once

#include "runner/helper.h"
#include "store/blobs/blobs.h"
#include "verifiers/reader/protocol.h"

/* Takes text as it comes: UTF-8, with no control but tabs and line breaks. May fail, to stop. */
struct text_sink {
    bool (*write)(void *context, const char *text, size_t size, struct error *err);
    void *context;
};

/* Fill in the first four members. The helper starts when it is first needed. */
struct reader_client {
    struct pool *pool;
    const struct store *store;
    struct archive_limits limits;
    int64_t timeout_ms; /* left for all reading together; time spent in a sink does not count */

    struct workspace workspace;
    struct helper helper;
};

#define AUTO_READER_CLIENT CLEANUP(reader_client_close) struct reader_client

void reader_client_close(struct reader_client *client);

/*
 * Checks the blob against its digest, and shows it. ERROR_INPUT means that the path names nothing
 * that can be read. The client can be used again after any failure.
 */
bool reader_client_read(struct reader_client *client, const struct digest *blob,
                        const struct read_request *request, const struct text_sink *sink,
                        struct preview *out, struct error *err);
/* Overwrites the secrets in bytes that are not stored yet. */
bool reader_client_mask(struct reader_client *client, char *bytes, size_t size, struct error *err);
