/* PDF syntax, filters, encryption and actions. */
#include "tests/fuzz/document.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const words[] = {"%PDF-1.7\n1 0 obj<<",
                                        "2 0 obj",
                                        " 1 0 R",
                                        " 2 0 R",
                                        "<<",
                                        ">>",
                                        "/N 1/First 4",
                                        ">>stream\n",
                                        "endstream",
                                        "2 0 ",
                                        "/Length ",
                                        "/Filter",
                                        "/Fl",
                                        "/AHx",
                                        "/A85",
                                        "/DecodeParms<</Predictor 12",
                                        "/Columns ",
                                        "/OpenAction",
                                        "/Next",
                                        "/AA",
                                        "/S",
                                        "/URI",
                                        "/XFA",
                                        "trailer<</Encrypt<</Filter/Standard",
                                        "/R ",
                                        "/V ",
                                        "/U(",
                                        "/UE(",
                                        "/CF",
                                        "/StmF",
                                        "0123456789abcdef"};
    fuzz_document(pdf_check, "a.pdf", words, COUNT_OF(words), data, size);
    return 0;
}
