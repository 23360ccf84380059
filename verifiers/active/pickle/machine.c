#include "verifiers/active/pickle/machine.h"

#include "base/text/text.h"
#include "verifiers/active/pickle/imports.h"
#include "verifiers/active/pickle/memo.h"
#include "verifiers/active/pickle/opcodes.h"

enum {
    MAX_STACK = 4 * 1024 * 1024,
    MAX_NAME_SIZE = UINT8_MAX,
    MAX_NAMES = 4096,
    MAX_IMPORTS_LISTED = 20,
};

struct machine {
    struct pool *pool;
    struct pool *scratch;
    struct byte_cursor *cursor;
    int64_t start;
    struct {
        LIST_OF(struct pickle_item);
    } stack;
    struct pickle_memo memo;
    struct pairs names; /* modules and the names in them, by number */
    bool has_imported_getattr;
    struct pickle_run run;
};

static const struct pickle_item opaque = {.kind = ITEM_OPAQUE};

static struct pickle_item text_item(struct source text)
{
    struct pickle_item item = pickle_item_of(ITEM_TEXT, text.start);
    item.size = (uint8_t)text.size;
    return text.size <= MAX_NAME_SIZE ? item : opaque;
}

/* False if the item can be the name of nothing. */
static bool read_name(const struct machine *machine, struct pickle_item item, char *out)
{
    struct source file = machine->cursor->source;
    struct source text = {file.fd, item.value, item.size, file.memory};
    out[source_read(text, 0, out, item.size)] = '\0';
    for (size_t i = 0; i < item.size; i++) {
        if ((uint8_t)out[i] < ' ') {
            return false;
        }
    }
    return item.kind == ITEM_TEXT && text_is_utf8(out);
}

static struct pickle_item named_item(struct machine *machine, enum item_kind kind,
                                     const char *module, const char *name)
{
    if (machine->names.count == MAX_NAMES) {
        return opaque;
    }
    struct pair pair = {pool_text(machine->scratch, module), pool_text(machine->scratch, name)};
    LIST_ADD(machine->scratch, &machine->names, pair);
    return pickle_item_of(kind, (int64_t)machine->names.count - 1);
}

static const struct pair *name_of(const struct machine *machine, struct pickle_item item,
                                  enum item_kind kind)
{
    return item.kind == kind ? &machine->names.items[item.value] : NULL;
}

static void judge(struct machine *machine, const char *module, const char *name)
{
    enum import_risk risk = pickle_import_risk(module, name);
    struct texts *list = risk == IMPORT_DANGEROUS ? &machine->run.dangerous : &machine->run.unknown;
    if (risk != IMPORT_SAFE && list->count < MAX_IMPORTS_LISTED) {
        AUTO_BUFFER full = {0};
        buffer_format(&full, "%s.%s", module, name);
        if (!texts_have(list, full.bytes)) {
            LIST_ADD(machine->pool, list, pool_text(machine->pool, full.bytes));
        }
    }
}

/*
 * Python pickles a class's methods, a time zone's among them, as getattr(class, "name"). That is
 * judged as the dotted import which it amounts to, and getattr as itself once it goes elsewhere.
 */
static void lose_sight_of(struct machine *machine, struct pickle_item item)
{
    if (item.kind == ITEM_GETATTR) {
        judge(machine, "builtins", "getattr");
    }
}

static struct pickle_item import(struct machine *machine, struct pickle_item module_item,
                                 struct pickle_item name_item)
{
    char module[MAX_NAME_SIZE + 1];
    char name[MAX_NAME_SIZE + 1];
    if (!read_name(machine, module_item, module) || !read_name(machine, name_item, name)) {
        machine->run.has_unresolved = true;
        return opaque;
    }
    if (text_is_one_of(module, "builtins __builtin__") && text_equal(name, "getattr")) {
        machine->has_imported_getattr = true;
        return pickle_item_of(ITEM_GETATTR, 0);
    }
    machine->run.has_inline_arrays |= text_equal(name, "NumpyArrayWrapper");
    judge(machine, module, name);
    return named_item(machine, ITEM_IMPORT, module, name);
}

static bool push(struct machine *machine, struct pickle_item item)
{
    if (machine->stack.count == MAX_STACK) {
        machine->run.end = PICKLE_END_TOO_DEEP;
        return false;
    }
    LIST_ADD(machine->scratch, &machine->stack, item);
    return true;
}

static bool pop(struct machine *machine)
{
    if (machine->stack.count == 0) {
        return false;
    }
    lose_sight_of(machine, machine->stack.items[--machine->stack.count]);
    return true;
}

static bool has_operand(const struct machine *machine)
{
    return machine->stack.count > 0 && LIST_LAST(&machine->stack)->kind != ITEM_MARK;
}

static bool take_operands(struct machine *machine, int count)
{
    int taken = 0;
    for (; taken != count && has_operand(machine); taken++) {
        pop(machine);
    }
    return count == PICKLE_TO_MARK ? pop(machine) : taken == count;
}

