/* The decoders, each of which writes the parts of one kind of file. */
#pragma once

#include "verifiers/parts/part.h"

/* Formats that the catalog names. */
void arrow_decode(struct parts *parts);
void numpy_decode(struct parts *parts);
void ole_decode(struct parts *parts);
void parquet_decode(struct parts *parts);
void pdf_decode(struct parts *parts);
void png_decode(struct parts *parts);
void rtf_decode(struct parts *parts);
void woff_decode(struct parts *parts);

/* False, with nothing written, for a file that is no mail. */
bool mail_decode(struct parts *parts);
/* Writes nothing for a file that is no XML of an office document. */
void office_text_decode(struct parts *parts);

/* Searches of any bytes, from one offset up to another. */
void base64_search(struct parts *parts, size_t from, size_t to);
void embedded_search(struct parts *parts, size_t from, size_t to);

/* Whether a compressed stream or an archive could begin with these three bytes. */
bool embedded_may_start(const uint8_t bytes[3]);
/* Writes what all the base64 digits in the range decode to, whatever lies between them. */
void base64_write(struct parts *parts, size_t from, size_t to);
