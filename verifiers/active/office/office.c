/* Turns what the parts of an office document hold into findings. */
#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/active/documents.h"
#include "verifiers/active/office/legacy.h"
#include "verifiers/active/office/part.h"
#include "verifiers/content/xml.h"
#include "verifiers/formats/ole.h"

#include <string.h>

#define ANNOUNCES_MACROS "docm dotm xlsm xltm xlsb xlam pptm potm ppsm ppam sldm vsdm vssm vstm"
#define DENIES_MACROS "docx dotx xlsx xltx pptx potx ppsx sldx vsdx"

/* Macros are open code where the document's name leads one to expect them. */
static void report_macros(struct sample *sample)
{
    bool is_expected = sample->parent_package == PACKAGE_OFFICE
                           ? text_is_one_of(path_extension(sample->parent_name), ANNOUNCES_MACROS)
                           : !sample_is_named(sample, DENIES_MACROS);
    if (is_expected) {
        sample_report(sample, RULE_ACTIVE_CODE, NOT_OBSERVED, "this document holds macros");
    } else {
        sample_report(sample, RULE_ACTIVE_MACRO, NOT_OBSERVED,
                      "this document holds macros, which its name does not announce");
    }
}

static void report_unread(struct sample *sample)
{
    sample_report(sample, RULE_ACTIVE_UNREADABLE, NOT_OBSERVED,
                  "this is too damaged or too large to be searched for macros");
}

static void check_compound_file(struct sample *sample)
{
    struct legacy_document contents = legacy_document_read(sample_source(sample));
    if (contents.has_macros) {
        report_macros(sample);
    }
    if (contents.is_encrypted) {
        sample_report(sample, RULE_ARCHIVE_ENCRYPTED, NOT_OBSERVED,
                      "this document is encrypted, so its content could not be checked");
    }
    if (contents.is_damaged) {
        report_unread(sample);
    }
}

static void check_xml_part(struct sample *sample)
{
    struct office_part part = office_part_read(sample);
    if (part.has_macros) {
        report_macros(sample);
    }
    if (part.has_dde) {
        sample_report(sample, RULE_ACTIVE_MACRO, NOT_OBSERVED,
                      "this document holds a DDE field or link, which starts a program");
    }
    if (part.remote_target) {
        sample_report(sample, RULE_ACTIVE_REMOTE_TEMPLATE, NOT_OBSERVED,
                      "this document loads %.200s when it is opened", part.remote_target);
    }
    if (part.is_unread) {
        report_unread(sample);
    }
}

static void check_office_member(struct sample *sample)
{
    if (text_is_one_of(path_base(sample->name), "vbaProject.bin") ||
        (strcasestr(sample->name, "macrosheets/") && sample_is_named(sample, "bin"))) {
        report_macros(sample);
    } else if (xml_could_be(sample)) {
        check_xml_part(sample);
    }
}

/* The lists of libraries and modules are written even when there are none. */
static bool is_open_document_macro(const char *name)
{
    bool is_in_folder = text_starts_with(name, "Basic/") || text_starts_with(name, "Scripts/") ||
                        strstr(name, "/Basic/") || strstr(name, "/Scripts/");
    return is_in_folder && !text_is_one_of(path_base(name), "script-lc.xml script-lb.xml");
}

enum account office_check(struct sample *sample)
{
    bool is_compound_file = ole_is_compound_file(sample);
    bool is_part = sample->parent_package >= PACKAGE_OFFICE;
    if (is_compound_file) {
        check_compound_file(sample);
    }
    if (sample->parent_package == PACKAGE_OFFICE) {
        check_office_member(sample);
    } else if (sample->parent_package == PACKAGE_OPEN_DOCUMENT && sample->bytes.size > 0 &&
               is_open_document_macro(sample->name)) {
        sample_report(sample, RULE_ACTIVE_MACRO, NOT_OBSERVED, "this document holds macros");
    }
    return is_compound_file || is_part ? ACCOUNT_READ : ACCOUNT_DOES_NOT_APPLY;
}
