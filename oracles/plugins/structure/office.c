#include "office.h"

static bool is_sound(const struct office *office)
{
    LIST_EACH(finding, &office->listing.findings.kept) {
        const char *place = finding_location(office->reading->pool, finding);
        if (finding_is(finding, RULE_ARCHIVE_DAMAGED)) {
            return report_damage(office->reading, "%s: %s", *place ? place : "its zip",
                                 finding->message);
        }
        if (finding_has_trait(finding, TRAIT_LEAVES_UNREAD)) {
            return report_gap(office->reading, "%s: %s", *place ? place : "its zip",
                              finding->message);
        }
    }
    return !office->reading->sink.budget->is_spent ||
           report_gap(office->reading, "it is too large");
}

bool office_open(struct reading *reading, struct office *out)
{
    *out = (struct office){reading,
                           {.source = reading->sample.bytes,
                            .pool = reading->pool,
                            .blank_sink = reading->sink,
                            .findings.pool = reading->pool,
                            .end = -1}};
    if (!source_starts_with(reading->sample.bytes, "PK")) {
        return report_gap(reading, "it is not a zip: it may be encrypted, or in an older format");
    }
    zip_list(&out->listing);
    return is_sound(out);
}

const struct member *office_find(const struct office *office, const char *name)
{
    LIST_EACH(member, &office->listing.members) {
        if (member->kind == MEMBER_FILE && strcasecmp(member->name, name) == 0) {
            return member;
        }
    }
    return NULL;
}

/* Without handlers, a member is parsed only if it is named as XML and is not empty. */
static bool read_member(struct office *office, const struct member *member,
                        const struct handlers *handlers, void *context)
{
    AUTO_BUFFER head = {0};
    AUTO_XML_PARSER parser = xml_parser_new_plain(context);
    struct reading *reading = office->reading;
    int64_t spool_end = reading->sink.spool->end;
    struct sample part = {member->data, .name = member->name};
    if (member->packing == PACKING_ZIP) {
        part.bytes = zip_unpack(&office->listing, member);
    }
    sample_begin(&part, &head);
    map_put(reading->pool, &office->read, member->name, member);
    if (handlers) {
        XML_SetElementHandler(parser, handlers->start, handlers->end);
        XML_SetCharacterDataHandler(parser, handlers->text);
    }
    bool is_xml = handlers || (sample_is_named(&part, "xml rels") && part.bytes.size > 0);
    enum xml_end end = is_xml ? xml_read_sample(parser, &part) : XML_END_READ;
    reading->sink.spool->end = spool_end;
    return is_sound(office) &&
           (end != XML_END_MALFORMED || report_damage(reading, "%s is not XML", member->name)) &&
           (end == XML_END_READ || report_gap(reading, "%s is beyond the parser", member->name));
}

bool office_parse(struct office *office, const char *name, const struct handlers *handlers,
                  void *context)
{
    const struct member *member = office_find(office, name);
    return member ? read_member(office, member, handlers, context)
                  : report_damage(office->reading, "it has no %s", name);
}

bool office_read_rest(struct office *office)
{
    LIST_EACH(member, &office->listing.members) {
        if (member->kind == MEMBER_FILE && map_get(&office->read, member->name) != member &&
            !read_member(office, member, NULL, NULL)) {
            return false;
        }
    }
    return true;
}

void office_read(struct reading *reading)
{
    struct office office;
    bool is_open_document = sample_is_named(&reading->sample, "odt ods odp");
    if (office_open(reading, &office) &&
        office_parse(&office, is_open_document ? "content.xml" : "[Content_Types].xml",
                     &(struct handlers){0}, NULL)) {
        office_read_rest(&office);
    }
}
