#include "verifiers/secret/shapes/firebase.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>

enum {
    REACH = 640 /* on either side of the key: more than a whole configuration */
};

/* Stands in for the key, so that no other key nearby can match in its place. */
#define THIS_KEY "<this key>"
/* After a name: its value, or the default of that, is the key. */
#define IS_THIS_KEY "(?:[\\s\"'`:=|?>\\]]|</key>|<string>){1,80}+" THIS_KEY
/* Text that does not leave an object, a call, or a section of YAML, INI or a property list. */
#define SAME_RECORD "(?:(?![{}()]|:\\r?\\n *+\\w++:|\\n\\[|dict>).)*?"
#define API_KEY "api_?key"
/* A project's id is not among them: the clients of Google's paid services take one with a key. */
#define FIREBASE_ONLY "(?:auth_?domain|(?:messaging|gcm)_?sender_?id|app_?id\\W{1,8}1:\\d+:)"

static const char pattern[] =
    /* By its name. The key of a server for messaging is a secret. */
    "firebase[_.-]?(?:(?:web|ios|android|app|client|config|public|dev|prod)[_.-]?)?"
    "(?:api[_.-]?)?key(?:_[a-z]{1,12})?" IS_THIS_KEY
    /* In google-services.json. */
    "|\"api_key\"\\W{1,80}current_key" IS_THIS_KEY
    /* By a neighbour, before or after it, whose name begins in the same way. */
    "|\\b(\\w{0,32}?)" API_KEY IS_THIS_KEY SAME_RECORD "\\b\\1" FIREBASE_ONLY
    "|\\b(\\w{0,32}?)" FIREBASE_ONLY SAME_RECORD "\\b\\2" API_KEY IS_THIS_KEY;

static pcre2_code *compiled;

static void compile_pattern(void)
{
    int error = 0;
    PCRE2_SIZE error_at = 0;
    compiled = must_have(pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                       PCRE2_CASELESS | PCRE2_DOTALL, &error, &error_at, NULL));
}

const char *firebase_excuse(const char *text, const struct secret *key, const char *end)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_pattern);

    AUTO_BUFFER around = {0};
    size_t before = (size_t)MIN(key->start - text, REACH);
    buffer_add(&around, key->start - before, before);
    buffer_add_text(&around, THIS_KEY);
    buffer_add(&around, key->end, (size_t)MIN(end - key->end, REACH));

    pcre2_match_data *match = must_have(pcre2_match_data_create(1, NULL));
    int result = pcre2_match(compiled, (PCRE2_SPTR)around.bytes, around.size, 0, 0, match, NULL);
    pcre2_match_data_free(match);
    return result >= 0 ? " in a Firebase client's configuration, where it is public by design"
                       : NULL;
}
