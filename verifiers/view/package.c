#include "verifiers/view/package.h"

#include "base/text/text.h"
#include "verifiers/archive/open.h"
#include "verifiers/view/formats.h"

#include <fnmatch.h>
#include <string.h>

void package_open(struct viewer *viewer, struct office_package *out)
{
    struct descent *descent = viewer->descent;
    *out = (struct office_package){viewer,
                                   {.source = viewer->file.bytes,
                                    .pool = descent->pool,
                                    .blank_sink = {descent->spool, &descent->budget},
                                    .findings.pool = descent->pool,
                                    .end = -1}};
    container_open(&out->listing, viewer->file.name);
}

static int compare_versions(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static bool is_file(const struct member *member)
{
    return member->kind == MEMBER_FILE && member->name;
}

struct texts package_find(const struct office_package *package, const char *pattern)
{
    struct texts names = {0};
    LIST_EACH(member, &package->listing.members) {
        if (is_file(member) && fnmatch(pattern, member->name, FNM_EXTMATCH) == 0) {
            LIST_ADD(package->listing.pool, &names, member->name);
        }
    }
    LIST_SORT(&names, compare_versions);
    return names;
}

/* Of members that share a name it takes the last, as `cat` does. */
static bool unpack(struct office_package *package, const char *name, struct source *out)
{
    const struct member *found = NULL;
    LIST_EACH(member, &package->listing.members) {
        found = is_file(member) && strcasecmp(member->name, name) == 0 ? member : found;
    }
    bool has_content = found && found->packing != PACKING_NONE;
    *out = has_content ? container_unpack(&package->listing, found) : source_in_memory("", 0);
    return found != NULL;
}

bool package_parse(struct office_package *package, const char *name,
                   const struct xml_handlers *handlers, void *context)
{
    AUTO_BUFFER head = {0};
    struct sample part = {.name = name};
    if (!unpack(package, name, &part.bytes)) {
        return false;
    }
    sample_begin(&part, &head);
    AUTO_XML_PARSER parser = xml_parser_new_plain(context);
    XML_SetElementHandler(parser, handlers->start, handlers->end);
    XML_SetCharacterDataHandler(parser, handlers->text);
    package->parser = parser;
    if (xml_read_sample(parser, &part) != XML_END_READ) {
        viewer_note(package->viewer, "%s is damaged or encrypted, so not all of it is shown", name);
    }
    return true;
}

void package_stop_if_full(const struct office_package *package)
{
    if (!viewer_wants_more(package->viewer)) {
        XML_StopParser(package->parser, XML_FALSE);
    }
}

void package_write_pictures(struct office_package *package)
{
    struct texts names = package_find(package, "@(word/media|ppt/media|xl/media|Pictures)/*");
    if (names.count == 0 || !viewer_section(package->viewer, "(pictures)")) {
        return;
    }
    LIST_EACH(name, &names) {
        struct source bytes = {0};
        if (viewer_wants_picture(package->viewer)) {
            unpack(package, *name, &bytes);
        }
        picture_write(package->viewer, bytes, *name);
    }
}

const char *attribute_of(const char **attributes, const char *local_name)
{
    for (; *attributes; attributes += 2) {
        if (text_equal(xml_local_name(attributes[0]), local_name)) {
            return attributes[1];
        }
    }
    return "";
}
