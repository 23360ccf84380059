/* Sending JSON. A large reply is written only as fast as its client takes it. */
#include "base/data/json_writer.h"
#include "base/os/fd.h"
#include "service/http/exchange.h"
#include "service/http/pace.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_WHOLE = 1024 * 1024
};

/* It outlives the exchange's pool, but nothing is written after that has gone. */
struct json_reply {
    struct json_writer writer;
    struct buffer unsent;
    struct pace *pace;
};

static ssize_t read_reply(void *context, UNUSED uint64_t offset, char *out, size_t room)
{
    struct json_reply *reply = context;
    int64_t in_hand_ms = pace_pause(reply->pace);
    json_writer_fill(&reply->writer, &reply->unsent, room);
    size_t size = MIN(room, reply->unsent.size);
    memcpy(out, reply->unsent.bytes, size);
    buffer_drop_front(&reply->unsent, size);
    pace_resume(reply->pace, in_hand_ms, size);
    return size > 0 ? (ssize_t)size : MHD_CONTENT_READER_END_OF_STREAM;
}

static void free_reply(void *context)
{
    struct json_reply *reply = context;
    json_writer_free(&reply->writer);
    buffer_free(&reply->unsent);
    free(reply);
}

bool reply_json(struct exchange *exchange, json_t *document)
{
    struct json_reply *reply = must_have(malloc(sizeof(*reply)));
    *reply = (struct json_reply){{JSON_STYLE_ASCII, must_have(document)}, .pace = exchange->pace};
    if (!json_writer_fill(&reply->writer, &reply->unsent, LARGEST_WHOLE)) {
        reply_bytes(exchange, "application/json", reply->unsent.bytes, reply->unsent.size);
        free_reply(reply);
        return true;
    }
    exchange->response = must_have(MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, FD_CHUNK_SIZE, read_reply, reply, free_reply));
    return reply_header(exchange, "Content-Type", "application/json");
}
