/* What the streams of a Word, Excel or PowerPoint file from before 2007 say about it. */
#pragma once

#include "verifiers/content/source.h"

struct legacy_document {
    bool has_macros;
    bool is_encrypted;
    bool is_damaged;
};

/* Of a compound file, and of the documents that are embedded in it as storages. */
struct legacy_document legacy_document_read(struct source bytes);
