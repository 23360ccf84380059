/* Showing what is in a held file. */
#include "base/text/text.h"
#include "report/diff/comparison.h"
#include "report/json.h"
#include "service/api/reading.h"
#include "service/routes.h"

/* Escapes make text longer, but a reader that sends more than this has been taken over. */
static bool gather_text(void *context, const char *text, size_t size, struct error *err)
{
    struct buffer *all = context;
    buffer_add(all, text, size);
    return all->size <= 8 * LARGEST_SERVED_TEXT ||
           error_set(err, ERROR_SYSTEM, "the reader sent too much");
}

bool api_preview(struct exchange *exchange, struct error *err)
{
    AUTO_BUFFER text = {0};
    struct preview preview;
    struct run run;
    int form = 0;
    if (!gate_load_pinned(&exchange->gate, &exchange->pool, exchange->operand, &run, err) ||
        !choose_word("form", exchange_parameter(exchange, "as"), read_form_names, &form, err)) {
        return false;
    }
    struct reading reading = {exchange_parameter(exchange, "path"),
                              form == FORM_PICTURE ? LARGEST_SERVED_TEXT : USUAL_CAT_LIMIT,
                              (enum read_form)form};
    if (!reading.path) {
        return error_set(err, ERROR_USAGE, "a preview needs a path");
    }
    if (!exchange_count(exchange, "limit", LARGEST_SERVED_TEXT, &reading.limit, err) ||
        !exchange_count(exchange, "section", INT64_MAX, &reading.section, err) ||
        !exchange_count(exchange, "line", INT64_MAX, &reading.line, err) ||
        !exchange_count(exchange, "offset", INT64_MAX, &reading.offset, err) ||
        !exchange_acquire_slot(exchange, &exchange->service->helper_turns, TURN_TIMEOUT_MS, err) ||
        !gate_cat(&exchange->gate, &run, &reading, &(struct text_sink){gather_text, &text},
                  &preview, err)) {
        return false;
    }
    json_t *report = json_pack("{s:i, s:o}", "format", REPORT_FORMAT, "text",
                               json_from_text(buffer_text(&text)));
    json_object_update_new(report, report_preview(&run, reading.path, &preview));
    return reply_json(exchange, report);
}
