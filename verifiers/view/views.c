#include "verifiers/view/views.h"

#include "base/text/text.h"
#include "verifiers/formats/catalog.h"
#include "verifiers/view/formats.h"

#define ZIP "PK"

/* A row applies if all that it gives fits. With only extensions, the file has to be text. */
static const struct view_format {
    const char *name;
    void (*write)(struct viewer *viewer);
    const char *extensions;
    const char *signature;
    const char *media_types;
} formats[] = {
    {"pages", pdf_view, .media_types = "application/pdf"},
    {"table", parquet_view, .media_types = "application/vnd.apache.parquet"},
    {"tables", sqlite_view, .media_types = "application/vnd.sqlite3"},
    {"picture", picture_view, .media_types = RASTER_TYPES},
    {"document", rtf_view, .signature = "{\\rt"},
    {"sheets", workbook_view, "xlsx xlsm xltx xltm", ZIP},
    {"sheets", office_view, "ods ots", ZIP},
    {"slides", office_view, "pptx pptm potx ppsx odp otp odg", ZIP},
    {"document", office_view, "docx docm dotx dotm odt ott", ZIP},
    {"table", csv_view, "csv tsv"},
    {"notebook", notebook_view, "ipynb"},
    {"markdown", markdown_view, "md markdown"},
    {"json", json_view, "json jsonl ndjson geojson sarif"},
    {"picture", picture_view, "svg"},
};

static bool fits(const struct view_format *format, const struct sample *file)
{
    if (format->media_types) {
        return file->format && file->format->media_type &&
               text_is_one_of(file->format->media_type, format->media_types);
    }
    return (!format->extensions || sample_is_named(file, format->extensions)) &&
           (format->signature ? source_starts_with(file->bytes, format->signature)
                              : file->encoding != ENCODING_BINARY);
}

static const struct view_format *find_format(const struct descent *descent, struct buffer *head,
                                             struct sample *out)
{
    if (descent->content.size == 0 || descent->is_mixture) {
        return NULL;
    }
    *out = (struct sample){descent->content, .name = descent->name, .pool = descent->pool};
    sample_begin(out, head);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (fits(&formats[i], out)) {
            return &formats[i];
        }
    }
    return NULL;
}

bool views_choose(struct descent *descent, enum read_form form)
{
    AUTO_BUFFER head = {0};
    struct sample file = {.encoding = ENCODING_BYTES};
    const struct view_format *format = find_format(descent, &head, &file);
    struct preview *preview = &descent->preview;
    bool has_text = format && format->write != picture_view;
    preview->view = format ? format->name : NULL;
    if (form == FORM_DOCUMENT && !has_text && file.encoding == ENCODING_BINARY &&
        preview->kind != PREVIEW_ARCHIVE) {
        LIST_ADD(descent->pool, &preview->notes, "no text can be read from this kind of file");
    }
    return form == FORM_VIEW || (form == FORM_DOCUMENT && has_text);
}

bool views_render(const struct channel *channel, struct descent *descent,
                  const struct read_request *request, struct error *err)
{
    AUTO_BUFFER head = {0};
    struct viewer viewer = {channel, descent, request, .err = err, .line.number = 1};
    struct preview *preview = &descent->preview;
    const struct view_format *format = find_format(descent, &head, &viewer.file);
    if (!format) {
        return error_set(err, ERROR_INPUT, "this kind of file has no view");
    }
    preview->kind = PREVIEW_VIEW;
    preview->size = preview->shown = descent->content.size;
    preview->line = MAX(request->line, 1);
    format->write(&viewer);
    if (descent->budget.is_spent) {
        viewer_note(&viewer, "the rest is over the policy's archive limits: %s",
                    budget_describe_excess(&descent->budget, descent->pool));
    } else if (request->section > MAX(viewer.section, 1) ||
               (request->line > 1 && viewer.used == 0)) {
        viewer_note(&viewer, "the view ends before that");
    }
    return viewer_finish(&viewer);
}
