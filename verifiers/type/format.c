#include "verifiers/type/format.h"

#include "base/data/map.h"
#include "base/text/text.h"

#include <pthread.h>
#include <string.h>

#define OFFICE "application/vnd.openxmlformats-officedocument."
#define OPEN_DOCUMENT "application/vnd.oasis.opendocument."

/*
 * The extensions here are the closed list of names that promise something, and the first row to
 * list one owns it. Those that mean anything (dat, bin, db, out, map, raw, img, ts) are left out.
 * A row of UNKNOWN_TYPE guards names whose content we do not tell apart.
 */
// clang-format off
static const struct format formats[] = {
    {KIND_OTHER, UNKNOWN_TYPE, ""},
    {KIND_OTHER, "application/applefile", "", "multipart/appledouble"},

    {KIND_PICTURE, "image/png", "png apng", "image/apng image/x-png"},
    {KIND_PICTURE, "image/jpeg", "jpg jpeg jpe jfif", "image/jpg image/pjpeg"},
    {KIND_PICTURE, "image/gif", "gif"},
    {KIND_PICTURE, "image/webp", "webp"},
    {KIND_PICTURE, "image/bmp", "bmp", "image/x-bmp image/x-ms-bmp"},
    {KIND_PICTURE, "image/tiff", "tif tiff"},
    {KIND_PICTURE, "image/vnd.microsoft.icon", "ico cur", "image/x-icon"},
    {KIND_PICTURE, "image/avif", "avif"},
    {KIND_PICTURE, "image/heic", "heic heif", "image/heif"},
    {KIND_PICTURE, "image/jxl", "jxl"},
    {KIND_PICTURE, "image/jp2", "jp2"},
    {KIND_PICTURE, "image/vnd.adobe.photoshop", "psd"},
    {KIND_PICTURE, "image/svg+xml", "svg", "image/svg", SYNTAX_SVG},
    {KIND_PICTURE, UNKNOWN_TYPE, "tga eps ppm pgm pbm pnm xpm icns emf wmf exr dds"},
    {KIND_PDF, "application/pdf", "pdf", "application/x-pdf"},

    {KIND_FONT, "font/ttf", "ttf", "font/sfnt font/otf application/x-font-ttf"},
    {KIND_FONT, "font/otf", "otf", "font/sfnt application/vnd.ms-opentype"},
    {KIND_FONT, "font/collection", "ttc otc"},
    {KIND_FONT, "font/woff", "woff", "application/font-woff"},
    {KIND_FONT, "font/woff2", "woff2"},
    {KIND_FONT, "application/vnd.ms-fontobject", "eot"},
    {KIND_FONT, UNKNOWN_TYPE, "pfb pfa"},

    {KIND_MEDIA, "audio/mpeg", "mp3", "audio/mp3"},
    {KIND_MEDIA, "audio/aac", "aac", "audio/x-aac audio/x-hx-aac-adts"},
    {KIND_MEDIA, "audio/wav", "wav", "audio/x-wav audio/wave audio/vnd.wave"},
    {KIND_MEDIA, "audio/aiff", "aif aiff", "audio/x-aiff"},
    {KIND_MEDIA, "audio/flac", "flac", "audio/x-flac"},
    {KIND_MEDIA, "audio/ogg", "ogg oga ogv opus", "video/ogg audio/opus application/ogg"},
    {KIND_MEDIA, "audio/midi", "mid midi", "audio/x-midi"},
    {KIND_MEDIA, "video/mp4", "mp4 m4v m4a mov 3gp",
        "audio/mp4 audio/x-m4a video/x-m4v video/quicktime video/3gpp application/mp4"},
    {KIND_MEDIA, "video/webm", "webm mkv mka", "audio/webm video/x-matroska video/matroska"},
    {KIND_MEDIA, "video/x-msvideo", "avi", "video/avi"},
    {KIND_MEDIA, "video/mpeg", "mpg mpeg"},
    {KIND_MEDIA, "video/x-ms-asf", "wmv wma", "video/x-ms-wmv audio/x-ms-wma"},
    {KIND_MEDIA, "video/x-flv", "flv"},

    {KIND_TEXT, "text/plain", "txt text log rst ini cfg conf", NULL, SYNTAX_FREE_TEXT},
    {KIND_TEXT, "text/markdown", "md markdown", "text/x-markdown", SYNTAX_FREE_TEXT},
    {KIND_TEXT, "application/yaml", "yaml yml", "application/x-yaml", SYNTAX_FREE_TEXT},
    {KIND_TEXT, "application/toml", "toml", NULL, SYNTAX_FREE_TEXT},
    {KIND_TEXT, "text/csv", "csv", "application/csv text/x-csv", SYNTAX_CSV},
    {KIND_TEXT, "text/tab-separated-values", "tsv", "text/tsv", SYNTAX_TSV},
    {KIND_TEXT, "application/json", "json geojson ipynb sarif", "text/json", SYNTAX_JSON},
    {KIND_TEXT, "application/x-ndjson", "jsonl ndjson",
        "application/ndjson application/jsonl application/jsonlines application/x-jsonlines",
        SYNTAX_JSON_LINES},
    {KIND_TEXT, "application/xml", "xml", "text/xml", SYNTAX_XML},

    {KIND_DATA, "application/vnd.apache.parquet", "parquet", "application/x-parquet"},
    {KIND_DATA, "application/vnd.apache.arrow.file", "arrow feather"},
    {KIND_DATA, "application/avro", "avro"},
    {KIND_DATA, "application/x-orc", "orc"},
    {KIND_DATA, "application/vnd.sqlite3", "sqlite sqlite3", "application/x-sqlite3"},
    {KIND_DATA, "application/x-hdf5", "h5 hdf5", "application/x-hdf application/x-netcdf"},
    {KIND_DATA, "application/x-npy", "npy", "application/x-numpy-data"},
    {KIND_DATA, "application/x-safetensors", "safetensors"},
    {KIND_DATA, "application/x-gguf", "gguf"},
    {KIND_DATA, UNKNOWN_TYPE, "dbf dta sas7bdat"},
    {KIND_BUNDLE, UNKNOWN_TYPE,
        "npz pt pth ckpt keras onnx pkl pickle joblib rds rda rdata mat svgz emz wmz"},

    {KIND_DOCUMENT, OFFICE "wordprocessingml.document", "docx docm dotx dotm"},
    {KIND_DOCUMENT, OFFICE "spreadsheetml.sheet", "xlsx xlsm xlsb xltx xltm"},
    {KIND_DOCUMENT, OFFICE "presentationml.presentation", "pptx pptm ppsx potx"},
    {KIND_DOCUMENT, OPEN_DOCUMENT "text", "odt ott"},
    {KIND_DOCUMENT, OPEN_DOCUMENT "spreadsheet", "ods ots"},
    {KIND_DOCUMENT, OPEN_DOCUMENT "presentation", "odp otp"},
    {KIND_DOCUMENT, OPEN_DOCUMENT "graphics", "odg otg"},
    {KIND_DOCUMENT, OPEN_DOCUMENT "formula", "odf otf"},
    {KIND_DOCUMENT, "application/x-ole-storage", "doc xls ppt",
        "application/msword application/vnd.ms-excel application/vnd.ms-powerpoint"},

    {KIND_ARCHIVE, "application/zip", "zip jar whl", "application/x-zip-compressed"},
    {KIND_ARCHIVE, "application/java-archive", "jar zip", "application/x-java-archive"},
    {KIND_ARCHIVE, "application/x-wheel+zip", "whl zip"},
    {KIND_ARCHIVE, "application/vnd.debian.binary-package", "deb",
        "application/x-deb application/x-debian-package"},
    {KIND_ARCHIVE, "application/x-rpm", "rpm", "application/x-redhat-package-manager"},
    {KIND_ARCHIVE, "application/x-tar", "tar", "application/tar application/x-gtar"},
    {KIND_ARCHIVE, "application/x-7z-compressed", "7z"},
    {KIND_ARCHIVE, "application/vnd.rar", "rar", "application/x-rar application/x-rar-compressed"},
    {KIND_ARCHIVE, "application/gzip", "gz tgz",
        "application/x-gzip application/x-compressed-tar application/tar+gzip"},
    {KIND_ARCHIVE, "application/x-bzip2", "bz2 tbz2", "application/bzip2"},
    {KIND_ARCHIVE, "application/x-xz", "xz txz", "application/xz"},
    {KIND_ARCHIVE, "application/zstd", "zst", "application/x-zstd"},

    {KIND_PROGRAM, "application/x-executable", "",
        "application/x-elf application/x-pie-executable application/x-sharedlib "
        "application/x-object"},
    {KIND_PROGRAM, "application/vnd.microsoft.portable-executable", "exe dll",
        "application/x-dosexec application/x-msdownload"},
    {KIND_PROGRAM, "application/x-mach-binary", "dylib"},
    {KIND_PROGRAM, "application/java-vm", "class", "application/x-java-applet"},
    {KIND_PROGRAM, "application/wasm", "wasm"},
    {KIND_PROGRAM, "application/x-python-code", "pyc", "application/x-bytecode.python"},
    {KIND_PROGRAM, "application/x-lua-bytecode", "luac"},
    {KIND_PROGRAM, "application/x-erlang-binary", "beam"},
    {KIND_PROGRAM, "application/vnd.android.dex", "dex"},
    {KIND_PROGRAM, "application/x-ms-shortcut", "lnk"},
    {KIND_PROGRAM, "application/x-msi", "msi msp", "application/x-ms-installer"},
    {KIND_PROGRAM, "application/vnd.ms-htmlhelp", "chm"},

    {KIND_SCRIPT, "text/x-shellscript", "sh bash zsh ksh csh fish command",
        "application/x-sh application/x-shellscript", SYNTAX_FREE_TEXT},
    {KIND_SCRIPT, "text/x-python", "py pyw", "application/x-python", SYNTAX_FREE_TEXT},
    {KIND_SCRIPT, "text/javascript", "js mjs cjs", "application/javascript", SYNTAX_FREE_TEXT},
    {KIND_SCRIPT, "text/x-php", "php phtml", "application/x-httpd-php", SYNTAX_FREE_TEXT},
    {KIND_SCRIPT, "text/x-msdos-batch", "bat cmd", "application/x-bat", SYNTAX_FREE_TEXT},
    {KIND_SCRIPT, "text/x-script",
        "pl pm rb lua tcl r jl awk groovy jsx tsx jsp asp aspx applescript scpt "
        "ps1 psm1 vbs vbe jse wsf wsh sct hta", NULL, SYNTAX_FREE_TEXT},
    {KIND_PAGE, "text/html", "html htm xhtml", NULL, SYNTAX_FREE_TEXT},
};
// clang-format on

