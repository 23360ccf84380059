/* The table of formats, and the readers that are only a call to one of the verifiers' decoders. */
#include "reading.h"

#include "base/text/path.h"
#include "verifiers/formats/catalog.h"
#include "verifiers/type/format.h"
#include "verifiers/type/parse/parse.h"

static void parse_as(struct reading *reading, enum syntax syntax)
{
    struct parse parse = parse_text(&reading->sample, syntax);
    if (parse.status == PARSE_INVALID) {
        const char *place = parse.line > 0
                                ? pool_format(reading->pool, " at line %lld", (long long)parse.line)
                                : "";
        report_damage(reading, "it does not parse%s: %s", place,
                      parse.cause ? parse.cause : "it is malformed");
    } else if (parse.status != PARSE_VALID) {
        report_gap(reading, "it is beyond the limits of the parser");
    }
}

static void json_read(struct reading *reading)
{
    parse_as(reading, SYNTAX_JSON);
}

static void xml_read(struct reading *reading)
{
    parse_as(reading, sample_is_named(&reading->sample, "svg") ? SYNTAX_SVG : SYNTAX_XML);
}

/* A write that was cut off can leave zeros, or half a character. */
static void text_read(struct reading *reading)
{
    AUTO_BUFFER text = {0};
    if (reading_text(reading, &text) && (reading->sample.encoding == ENCODING_BINARY ||
                                         utf8_span(buffer_text(&text), text.size) < text.size ||
                                         (text.size > 0 && !text.bytes[text.size - 1]))) {
        report_gap(reading, "it is not all Unicode text");
    }
}

/* Streams may follow one another. What they hold is read as `name`. */
static void read_streams(struct reading *reading, decoder *decode, int64_t at, const char *name)
{
    struct sink sink = reading->sink;
    struct source bytes = reading->sample.bytes;
    enum decoded status = DECODED_WHOLE;
    do {
        status = decode(bytes, &at, &sink);
    } while (status == DECODED_WHOLE && source_skip_zeros(bytes, at) < bytes.size);
    if (status == DECODED_WHOLE) {
        read_bytes(reading, sink_result(&sink), name);
    } else {
        report_damage(reading, "its compressed data is corrupt or cut short");
    }
}

static void compressed_read(struct reading *reading)
{
    const char *name = reading->sample.name;
    size_t stem = strlen(name) - strlen(path_extension(name)) - 1;
    read_streams(reading,
                 sample_is_named(&reading->sample, "br") ? decode_brotli : decode_zlib_or_gzip, 0,
                 pool_bytes(reading->pool, name, stem));
}

static void inventory_read(struct reading *reading)
{
    static const char last_line[] = "compressed using zlib.\n";
    int64_t at = source_find(reading->sample.bytes, 0, last_line);
    if (at == reading->sample.bytes.size) {
        report_gap(reading, "it is not Sphinx's inventory");
    } else {
        read_streams(reading, decode_zlib_or_gzip, at + (int64_t)strlen(last_line), "objects.txt");
    }
}

#define PICTURES "png jpg jpeg gif bmp tif tiff ico webp"
#define NO_CHECKSUM "only a PNG has checksums, so other pictures may have damaged pixels"

/* A row with media types goes by the bytes, and the others by the name. */
static const struct structure {
    const char *name;
    void (*read)(struct reading *reading);
    const char *extensions;
    const char *media_types;
    const char *not_covered;
} structures[] = {
    {"picture", raster_read, PICTURES, "image/png"},
    {"picture", raster_read, PICTURES, "image/jpeg image/gif image/bmp image/tiff", NO_CHECKSUM},
    {"picture", webp_read, PICTURES, "image/webp", NO_CHECKSUM},
    {"picture", icon_read, PICTURES, "image/vnd.microsoft.icon", NO_CHECKSUM},
    {"PDF", pdf_read, "pdf", "application/pdf", "the pictures inside a PDF were not decoded"},
    {"Parquet table", parquet_read, "parquet", "application/vnd.apache.parquet"},
    {"font", font_read, "ttf otf woff woff2", "font/ttf font/otf font/woff font/woff2"},
    {"safetensors model", safetensors_read, "safetensors"},
    {"workbook", workbook_read, "xlsx xlsm xltx xltm"},
    {"Office document", office_read, "docx docm pptx pptm odt ods odp"},
    {"notebook", notebook_read, "ipynb"},
    {"web page", page_read, "html htm"},
    {"JSON document", json_read, "json webmanifest"},
    {"XML document", xml_read, "xml svg rss atom"},
    {"compressed file", compressed_read, "gz br"},
    {"Sphinx inventory", inventory_read, "inv"},
};

static const struct structure any_text = {
    "text", text_read,
    .not_covered = "of scripts, styles and other text, only the encoding was checked"};

/* A download that failed leaves nothing, an error's words or Git LFS's pointer under the name. */
static bool is_meant_as_text(const struct sample *sample)
{
    static const char binary[] = "bin db img iso so a o tflite pb aar apk appimage cab conda cpio "
                                 "crate dmg ear egg gem lz4 lzma nupkg qcow2 squashfs vsix war";
    enum kind kind = format_of_name(sample)->kind;
    return sample->encoding != ENCODING_BINARY &&
           !source_starts_with(sample->bytes, "version https://git-lfs.") &&
           (kind == KIND_TEXT || kind == KIND_SCRIPT || kind == KIND_PAGE ||
            (kind == KIND_OTHER && !sample_is_named(sample, binary)));
}

static const struct structure *find_structure(struct reading *reading)
{
    const struct sample *sample = &reading->sample;
    const char *type = sample->format ? sample->format->media_type : NULL;
    const struct structure *named = NULL;
    for (const struct structure *row = structures; row < structures + COUNT_OF(structures); row++) {
        named = sample_is_named(sample, row->extensions) ? row : named;
    }
    for (const struct structure *row = structures; row < structures + COUNT_OF(structures); row++) {
        if (type && row->media_types && text_is_one_of(type, row->media_types) &&
            (!named || text_equal(named->name, row->name))) {
            return row;
        }
    }
    if (named && (named->media_types || sample->bytes.size == 0)) {
        report_damage(reading, "it is not the %s that its name says", named->name);
        return NULL;
    }
    if (!named && !is_meant_as_text(sample)) {
        reading_stop(reading, HOLDGATE_UNKNOWN, "unrecognised",
                     "its format is not known, or is not what its name says");
        return NULL;
    }
    return named ? named : &any_text;
}

void read_bytes(struct reading *reading, struct source bytes, const char *name)
{
    AUTO_BUFFER head = {0};
    reading->sample = (struct sample){bytes, .name = name, .pool = reading->pool};
    sample_begin(&reading->sample, &head);
    const struct structure *structure = find_structure(reading);
    if (!structure) {
        return;
    }
    json_object_set_new(reading->facts, "kind", json_string(structure->name));
    json_object_set_new(reading->facts, "not_covered", json_string(structure->not_covered));
    structure->read(reading);
}
