/*
 * The part of `holdgate init` that reads the sample. It is built as an oracle, so that it is
 * confined like one and reads tables exactly as `table` will. Its answer is its evidence.
 */
#include "suggest.h"

#include "support/call.h"
#include "support/config.h"
#include "support/memory.h"
#include "support/text_file.h"

#include <ctype.h>

/* Whether the name's extension is one of `extensions`, which are separated by ", ". */
static bool has_extension(const holdgate_file *file, const char *extensions)
{
    const char *dot = strrchr(file->name, '.');
    char lower[16] = "";
    for (size_t i = 0; dot && dot[i + 1] && i + 1 < sizeof(lower); i++) {
        lower[i] = (char)tolower((unsigned char)dot[i + 1]);
    }
    return word_is_among(lower, extensions);
}

static json_t *no_options(UNUSED const holdgate_call *call)
{
    return json_object();
}

static json_t *suggest_text(const holdgate_call *call)
{
    bool is_utf8 = true;
    for (size_t i = 0; i < call->subjects->count; i++) {
        CLEANUP(close_descriptor) int fd = call_open(call, call->subjects->items[i]);
        is_utf8 = is_utf8 && fd >= 0 && word_is_among(encoding_detect(fd), "ascii, utf-8");
    }
    return json_pack("{s:s, s:i}", "encoding", is_utf8 ? "utf-8" : "any", "min_words", 1);
}

static holdgate_verdict check(const holdgate_call *call)
{
    static const struct {
        const char *use;
        const char *extensions;
        const char *media_types;
        json_t *(*suggest)(const holdgate_call *);
    } choices[] = {
        {"structure",
         "png, jpg, jpeg, gif, bmp, tif, tiff, webp, ico, svg, pdf, xlsx, xlsm, docx, pptx, odt, "
         "ods, "
         "odp, parquet, safetensors, ipynb, html, xml, ttf, otf, woff, woff2",
         "application/vnd.apache.parquet", no_options},
        {"json-schema", "json, jsonl, ndjson, geojson", "application/json", suggest_schema},
        {"table", "csv, tsv", "text/csv", suggest_table},
        {"package", "whl, deb, tgz, gz, conda, bz2, rpm, crate, jar, war, tar",
         "application/vnd.debian.binary-package", no_options},
        {"text", "txt, md, rst, log", "text/plain, text/markdown", suggest_text},
    };
    const holdgate_file *first = call->subjects->items[0];
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (has_extension(first, choices[i].extensions) ||
            (first->media_type && word_is_among(first->media_type, choices[i].media_types))) {
            json_t *with = choices[i].suggest(call);
            OWNED char *text = json_dumps(with, JSON_COMPACT);
            json_decref(with);
            call->add_evidence(call, "use", choices[i].use);
            call->add_evidence(call, "with", text);
            break;
        }
    }
    return HOLDGATE_PASS;
}

HOLDGATE_ORACLE = {HOLDGATE_ORACLE_HEAD, "suggest", HOLDGATE_VERSION, "Suggests an oracle", check};
