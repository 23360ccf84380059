#include "service/log.h"

#include "base/os/clock.h"

#include <stdio.h>

void log_event(enum level level, const char *event, json_t *fields)
{
    static const char *const level_names[] = {"info", "warning", "error"};
    AUTO_JSON *line =
        must_have(json_pack("{s:s, s:s, s:s}", "time", time_format(clock_now_ms()).text, "level",
                            level_names[level], "event", event));
    if (fields) {
        json_object_update_new(line, fields);
    }
    AUTO_BUFFER text = {0};
    json_write(line, JSON_STYLE_ASCII, &text);
    fprintf(stderr, "%s\n", text.bytes);
}

void log_error(enum level level, const char *event, const struct error *err)
{
    log_event(level, event,
              json_pack("{s:o, s:o*}", "message", json_from_text(err->message), "remedy",
                        err->remedy[0] ? json_from_text(err->remedy) : NULL));
}
