#include "format.h"

#include "pattern.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#define DATE "\\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\\d|3[01])"
#define CLOCK "(?:[01]\\d|2[0-3]):[0-5]\\d"
#define TIME CLOCK ":(?:[0-5]\\d|60)(?:\\.\\d+)?(?:[Zz]|[+-]" CLOCK ")"
#define DURATION \
    "P(?:\\d+W|(?=.)(?:\\d+Y)?(?:\\d+M)?(?:\\d+D)?(?:T(?=.)(?:\\d+H)?(?:\\d+M)?(?:\\d+S)?)?)"
#define HEX "[0-9A-Fa-f]"
#define OCTET "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)"
#define IPV4 OCTET "(?:\\." OCTET "){3}"
#define IPV6 "[0-9A-Fa-f:.]+"
#define LABEL "[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
#define HOSTNAME "(?=.{1,253}$)" LABEL "(?:\\." LABEL ")*"
#define ATOM "[\\w!#$%&'*+/=?^`{|}~-]+"
#define MAILBOX "(?:" ATOM "(?:\\." ATOM ")*|\"(?:[ !#-\\[\\]-~]|\\\\[ -~])*\")"
#define EMAIL MAILBOX "@(?:" HOSTNAME "|\\[(?:" IPV4 "|IPv6:" IPV6 ")\\])"
#define POINTER "(?:/(?:[^~/]|~[01])*)*"

/* RFC 3986. `wide` is what an IRI allows besides. Possessive runs keep long URIs cheap. */
#define RUN(more) "(?:[\\w.~!$&'()*+,;=" more "-]++|%" HEX HEX ")*+"
#define SCHEME "[A-Za-z][A-Za-z0-9+.-]*:"
#define AUTHORITY(wide) \
    "//(?:" RUN(":" wide) "@)?(?:\\[(?:" IPV6 "|[Vv]" HEX "+\\." RUN(":") ")\\]|" RUN(wide) ")"
#define LOCATION(wide) "(?:" AUTHORITY(wide) "(?::\\d*)?(?![^/?#])|(?!//))" RUN(":@/?" wide)
#define AFTER_SCHEME(wide) LOCATION(wide) "(?:#" RUN(":@/?" wide) ")?"
#define ANY_SCHEME "(?:" SCHEME "|(?![^/?#]*:))"
#define WIDE "\\xa0-\\u{10fffd}"

static int number_at(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static bool is_real_day(const char *date)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int year = number_at(date);
    int month = number_at(date + 5);
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return number_at(date + 8) <= lengths[month - 1] + (month == 2 && is_leap);
}

/* A leap second falls in the last minute of the day in UTC. */
static bool is_real_second(const char *time)
{
    const int day = 24 * 60;
    const char *zone = strpbrk(time, "+-");
    int minute = number_at(time) * 60 + number_at(time + 3);
    if (zone) {
        minute += (*zone == '+' ? -1 : 1) * (number_at(zone + 1) * 60 + number_at(zone + 4));
    }
    return number_at(time + 6) < 60 || (minute + day) % day == day - 1;
}

static bool is_real_moment(const char *moment)
{
    return is_real_day(moment) && is_real_second(moment + strlen("YYYY-MM-DDT"));
}

static bool is_ipv6(const char *text)
{
    AUTO_BUFFER bare = {0};
    struct in6_addr address;
    buffer_add(&bare, text, strcspn(text, "]"));
    return inet_pton(AF_INET6, buffer_text(&bare), &address) == 1;
}

static bool has_sound_host(const char *uri)
{
    const char *bracket = strchr(uri, '[');
    return !bracket || bracket[1] == 'v' || bracket[1] == 'V' || is_ipv6(bracket + 1);
}

static bool has_sound_domain(const char *email)
{
    const char *tag = strstr(strrchr(email, '@'), "[IPv6:");
    return !tag || is_ipv6(tag + strlen("[IPv6:"));
}

static bool is_regex(const char *text)
{
    AUTO_ARENA arena = {0};
    return !pattern_problem(pattern_compile(&arena, text, strlen(text)));
}

static const struct definition {
    const char *name;
    const char *grammar;
    bool (*is_sound)(const char *text); /* asked only about text that fits the grammar */
} definitions[] = {
    {"date", DATE, is_real_day},
    {"time", TIME, is_real_second},
    {"date-time", DATE "[Tt]" TIME, is_real_moment},
    {"duration", DURATION},
    {"email", EMAIL, has_sound_domain},
    {"hostname", HOSTNAME},
    {"ipv4", IPV4},
    {"ipv6", IPV6, is_ipv6},
    {"uri", SCHEME AFTER_SCHEME(""), has_sound_host},
    {"uri-reference", ANY_SCHEME AFTER_SCHEME(""), has_sound_host},
    {"iri", SCHEME AFTER_SCHEME(WIDE), has_sound_host},
    {"iri-reference", ANY_SCHEME AFTER_SCHEME(WIDE), has_sound_host},
    {"uuid", HEX "{8}(?:-" HEX "{4}){3}-" HEX "{12}"},
    {"json-pointer", POINTER},
    {"relative-json-pointer", "(?:0|[1-9]\\d*)(?:#|" POINTER ")"},
    {"regex", "[^]*", is_regex},
};

struct format {
    const struct definition *definition;
    struct pattern *grammar;
};

struct format *format_compile(struct arena *arena, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(definitions); i++) {
        if (strcmp(definitions[i].name, name) == 0) {
            const char *whole = arena_format(arena, "^(?:%s)$", definitions[i].grammar);
            struct format format = {&definitions[i], pattern_compile(arena, whole, strlen(whole))};
            return arena_copy(arena, &format, sizeof(format));
        }
    }
    return NULL;
}

enum truth format_accepts(struct format *format, const struct json *string)
{
    enum truth fits = pattern_search(format->grammar, string->text, string->size);
    bool needs_more = fits == YES && format->definition->is_sound;
    return needs_more ? truth_of(format->definition->is_sound(string->text)) : fits;
}
