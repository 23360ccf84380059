#include "verifiers/active/pickle_machine.h"

#include "base/text/text.h"
#include "verifiers/active/pickle_imports.h"
#include "verifiers/active/pickle_opcodes.h"

#include <string.h>

enum {
    MAX_STACK = 4 * 1024 * 1024,
    MAX_MEMO = 4 * 1024 * 1024,
    MAX_NAME_SIZE = 255,
    MAX_IMPORTS_LISTED = 20,
};

enum item_kind {
    ITEM_UNSET,
    ITEM_OPAQUE,
    ITEM_MARK,
    ITEM_TEXT, /* short enough to be a name. It stays in the file until an import needs it */
};

struct item {
    uint64_t start : 54;
    uint64_t size : 8;
    uint64_t kind : 2;
};

struct items {
    LIST_OF(struct item);
};

struct machine {
    struct pool *pool;
    struct pool *scratch;
    struct byte_cursor *cursor;
    int64_t start;
    struct items stack;
    struct items memo;
    int64_t memo_used;
    bool has_dropped_put; /* so `memo_used`, where MEMOIZE writes, is no longer certain */
    bool is_memo_lost;
    struct pickle_run run;
};

static const struct item opaque = {.kind = ITEM_OPAQUE};

static struct item text_item(struct source text)
{
    if (text.size > MAX_NAME_SIZE) {
        return opaque;
    }
    return (struct item){(uint64_t)text.start & ((UINT64_C(1) << 54) - 1), (uint8_t)text.size,
                         ITEM_TEXT};
}

static bool push(struct machine *machine, struct item item)
{
    if (machine->stack.count == MAX_STACK) {
        machine->run.end = PICKLE_END_TOO_DEEP;
        return false;
    }
    LIST_ADD(machine->scratch, &machine->stack, item);
    return true;
}

static bool has_operand(const struct machine *machine)
{
    return machine->stack.count > 0 && LIST_LAST(&machine->stack)->kind != ITEM_MARK;
}

static bool pop(struct machine *machine)
{
    bool has_item = machine->stack.count > 0;
    machine->stack.count -= has_item;
    return has_item;
}

static bool take_operands(struct machine *machine, int count)
{
    int taken = 0;
    for (; taken != count && has_operand(machine); taken++) {
        pop(machine);
    }
    return count == PICKLE_TO_MARK ? pop(machine) : taken == count;
}

/* Picklers number entries in order. One far beyond the bytes read would only waste our memory. */
static void memo_put(struct machine *machine, int64_t index)
{
    if (index < 0 || index >= MAX_MEMO ||
        index > machine->cursor->offset - machine->start + UINT8_MAX) {
        /* An entry that was not recorded must never be mistaken for an older one. */
        machine->is_memo_lost |= index < 0;
        machine->has_dropped_put |= index != machine->memo_used;
        machine->memo_used++;
        return;
    }
    while (machine->memo.count <= (size_t)index) {
        LIST_ADD(machine->scratch, &machine->memo, (struct item){0});
    }
    machine->memo_used += machine->memo.items[index].kind == ITEM_UNSET;
    machine->memo.items[index] = *LIST_LAST(&machine->stack);
}

static struct item memo_get(const struct machine *machine, int64_t index)
{
    bool is_known = !machine->is_memo_lost && index >= 0 && (size_t)index < machine->memo.count &&
                    machine->memo.items[index].kind != ITEM_UNSET;
    return is_known ? machine->memo.items[index] : opaque;
}

/* False if this can be the name of nothing. */
static bool read_name(const struct machine *machine, struct item item, char *out)
{
    struct source text = {machine->cursor->source.fd, (int64_t)item.start, item.size};
    out[source_read(text, 0, out, item.size)] = '\0';
    for (size_t i = 0; i < item.size; i++) {
        if ((uint8_t)out[i] < ' ') {
            return false;
        }
    }
    return text_is_utf8(out);
}

static bool import(struct machine *machine, struct item module_item, struct item name_item)
{
    char module[MAX_NAME_SIZE + 1];
    char name[MAX_NAME_SIZE + 1];
    if (module_item.kind != ITEM_TEXT || name_item.kind != ITEM_TEXT ||
        !read_name(machine, module_item, module) || !read_name(machine, name_item, name)) {
        machine->run.has_unresolved = true;
        return push(machine, opaque);
    }
    enum import_risk risk = pickle_import_risk(module, name);
    struct texts *list = risk == IMPORT_DANGEROUS ? &machine->run.dangerous : &machine->run.unknown;
    if (risk != IMPORT_SAFE && list->count < MAX_IMPORTS_LISTED) {
        AUTO_BUFFER full = {0};
        buffer_format(&full, "%s.%s", module, name);
        if (!texts_have(list, full.bytes)) {
            LIST_ADD(machine->pool, list, pool_text(machine->pool, full.bytes));
        }
    }
    return push(machine, opaque);
}

static bool import_from_stack(struct machine *machine)
{
    if (!take_operands(machine, 2)) {
        return false;
    }
    const struct item *taken = machine->stack.items + machine->stack.count;
    return import(machine, taken[0], taken[1]);
}

static bool remember(struct machine *machine, const struct pickle_instruction *instruction)
{
    if (!has_operand(machine)) {
        return false;
    }
    bool is_numbered = instruction->effect == PICKLE_PUT;
    machine->is_memo_lost |= !is_numbered && machine->has_dropped_put;
    memo_put(machine, is_numbered ? instruction->number : machine->memo_used);
    return true;
}

/* False when the pickle is over. */
static bool execute(struct machine *machine, const struct pickle_instruction *instruction)
{
    bool has_operands = take_operands(machine, instruction->operands);
    machine->run.has_call |=
        instruction->effect == PICKLE_CALL || instruction->effect == PICKLE_INSTANCE;
    switch (instruction->effect) {
    case PICKLE_NOTHING:
        return has_operands;
    case PICKLE_PUSH:
    case PICKLE_CALL:
        return has_operands && push(machine, opaque);
    case PICKLE_PUSH_TEXT:
        return push(machine, text_item(instruction->text[0]));
    case PICKLE_MARK:
        return push(machine, (struct item){.kind = ITEM_MARK});
    case PICKLE_POP:
        return pop(machine);
    case PICKLE_DUP:
        return has_operand(machine) && push(machine, *LIST_LAST(&machine->stack));
    case PICKLE_GET:
        return push(machine, memo_get(machine, instruction->number));
    case PICKLE_PUT:
    case PICKLE_MEMOIZE:
        return remember(machine, instruction);
    case PICKLE_GLOBAL:
    case PICKLE_INSTANCE: /* pickle.py imports before it misses the mark */
        return import(machine, text_item(instruction->text[0]), text_item(instruction->text[1])) &&
               has_operands;
    case PICKLE_STACK_GLOBAL:
        return import_from_stack(machine);
    case PICKLE_EXTENSION:
        return import(machine, opaque, opaque);
    case PICKLE_STOP:
        machine->run.end = has_operands ? PICKLE_END_STOP : PICKLE_END_BROKEN;
        return false;
    default:
        return false;
    }
}

struct pickle_run pickle_machine_run(struct pool *pool, struct byte_cursor *cursor)
{
    AUTO_POOL scratch = {0};
    struct machine machine = {pool, &scratch, cursor, cursor->offset};
    struct pickle_instruction instruction;
    do {
        instruction = pickle_decode(cursor);
    } while (execute(&machine, &instruction));
    return machine.run;
}
