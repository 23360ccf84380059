#include "reading.h"

#include <errno.h>

#define LARGEST_TEXT (256 * MIB)

bool reading_stop(struct reading *reading, holdgate_verdict verdict, const char *rule,
                  const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *message = pool_vformat(reading->pool, format, args);
    va_end(args);
    /* Once the budget is spent, whole data looks damaged too. */
    const struct budget *budget = reading->sink.budget;
    if (budget->is_spent) {
        verdict = HOLDGATE_UNKNOWN;
        rule = "unreadable";
        message = budget_describe_excess(budget, reading->pool);
    }
    reading->call->add_finding(reading->call, verdict, rule, reading->file, 0, message);
    reading->is_unread = true;
    return false;
}

void reading_count(struct reading *reading, const char *fact, int64_t count)
{
    json_object_set_new(reading->facts, fact, json_integer(count));
}

void reading_names(struct reading *reading, const char *fact, const struct texts *names)
{
    json_object_set_new(reading->facts, fact, json_from_texts(names));
}

bool reading_load(struct reading *reading, enum library library)
{
    return library_load(library) ||
           report_gap(reading, "to check it, install the package %s", library_package(library));
}

bool reading_map(struct reading *reading, struct mapping *out)
{
    return source_map(reading->sample.bytes, out) ||
           report_gap(reading, "it cannot be mapped: %s", strerror(errno));
}

bool reading_text(struct reading *reading, struct buffer *out)
{
    if (reading->sample.bytes.size > LARGEST_TEXT) {
        return report_gap(reading, "it is over 256 MiB");
    }
    AUTO_TEXT_READER reader = sample_text(&reading->sample);
    while (text_reader_next(&reader)) {
        buffer_add(out, reader.chunk.bytes, reader.chunk.size);
    }
    return true;
}
