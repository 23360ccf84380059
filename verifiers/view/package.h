/* The zip that an Office or OpenDocument file is. */
#pragma once

#include "verifiers/content/xml.h"
#include "verifiers/formats/listing.h"
#include "verifiers/view/viewer.h"

struct office_package {
    struct viewer *viewer;
    struct listing listing;
    XML_Parser parser; /* while a member is parsed */
};

struct xml_handlers {
    XML_StartElementHandler start;
    XML_EndElementHandler end;
    XML_CharacterDataHandler text;
};

void package_open(struct viewer *viewer, struct office_package *out);
/* The names that match an fnmatch pattern, with slide2 before slide10. */
struct texts package_find(const struct office_package *package, const char *pattern);
/* False if there is no such member. One that cannot be read to its end gets a note. */
bool package_parse(struct office_package *package, const char *name,
                   const struct xml_handlers *handlers, void *context);
/* For a handler to call after each line. */
void package_stop_if_full(const struct office_package *package);
/* A last section, if it has any pictures. */
void package_write_pictures(struct office_package *package);

/* The value of an attribute, whatever its prefix, or "". */
const char *attribute_of(const char **attributes, const char *local_name);
