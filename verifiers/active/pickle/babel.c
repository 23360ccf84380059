/*
 * Babel pastes the state of a plural rule into Python source, and runs that. So the state must hold
 * only words and numbers, in lists and tuples that nothing else refers to.
 */
#include "verifiers/active/pickle/state.h"

#include <string.h>

static bool is_plain(const struct machine *machine, enum pickle_effect effect,
                     struct pickle_item result)
{
    char word[MAX_NAME_SIZE + 1];
    if (machine_read_name(machine, result, word)) {
        return word[strspn(word, "abcdefghijklmnopqrstuvwxyz_")] == '\0';
    }
    return result.kind == ITEM_NUMBER || result.kind == ITEM_MARK ||
           result.kind == ITEM_PLURAL_PART || effect == PICKLE_NOTHING || effect == PICKLE_FRAME ||
           effect == PICKLE_PUT || effect == PICKLE_MEMOIZE;
}

bool babel_follow(struct machine *machine, enum pickle_effect effect, struct pickle_item *result)
{
    size_t depth = machine->plural_rule_depth;
    if (depth == 0) {
        if (result->kind == ITEM_PLURAL_RULE &&
            (effect == PICKLE_CONSTRUCT || effect == PICKLE_REDUCE)) {
            machine->plural_rule_depth = machine->stack.count + 1;
        }
        return effect != PICKLE_BUILD || machine_peek(machine, 0).kind != ITEM_PLURAL_RULE;
    }
    if (effect == PICKLE_BUILD) {
        machine->plural_rule_depth = 0;
        return machine->stack.count == depth;
    }
    if (effect == PICKLE_LIST || effect == PICKLE_TUPLE) {
        *result = pickle_item_of(ITEM_PLURAL_PART, 0);
    }
    return machine->stack.count >= depth && is_plain(machine, effect, *result);
}