static struct map by_extension;

static void index_extensions(void)
{
    static struct pool pool;
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        for (const char *word = format->extensions; *word; word += strspn(word, " ")) {
            size_t length = strcspn(word, " ");
            if (!map_get_bytes(&by_extension, word, length)) {
                map_put_bytes(&pool, &by_extension, word, length, format);
            }
            word += length;
        }
    }
}

const struct format *format_of_name(const struct sample *sample)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_extensions);
    const struct format *format = map_get(&by_extension, sample->extension);
    return format ? format : &formats[0];
}

const struct format *format_of_media_type(const char *media_type)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcasecmp(formats[i].media_type, media_type) == 0) {
            return &formats[i];
        }
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (format_is(&formats[i], media_type)) {
            return &formats[i];
        }
    }
    return &formats[0];
}

bool format_is(const struct format *format, const char *media_type)
{
    return strcasecmp(format->media_type, media_type) == 0 ||
           (format->aliases && text_is_one_of(media_type, format->aliases));
}

bool format_is_shown(const struct format *format)
{
    return format->kind >= KIND_PICTURE && format->kind <= KIND_MEDIA;
}

bool format_is_table(const struct format *format)
{
    return format->syntax == SYNTAX_CSV || format->syntax == SYNTAX_TSV;
}

const char *kind_phrase(enum kind kind)
{
    static const char *const phrases[] = {
        [KIND_OTHER] = "binary data",  [KIND_PICTURE] = "a picture",
        [KIND_PDF] = "a PDF",          [KIND_FONT] = "a font",
        [KIND_MEDIA] = "a media file", [KIND_TEXT] = "a text file",
        [KIND_DATA] = "a data file",   [KIND_DOCUMENT] = "a document",
        [KIND_BUNDLE] = "a data file", [KIND_ARCHIVE] = "an archive",
        [KIND_PROGRAM] = "a program",  [KIND_SCRIPT] = "a script",
        [KIND_PAGE] = "a web page",
    };
    return phrases[kind];
}
