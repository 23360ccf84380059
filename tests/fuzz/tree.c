/* Names and links. Each member is a byte for its kind, a name and a target, ended by NULs. */
#include "verifiers/tree/tree.h"

#include "verifiers/tree/names.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *take_text(const char **cursor, const char *end)
{
    const char *text = *cursor;
    *cursor = MIN(end, text + strlen(text) + 1);
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_POOL pool = {0};
    struct members members = {0};
    const char *at = pool_bytes(&pool, data, size);
    for (const char *end = at + size; at < end;) {
        struct member member = {.kind = (uint8_t)*at++ % MEMBER_LAYER};
        member.name = take_text(&at, end);
        if (member.kind == MEMBER_SYMLINK || member.kind == MEMBER_HARDLINK) {
            member.target = take_text(&at, end);
            name_shortens_to(member.name, member.target);
        }
        if (!names_agree(member.name, member.name)) {
            abort();
        }
        LIST_ADD(&pool, &members, member);
    }
    struct collector findings = {.pool = &pool};
    tree_check(&members, size % 2 == 0, &findings);
    return 0;
}
