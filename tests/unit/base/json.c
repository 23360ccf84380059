#include "base/data/value.h"
#include "tests/fuzz/deferred.h"
#include "tests/unit/harness.h"

static const struct {
    enum json_style style;
    const char *text;
} styles[] = {
    {JSON_STYLE_COMPACT, "[\"\\u001B \xc2\x9b \xf0\x9f\x93\x88\",\"\\\\xff\"]"},
    {JSON_STYLE_ASCII, "[\"\\u001B \\u009B \\uD83D\\uDCC8\",\"\\\\xff\"]"},
    {JSON_STYLE_INDENTED, "[\n  \"\\u001B \\u009B \\uD83D\\uDCC8\",\n  \"\\\\xff\"\n]"},
};

TEST_ROWS(each_style_escapes_what_it_should, COUNT_OF(styles))
{
    AUTO_JSON *json = json_pack("[s, o]", "\x1b \xc2\x9b \xf0\x9f\x93\x88", json_from_text("\xff"));
    AUTO_BUFFER text = {0};
    json_write(json, styles[_i].style, &text);
    ck_assert_str_eq(text.bytes, styles[_i].text);
}

TEST_ROWS(every_character_is_spelled_as_jansson_does, COUNT_OF(styles))
{
    AUTO_BUFFER text = {0};
    buffer_add_text(&text, "{\"\\t\\u00e9\": [-9223372036854775808, 1e300, 0.1, {}, [], false, \"");
    for (unsigned unit = 1; unit <= 0xffff; unit++) {
        if (unit < 0xd800 || unit >= 0xdc00) {
            buffer_format(&text, unit >> 10 == 0x37 ? "\\u%04x\\u%04x" : "\\u%04x",
                          unit >> 10 == 0x37 ? unit - 0x400 : unit, unit);
        }
    }
    buffer_add_text(&text, "\"]}");
    AUTO_JSON *json = json_loadb(text.bytes, text.size, 0, NULL);
    ck_assert(json && agrees_with_jansson(text.bytes, text.size, styles[_i].style));
}

static const char *const large_documents[] = {
    "{\"a\":[1,~{\"b\\\"]\":\"\\\\\"}],\"b\":2}",
    "[[~],{\"a\":\"\",\"b\":[]}]",
    "{\"a\":\"~\",\"b\":{}}",
    "[[[[[[[[[1,~2]]]]]]]]]",
};

TEST_ROWS(large_json_with_any_one_slip_is_read_as_jansson_does, COUNT_OF(large_documents))
{
    for (size_t at = 0; large_documents[_i][at]; at++) {
        for (const char *slip = " ,:]}\"\\a"; *slip; slip++) {
            AUTO_BUFFER text = {0};
            buffer_add_text(&text, large_documents[_i]);
            text.bytes[at] = *slip;
            ck_assert_msg(agrees_with_jansson(text.bytes, text.size, JSON_STYLE_INDENTED), "%s",
                          text.bytes);
        }
    }
}

/* Stores hold digests of this text, so neither we nor jansson may come to spell it differently. */
TEST(the_text_of_a_value_is_fixed)
{
    struct value members[] = {
        {VALUE_NUMBER, "z", "1.50e3"},
        {VALUE_NUMBER, "big", "18446744073709551616"},
        {VALUE_STRING, "k\xc3\xa9y", "\"\\/\b\f\n\r\t\x1f\x7f"},
        {VALUE_NULL, "a"},
    };
    AUTO_BUFFER text = {0};
    value_write_json(&(struct value){VALUE_MAP, .children = {members, COUNT_OF(members)}}, &text);
    ck_assert_str_eq(text.bytes,
                     "{\"z\":1.50e3,\"big\":18446744073709551616,"
                     "\"k\xc3\xa9y\":\"\\\"\\\\/\\b\\f\\n\\r\\t\\u001F\x7f\",\"a\":null}");
}
