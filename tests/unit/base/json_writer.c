#include "base/data/codec.h"
#include "tests/unit/harness.h"

#include <stdlib.h>

static const struct {
    enum json_style style;
    size_t flags;
} styles[] = {
    {JSON_STYLE_COMPACT, JSON_COMPACT},
    {JSON_STYLE_ASCII, JSON_COMPACT | JSON_ENSURE_ASCII},
    {JSON_STYLE_INDENTED, JSON_INDENT(2) | JSON_ENSURE_ASCII},
};

TEST_ROWS(json_is_written_as_jansson_writes_it, COUNT_OF(styles))
{
    char all_ascii[128];
    for (size_t i = 0; i < sizeof(all_ascii); i++) {
        all_ascii[i] = (char)i;
    }
    AUTO_JSON *json = json_pack("{s:s%, s:s, s:[], s:{}, s:[i, I, f, b, b, n, [[s]], {s:{s:i}}]}",
                                "ascii", all_ascii, sizeof(all_ascii), "k\"\xc3\xa9y",
                                "\xc2\x9b \xef\xbf\xbf \xf0\x9f\x93\x88\xf4\x8f\xbf\xbf.",
                                "no items", "no members", "mixed", 0, (json_int_t)INT64_MIN, 0.1,
                                true, false, "", "a", "b", -1);
    AUTO_BUFFER ours = {0};
    char *theirs = json_dumps(json, styles[_i].flags);
    json_write(json, styles[_i].style, &ours);
    ck_assert_str_eq(ours.bytes, theirs);
    free(theirs);
}
