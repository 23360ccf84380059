#include "verifiers/type/type.h"
#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"

#include <stdlib.h>
#include <string.h>

#define BYTES(literal) literal, sizeof(literal) - 1
#define ZERO "\0\0\0\0"
#define ELF "\177ELF\2\1\1\0" ZERO ZERO
#define ZIP "PK\5\6" ZERO ZERO ZERO ZERO "\0\0"
#define PNG_START "\x89PNG\r\n\x1a\n"
#define PNG PNG_START "\0\0\0\1IDATx" ZERO ZERO "IEND" ZERO
#define PDF "%PDF-1.4\n1 0 obj\n<<>>\nendobj\ntrailer\n<</Root 1 0 R>>\n"
#define MP4      \
    "\0\0\0\x10" \
    "ftypisom" ZERO
#define APPLE_DOUBLE "\0\5\x16\7\0\2\0\0Mac OS X"
#define BOM "\xef\xbb\xbf"

#define CODE "active.code"
#define DECLARED "type.declared"
#define DISGUISED "type.disguised"
#define MALFORMED "type.malformed"
#define MISMATCH "type.mismatch"
#define POLYGLOT "type.polyglot"

struct row {
    const char *label; /* the file's name, or the declared type */
    const char *bytes;
    size_t size;
    const char *rules;
    const char *media_type; /* NULL where it does not matter */
    enum container container;
    enum package package;
};

static void expect(const struct row *row, const char *name, enum sample_role role,
                   const char *declared_type)
{
    struct error err;
    struct identifier *identifier = identifier_open(&err);
    ck_assert_ptr_nonnull(identifier);
    AUTO_SAMPLE made;
    test_sample_make(&made, name, row->bytes, row->size);
    made.sample.role = role;
    made.sample.declared_type = declared_type;
    made.sample.container = row->container;
    made.sample.package = row->package;
    const char *media_type = type_check(identifier, &made.sample);
    identifier_close(identifier);
    ck_assert_str_eq(test_sample_rules(&made), row->rules);
    if (row->media_type) {
        ck_assert_str_eq(media_type, row->media_type);
    }
}

