/* SVG, read both as XML and as HTML. */
#include "tests/fuzz/document.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const words[] = {"<",
                                        "<svg>",
                                        "</svg>",
                                        "<script type=a>",
                                        "</script>",
                                        "<a href=",
                                        "javascript:",
                                        " onload=",
                                        "<set to=",
                                        "<foreignObject>",
                                        "<table>",
                                        "</table>",
                                        "<td>",
                                        "<select>",
                                        "<template>",
                                        "<title>",
                                        "<math>",
                                        "<b>",
                                        "</b>",
                                        "<![CDATA[",
                                        "]]>",
                                        "!DOCTYPE a [<!ENTITY e ",
                                        "?xml-stylesheet "};
    fuzz_document(markup_check, "a.svg", words, COUNT_OF(words), data, size);
    return 0;
}
