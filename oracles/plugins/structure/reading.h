/* One file on its way through a reader, and what the reader learns of it. */
#pragma once

#include "base/data/codec.h"
#include "base/text/text.h"
#include "support/config.h"
#include "verifiers/archive/decode.h"
#include "verifiers/content/sample.h"
#include "verifiers/view/libraries.h"

struct reading {
    const holdgate_call *call;
    const holdgate_file *file;
    struct pool *pool;
    struct sink sink; /* copy it for whatever has to be unpacked */
    struct sample sample;

    bool is_unread;      /* so its facts are incomplete */
    json_t *facts;       /* counts and lists of names, under the names of the options */
    struct texts errors; /* that the file itself records, such as a cell's #REF! */
    struct texts missing_assets;
};

/* Picks the reader for the bytes, and runs it. */
void read_bytes(struct reading *reading, struct source bytes, const char *name);

/* Both add a finding and return false. The first is a FAIL, and the second is UNKNOWN. */
#define report_damage(reading, ...) reading_stop(reading, HOLDGATE_FAIL, "damaged", __VA_ARGS__)
#define report_gap(reading, ...) reading_stop(reading, HOLDGATE_UNKNOWN, "unreadable", __VA_ARGS__)
bool reading_stop(struct reading *reading, holdgate_verdict verdict, const char *rule,
                  const char *format, ...) PRINTF_LIKE(4, 5);

void reading_count(struct reading *reading, const char *fact, int64_t count);
void reading_names(struct reading *reading, const char *fact, const struct texts *names);

/* These report why not. */
bool reading_load(struct reading *reading, enum library library);
bool reading_map(struct reading *reading, struct mapping *out);
bool reading_text(struct reading *reading, struct buffer *out);

void font_read(struct reading *reading);
void icon_read(struct reading *reading);
void notebook_read(struct reading *reading);
void office_read(struct reading *reading);
void page_read(struct reading *reading);
void parquet_read(struct reading *reading);
void pdf_read(struct reading *reading);
void raster_read(struct reading *reading);
void safetensors_read(struct reading *reading);
void webp_read(struct reading *reading);
void workbook_read(struct reading *reading);