static const struct row named[] = {
    {"a.png", BYTES(PNG), "", "image/png"},
    {"a.jpg", BYTES(PNG), MISMATCH, "image/png"},
    {"a.png", BYTES(""), "type.empty"},
    {"._a.png", BYTES(APPLE_DOUBLE), MISMATCH},
    {"._a.py", BYTES(APPLE_DOUBLE), MISMATCH},
    {"a.png", BYTES("version https://git-lfs.github.com/spec/v1\nsize 12\n"), MISMATCH},

    {"tool", BYTES(ELF), CODE, "application/x-executable"},
    {"a.dat", BYTES(ELF), CODE},
    {"a.PNG. ", BYTES(ELF), DISGUISED " " CODE},
    {"a.xlsx", BYTES(ELF), DISGUISED " " CODE},
    {"a.txt", BYTES("MZ\x90\0\3\0" ZERO), DISGUISED " " CODE},
    {"a.txt", BYTES("MZ is the code of Mozambique\n"), "", "text/plain"},
    {"a.csv", BYTES("\xca\xfe\xba\xbe\0\0\0\x34"), DISGUISED " " CODE, "application/java-vm"},
    {"a", BYTES("\xca\xfe\xba\xbe\0\0\0\2"), CODE, "application/x-mach-binary"},
    {"a", BYTES("\xa7\r\r\n" ZERO ZERO ZERO "\xe3" ZERO), CODE, "application/x-python-code"},
    {"a.txt", BYTES("a\r\r\nbcdecccccccccc"), ""},

    {"a.csv", BYTES(ZIP), DISGUISED, "application/zip", CONTAINER_ZIP},
    {"a.npz", BYTES(ZIP), "", NULL, CONTAINER_ZIP},
    {"a.rds", BYTES("\x1f\x8b\x08\0"), "", "application/gzip", CONTAINER_GZIP},
    {"a.xls", BYTES(ZIP), MISMATCH, NULL, CONTAINER_ZIP, PACKAGE_OFFICE},
    {"a.xlsx", BYTES(ZIP), "", NULL, CONTAINER_ZIP, PACKAGE_OFFICE},
    {"a.xlsx", BYTES(ZIP), DISGUISED " " CODE, NULL, CONTAINER_ZIP, PACKAGE_JAR},
    {"a.jar", BYTES(ZIP), CODE, "application/java-archive", CONTAINER_ZIP, PACKAGE_JAR},

    {"a.jpg", BYTES(BOM " \n<!-- x --><H1>hello</H1>"), DISGUISED},
    {"a.jpg", BYTES("\xff\xfe<\0h\0t\0m\0l\0>\0"), DISGUISED},
    {"a.gif", BYTES("GIF89a<?php echo 1; ?>"), DISGUISED},
    {"a.gif", BYTES("GIF89a\1\0\1\0\0\0\0<img src=x onerror=f()>"), DISGUISED},
    {"a.gif", BYTES("GIF89a/*\0\0*/=0;f()"), DISGUISED},
    {"a.png", BYTES(PNG_START "<script>0</script>"), DISGUISED},
    {"a.png", BYTES(PNG_START "\0\0\0\6IDAT<html>" ZERO ZERO "IEND" ZERO), ""},
    {"a.pdf", BYTES("%PDF-1.4\n<html>"), DISGUISED},
    {"a.pdf", BYTES(PDF "% <html>"), "", "application/pdf"},
    {"a.pdf", BYTES("junk\n" PDF), "", "application/pdf"},
    {"a.mp3", BYTES("#!/bin/sh\n"), DISGUISED " " CODE},
    {"a.png", BYTES("<svg><a href='java&#9;script:0'/></svg>"), DISGUISED},
    {"a.png", BYTES("<svg onload=f()>"), DISGUISED},
    {"a.png", BYTES("<svg><foreignObject><body/></foreignObject></svg>"), MISMATCH},
    {"a.svg", BYTES("<!DOCTYPE html><p>not found"), DISGUISED},
    {"a.png", BYTES("<svg onload='f()'/>"), DISGUISED},
    {"a.png", BYTES("<svg once='true'/>"), MISMATCH},
    {"a.svg", BYTES("<!-- x --><svg><script/></svg>"), "", "image/svg+xml"},
    {"a.gif", BYTES("GIF89a<?=`$_GET[0]`?>"), DISGUISED},
    {"a.pgm", BYTES("P5 24 1 255\n>=<?=@ABA@?<A=onmlkj=?>="), ""},
    {"a.tga", BYTES("<html>"), DISGUISED},
    {"a.csv", BYTES("<html>"), MISMATCH, "text/html"},
    {"a.dat", BYTES("#! shape 3 4\n"), ""},
    {"a.md", BYTES("<p align=center>hello</p>"), "", "text/markdown"},

    {"a.txt", BYTES("#!/bin/sh\n"), CODE, "text/x-shellscript"},
    {"a", BYTES("#!python\n"), CODE, "text/x-python"},
    {"a.rs", BYTES("#![no_std]\n"), ""},
    {"a.ps1", BYTES("dir\n"), CODE},
    {"a.ts", BYTES("let a = 1\n"), CODE},
    {"a.ts", BYTES("<?xml version='1.0'?><TS/>"), ""},
    {"a.patch", BYTES("--- a\n+++ b\n+#!/bin/sh\n"), ""},
    {"a.txt", BYTES("import duties rose\nclass sizes fell\n"), ""},

    {"a.json", BYTES("{}"), "", "application/json"},
    {"a.json", BYTES("{"), MALFORMED, "text/plain"},
    {"a.xml", BYTES("<a>"), MALFORMED},
    {"a.csv", BYTES("a,\"b\n"), MALFORMED},
    {"a.mp4", BYTES(MP4 PDF), POLYGLOT},
    {"a.mp4", BYTES(MP4 "made from a %PDF-1.4 file"), ""},
};

