#include "verifiers/account.h"

#include <string.h>

const char *accounts_format(struct pool *pool, const struct accounts *accounts)
{
    char text[VERIFIER_COUNT + 1] = "";
    for (size_t family = 0; family < VERIFIER_COUNT; family++) {
        text[family] = (char)('0' + accounts->of[family]);
    }
    return pool_text(pool, text);
}

enum account accounts_find(const char *text, size_t family)
{
    int digit = text && family < strlen(text) ? text[family] - '0' : ACCOUNT_NONE;
    return digit >= 0 && digit < ACCOUNT_COUNT ? (enum account)digit : ACCOUNT_NONE;
}

enum account account_left_by(const struct rule *rule)
{
    if (rule->traits & TRAIT_LEAVES_UNREAD) {
        return ACCOUNT_NOT_READ;
    }
    return rule->traits & TRAIT_BYTES_ONLY ? ACCOUNT_BYTES_ONLY : ACCOUNT_READ;
}
