#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/active/documents.h"

#include <string.h>

#define WORD(body) \
    "<w:p xmlns:w='http://schemas.openxmlformats.org/wordprocessingml/2006/main'>" body "</w:p>"
#define FIELD_OF(code) "<w:fldChar w:fldCharType='begin'/>" code "<w:fldChar w:fldCharType='end'/>"
#define RUN(text) "<w:r><w:instrText>" text "</w:instrText></w:r>"
#define LINK(kind, target) "<Relationship Type='urn:r/" kind "' Target='" target "'/>"
#define MACRO "active.macro"
#define REMOTE "active.remote_template"

static const struct {
    const char *document;
    const char *name;
    const char *text;
    const char *rules;
} members[] = {
    {"a.docx", "word/VBAproject.BIN", "x", MACRO},
    {"a.docm", "word/vbaProject.bin", "x", "active.code"},
    {"a.xlsx", "xl/printerSettings1.bin", "x", ""},
    {"a.docx", "a.xml", "<Override ContentType='application/vnd.ms-office.vbaProject'/>", MACRO},
    {"a.docx", "a.xml", "<Override ContentType='application/xml'/>", ""},
    {"a.docx", "a.rels", LINK("vbaProject", "b.dat"), MACRO},
    {"a.xlsx", "a.xml", "<macrosheet/>", MACRO},
    {"a.docm", "a", WORD(FIELD_OF(RUN(" D") RUN("deAU") RUN("TO a b"))), MACRO},
    {"a.docx", "a.xml", WORD(FIELD_OF(RUN("DD") FIELD_OF(RUN("SET a")) RUN("E a"))), MACRO},
    {"a.docx", "a.xml", WORD("<w:fldSimple w:instr=' DDE a b'/>"), MACRO},
    {"a.docx", "a.xml", WORD(FIELD_OF(RUN("REF ") RUN("DDE")) "<w:t>DDEAUTO</w:t>"), ""},
    {"a.xlsx", "a.xml", "<ddeLink/>", MACRO},
    {"a.xlsx", "a.xml", "<f>a|'b'!c</f>", MACRO},
    {"a.xlsx", "a.xml", "<f>'a|b'!A1&amp;\"|\"&amp;T[a|b]</f>", ""},
    {"a.docx", "a.rels", LINK("attachedTemplate", "https://example.org/a"), REMOTE},
    {"a.docx", "a.rels", LINK("oleObject", "mhtml:a"), REMOTE},
    {"a.docx", "a.rels", LINK("frame", "\\\\example.org\\a"), REMOTE},
    {"a.docx", "a.rels", LINK("subDocument", "file:///%5C%5Cexample.org/a"), REMOTE},
    {"a.docx", "a.rels", LINK("attachedTemplate", "file:///C:/a/Normal.dotm"), ""},
    {"a.docx", "a.rels", LINK("oleObject", "embeddings/a.bin"), ""},
    {"a.docx", "a.rels", LINK("hyperlink", "https://example.org/"), ""},
    {"a.docx", "a.xml", "<a>", "active.unreadable"},
    {"a.xlsx", "a.vml", "<xml><br></xml>", ""},
    {"a.odt", "Basic/Standard/Module1.xml", "x", MACRO},
    {"a.odt", "Scripts/python/a.py", "x", MACRO},
    {"a.odt", "Basic/script-lc.xml", "x", ""},
};

TEST_ROWS(office_members_are_judged, COUNT_OF(members))
{
    AUTO_SAMPLE made;
    test_sample_make(&made, members[_i].name, members[_i].text, strlen(members[_i].text));
    made.sample.parent_name = members[_i].document;
    made.sample.parent_package =
        strstr(members[_i].document, ".odt") ? PACKAGE_OPEN_DOCUMENT : PACKAGE_OFFICE;
    office_check(&made.sample);
    ck_assert_str_eq(test_sample_rules(&made), members[_i].rules);
}

enum {
    SECTOR = 512,
    UNUSED_ENTRY = 0,
    STREAM = 2,
};

static const struct {
    const char *name;
    const char *entry;
    uint8_t type;
    bool loops;
    const char *rules;
} compound_files[] = {
    {"a.docx", "_VBA_PROJECT", STREAM, false, MACRO},
    {"a.doc", "_VBA_PROJECT", STREAM, false, "active.code"},
    {"a.doc", "_VBA_PROJECT", UNUSED_ENTRY, false, ""},
    {"a.docx", "EncryptedPackage", STREAM, false, "archive.encrypted"},
    {"a.doc", "WordDocument", STREAM, false, ""},
    {"a.doc", "WordDocument", STREAM, true, "active.unreadable"},
};

/* A header, the allocation table, and a directory whose second sector has the entry. */
TEST_ROWS(office_compound_files_are_judged_by_their_directory, COUNT_OF(compound_files))
{
    uint8_t file[4][SECTOR] = {
        {0xd0, 0xcf, 0x11, 0xe0, 0xa1, 0xb1, 0x1a, 0xe1, [30] = 9, [48] = 1},
        {[4] = 2, [8] = 0xfe, 0xff, 0xff, 0xff},
        {0},
        {[66] = compound_files[_i].type},
    };
    if (compound_files[_i].loops) {
        memcpy(&file[1][8], (uint8_t[]){1, 0, 0, 0}, 4);
    }
    for (size_t i = 0; compound_files[_i].entry[i]; i++) {
        file[3][2 * i] = (uint8_t)compound_files[_i].entry[i];
    }
    AUTO_SAMPLE made;
    test_sample_make(&made, compound_files[_i].name, file, sizeof(file));
    office_check(&made.sample);
    ck_assert_str_eq(test_sample_rules(&made), compound_files[_i].rules);
}