TEST_ROWS(type_is_held_against_the_name, COUNT_OF(named))
{
    expect(&named[_i], named[_i].label, SAMPLE_FILE, NULL);
}

static const struct row declared[] = {
    {"application/octet-stream", BYTES(PNG), ""},
    {"IMAGE/PNG; x=1", BYTES(PNG), ""},
    {"image/*", BYTES(PNG), ""},
    {"image/*", BYTES(PDF), DECLARED},
    {"image/jpeg", BYTES(PNG), DECLARED},
    {"image/png", BYTES(PNG_START), DECLARED},
    {"image/png", BYTES(""), DECLARED " type.empty"},
    {"application/pdf", BYTES(PDF), ""},
    {"application/pdf", BYTES("%PDF-1.4\n1 0 obj"), DECLARED},
    {"audio/*", BYTES(MP4), ""},
    {"text/plain", BYTES("{}"), ""},
    {"text/plain", BYTES(PNG), DECLARED},
    {"text/plain", BYTES(""), "type.empty"},
    {"text/*", BYTES("words"), ""},
    {"application/x-novel", BYTES("words"), "check.incomplete"},
    {"application/x-novel", BYTES(PNG), DECLARED},

    {"application/x-gzip", BYTES("\x1f\x8b\x08\0"), "", NULL, CONTAINER_GZIP},
    {"application/zip", BYTES(ZIP), "", NULL, CONTAINER_ZIP, PACKAGE_OFFICE},
    {"application/gzip", BYTES(ZIP), DECLARED, NULL, CONTAINER_ZIP},

    {"application/json", BYTES(BOM "42"), "", "application/json"},
    {"application/json", BYTES("\xff\xfe[\0]\0"), ""},
    {"application/json", BYTES("{\"\\u0000\": [1e999, 99999999999999999999]}"), ""},
    {"application/json", BYTES("[NaN]"), DECLARED},
    {"application/json", BYTES("{} {}"), DECLARED},
    {"application/json", BYTES("{} \"open"), DECLARED},
    {"application/json", BYTES("{} tru"), DECLARED},
    {"application/json", BYTES("[1,]"), DECLARED},
    {"application/json", BYTES(""), DECLARED " type.empty"},
    {"application/ld+json", BYTES("{}"), ""},
    {"application/x-ndjson", BYTES("{}\r\n\n1\n[2]"), ""},
    {"application/x-ndjson", BYTES("[1,\n2]\n"), DECLARED},
    {"application/x-ndjson", BYTES("1 2\n"), DECLARED},

    {"text/xml", BYTES("<?xml version='1.0' encoding='windows-1252'?><a>\x80</a>"), ""},
    {"text/xml", BYTES("<!DOCTYPE a [<!ENTITY e SYSTEM 'absent'>]><a>&e;</a>"), ""},
    {"text/xml", BYTES("<a b:c='undeclared prefix'/>"), ""},
    {"text/xml", BYTES("<a></b>"), DECLARED},
    {"image/svg+xml", BYTES("<svg/>"), ""},
    {"image/svg+xml", BYTES("<a/>"), DECLARED},

    {"text/csv", BYTES("Ort;Wert\r\nK\xf6ln;\"1;\"\"\n5\"\r\n"), "", "text/csv"},
    {"text/csv", BYTES("size\n5\" disk\n"), ""},
    {"text/csv", BYTES(""), "type.empty"},
    {"text/csv", BYTES("a,b\n1,\"cut"), DECLARED},
    {"text/csv", BYTES("{\"error\": 1}"), DECLARED},
    {"text/csv", BYTES("<html>not found</html>"), DECLARED},
    {"text/tab-separated-values", BYTES("a\t\"b\n"), ""},
};

TEST_ROWS(type_is_held_against_the_policy, COUNT_OF(declared))
{
    expect(&declared[_i], "output", SAMPLE_FILE, declared[_i].label);
}

