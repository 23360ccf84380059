/* An XML part of an Office document. */
#include "tests/fuzz/document.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const words[] = {"<a xmlns:w=\"wordprocessingml\">",
                                        "<fldChar w:fldCharType=\"begin\"/>",
                                        "<fldChar w:fldCharType=\"end\"/>",
                                        "<instrText>",
                                        "</instrText>",
                                        "<f>",
                                        "<fldSimple w:instr=\"",
                                        "<Relationship Type=\"frame\" Target=\"",
                                        "\"/>",
                                        "file:",
                                        "DDE"};
    fuzz_document(office_check, "a.xml", words, COUNT_OF(words), data, size);
    return 0;
}
