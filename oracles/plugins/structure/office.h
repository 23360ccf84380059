/* The zip that an Office or OpenDocument file is. What returns false has reported why. */
#pragma once

#include "base/data/map.h"
#include "reading.h"
#include "verifiers/content/xml.h"
#include "verifiers/formats/listing.h"

struct office {
    struct reading *reading;
    struct listing listing;
    struct map read; /* the members that were read already */
};

struct handlers {
    XML_StartElementHandler start;
    XML_EndElementHandler end;
    XML_CharacterDataHandler text;
};

bool office_open(struct reading *reading, struct office *out);
/* NULL if there is none. */
const struct member *office_find(const struct office *office, const char *name);
bool office_parse(struct office *office, const char *name, const struct handlers *handlers,
                  void *context);
/* Unpacks every other member, and parses those that are XML. */
bool office_read_rest(struct office *office);