static const struct row tails[] = {
    {"archive", BYTES(ZIP), POLYGLOT, NULL, CONTAINER_ZIP},
    {"program", BYTES(ELF), POLYGLOT " " CODE},
    {"padded program", BYTES(ZERO "\n" ELF), POLYGLOT},
    {"script", BYTES("\n#!/bin/sh\n"), POLYGLOT " " CODE},
    {"PHP behind junk", BYTES("\1\2\3<?php echo 1;"), POLYGLOT},
    {"PDF", BYTES(PDF), POLYGLOT},
    {"PDF signature", BYTES("%PDF-1.4"), ""},
    {"video", BYTES(MP4), ""},
    {"second picture", BYTES(PNG), ""},
    {"padding", BYTES(ZERO ZERO), ""},
    {"signature", BYTES("-----BEGIN PGP SIGNATURE-----\n"), ""},
};

TEST_ROWS(type_of_a_tail_may_make_a_polyglot, COUNT_OF(tails))
{
    expect(&tails[_i], "", SAMPLE_TAIL, NULL);
}

static const struct {
    const char *name;
    const char *declared_type;
    const char *before;
    char filler;
    size_t count;
    const char *after;
    const char *rules;
} long_texts[] = {
    {"a.png", NULL, "", ' ', 128 * KIB - 3, "<script>", DISGUISED},
    {"a.png", NULL, "", ' ', 128 * KIB - 3, "<scripture>", MISMATCH},
    {"a", "application/json", "\"", 'x', 4 * MIB, "\"", ""},
    {"a", "application/json", "\"", 'x', 48 * MIB, "\"", "check.incomplete"},
    {"a", "application/json", "", '[', MIB, "", "check.incomplete"},
    {"a", "text/xml", "<a b='", 'x', 4 * MIB, "'/>", ""},
};

TEST_ROWS(type_reads_beyond_the_head, COUNT_OF(long_texts))
{
    AUTO_BUFFER text = {0};
    buffer_add_text(&text, long_texts[_i].before);
    memset(buffer_extend(&text, long_texts[_i].count), long_texts[_i].filler, long_texts[_i].count);
    buffer_add_text(&text, long_texts[_i].after);
    struct row row = {.bytes = text.bytes, .size = text.size, .rules = long_texts[_i].rules};
    expect(&row, long_texts[_i].name, SAMPLE_FILE, long_texts[_i].declared_type);
}

TEST_ROWS(type_tells_an_installer_from_a_document, 2)
{
    char ole[1024] = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
    ole[30] = 9; /* sectors of 512 bytes, the first of which holds the root entry */
    if (_i) {
        memcpy(ole + 512 + 80, BYTES("\x84\x10\x0c\0\0\0\0\0\xc0"));
    }
    struct row row = {"a.xls", ole, sizeof(ole), _i ? DISGUISED " " CODE : ""};
    expect(&row, row.label, SAMPLE_FILE, NULL);
}

TEST(type_does_not_let_entities_blow_up)
{
    AUTO_BUFFER text = {0};
    buffer_add_text(&text, "<!DOCTYPE a [<!ENTITY e0 'a line of words to be repeated'>");
    for (int i = 0; i < 40; i++) {
        buffer_format(&text, "<!ENTITY e%d '&e%d;&e%d;'>", i + 1, i, i);
    }
    buffer_add_text(&text, "]><a>&e40;</a>");
    struct row row = {.bytes = text.bytes, .size = text.size, .rules = "check.incomplete"};
    expect(&row, "a.xml", SAMPLE_FILE, "text/xml");
}

TEST(type_ignores_the_magic_variable)
{
    setenv("MAGIC", "/dev/null", true);
    struct row row = {"a.mid", BYTES("MThd\0\0\0\6\0\1\0\1\0\x60"), "", "audio/midi"};
    expect(&row, row.label, SAMPLE_FILE, NULL);
    unsetenv("MAGIC");
}