/* Counting from 0 at the top. Beneath the bottom, all is unset. */
static struct pickle_item peek(const struct machine *machine, size_t depth)
{
    return depth < machine->stack.count ? machine->stack.items[machine->stack.count - 1 - depth]
                                        : pickle_item_of(ITEM_UNSET, 0);
}

static struct pickle_item make_tuple(struct machine *machine, int operands)
{
    char attribute[MAX_NAME_SIZE + 1];
    bool is_pair =
        operands == 2 || (operands == PICKLE_TO_MARK && peek(machine, 2).kind == ITEM_MARK);
    const struct pair *owner = name_of(machine, peek(machine, 1), ITEM_IMPORT);
    if (!machine->has_imported_getattr || !is_pair || !owner ||
        !read_name(machine, peek(machine, 0), attribute)) {
        return opaque;
    }
    AUTO_POOL pool = {0};
    return named_item(machine, ITEM_ATTRIBUTE, owner->key,
                      pool_format(&pool, "%s.%s", owner->value, attribute));
}

static void call(struct machine *machine)
{
    machine->run.has_call = true;
    const struct pair *attribute = name_of(machine, peek(machine, 0), ITEM_ATTRIBUTE);
    if (attribute && peek(machine, 1).kind == ITEM_GETATTR) {
        judge(machine, attribute->key, attribute->value);
        machine->stack.items[machine->stack.count - 2] = opaque;
    }
}

/* What an instruction will push, worked out while its operands are still on the stack. */
static struct pickle_item evaluate(struct machine *machine,
                                   const struct pickle_instruction *instruction)
{
    switch (instruction->effect) {
    case PICKLE_PUSH_TEXT:
        return text_item(instruction->text[0]);
    case PICKLE_MARK:
        return pickle_item_of(ITEM_MARK, 0);
    case PICKLE_DUP:
        return peek(machine, 0);
    case PICKLE_GET:
        return pickle_memo_get(&machine->memo, instruction->number);
    case PICKLE_TUPLE:
        return make_tuple(machine, instruction->operands);
    case PICKLE_GLOBAL:
        return import(machine, text_item(instruction->text[0]), text_item(instruction->text[1]));
    case PICKLE_STACK_GLOBAL:
        return import(machine, peek(machine, 1), peek(machine, 0));
    case PICKLE_EXTENSION:
        return import(machine, opaque, opaque);
    case PICKLE_INSTANCE:
        lose_sight_of(machine, import(machine, text_item(instruction->text[0]),
                                      text_item(instruction->text[1])));
        machine->run.has_call = true;
        return opaque;
    case PICKLE_REDUCE:
        call(machine);
        return opaque;
    default:
        machine->run.has_call |= instruction->effect == PICKLE_CONSTRUCT;
        return opaque;
    }
}

static void remember(struct machine *machine, const struct pickle_instruction *instruction)
{
    struct pickle_item item = peek(machine, 0);
    int64_t bytes_read = machine->cursor->offset - machine->start;
    bool is_kept = instruction->effect == PICKLE_PUT
                       ? pickle_memo_put(machine->scratch, &machine->memo, instruction->number,
                                         item, bytes_read)
                       : pickle_memo_append(machine->scratch, &machine->memo, item, bytes_read);
    if (!is_kept) {
        lose_sight_of(machine, item);
    }
}

/* False when the pickle is over. */
static bool execute(struct machine *machine, const struct pickle_instruction *instruction)
{
    struct pickle_item result = evaluate(machine, instruction);
    if (!take_operands(machine, instruction->operands)) {
        return false;
    }
    switch (instruction->effect) {
    case PICKLE_INVALID:
        return false;
    case PICKLE_STOP:
        machine->run.end = PICKLE_END_STOP;
        return false;
    case PICKLE_NOTHING:
        return true;
    case PICKLE_POP:
        return pop(machine);
    case PICKLE_PUT:
    case PICKLE_MEMOIZE:
        remember(machine, instruction);
        return has_operand(machine);
    default:
        return push(machine, result);
    }
}

struct pickle_run pickle_machine_run(struct pool *pool, struct byte_cursor *cursor)
{
    AUTO_POOL scratch = {0};
    struct machine machine = {pool, &scratch, cursor, cursor->offset};
    struct pickle_instruction instruction;
    /*
     * Joblib writes raw arrays between frames. Finding the next frame is a guess, which can turn up
     * something dangerous but clear nothing.
     */
    do {
        instruction = pickle_decode(cursor);
    } while (execute(&machine, &instruction) ||
             (machine.run.has_inline_arrays && pickle_skip_frame_header(cursor)));

    if (machine.has_imported_getattr && machine.memo.is_lost) {
        lose_sight_of(&machine, pickle_item_of(ITEM_GETATTR, 0));
    }
    return machine.run;
}
