/* An RTF document's paragraphs, which are the part that the checks read as its text. */
#include "verifiers/view/formats.h"

void rtf_view(struct viewer *viewer)
{
    AUTO_BUFFER text = {0};
    struct sample *file = &viewer->file;
    struct error err;
    if (!descend(viewer->descent, file->bytes, file->name, "(text)", &file->bytes, &err)) {
        viewer_note(viewer, "no text can be read from it: %s", err.message);
        return;
    }
    *file = (struct sample){file->bytes, .encoding = ENCODING_BYTES};
    if (viewer_read_text(viewer, &text)) {
        viewer_lines(viewer, LINE_TEXT, text.bytes, text.size);
    }
}
