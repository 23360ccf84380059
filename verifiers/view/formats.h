/* Each of these writes the lines of one kind of file. What it cannot show, it says in a note. */
#pragma once

#include "verifiers/view/viewer.h"

#define RASTER_TYPES "image/png image/jpeg image/gif image/bmp image/tiff"

void csv_view(struct viewer *viewer);
void json_view(struct viewer *viewer);
void markdown_view(struct viewer *viewer);
void notebook_view(struct viewer *viewer);
void office_view(struct viewer *viewer);
void parquet_view(struct viewer *viewer);
void pdf_view(struct viewer *viewer);
void picture_view(struct viewer *viewer);
void rtf_view(struct viewer *viewer);
void sqlite_view(struct viewer *viewer);
void workbook_view(struct viewer *viewer);

/* For what a notebook or a document holds. A picture is an SVG or a raster. */
void markdown_write(struct viewer *viewer, const struct buffer *source);
void picture_write(struct viewer *viewer, struct source bytes, const char *caption);
