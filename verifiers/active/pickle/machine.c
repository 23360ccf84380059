/* The stack, the memo and the imports. Of values, it keeps what a few calls need to be judged. */
#include "base/text/text.h"
#include "verifiers/active/pickle/imports.h"
#include "verifiers/active/pickle/state.h"

#include <string.h>

enum {
    MAX_STACK = 4 * 1024 * 1024,
    MAX_NAMES = 4096,
    MAX_TUPLE_SIZE = 64, /* the most dimensions of an array */
    MAX_TUPLE_ITEMS = 4 * 1024 * 1024,
    MAX_DEPTH = 3,
    PICKLES_IN_A_STORAGE = 5,
    STORAGE_HEAD_SIZE = 4096, /* which holds them all */
};

static const struct {
    const char *modules;
    const char *name;
} uses[] = {
    [USE_DTYPE] = {"numpy", "dtype"},
    [USE_STRING_DTYPE] = {"numpy._core._internal", "_convert_to_stringdtype_kwargs"},
    [USE_RECONSTRUCTOR] = {"copyreg copy_reg", "_reconstructor"},
    [USE_ENCODE] = {"_codecs", "encode"},
    [USE_GETATTR] = {"builtins __builtin__", "getattr"},
    [USE_LOAD_FROM_BYTES] = {"torch.storage", "_load_from_bytes"},
    [USE_ARRAY] = {"joblib.numpy_pickle sklearn.externals.joblib.numpy_pickle",
                   "NumpyArrayWrapper"},
    [USE_PLURAL_RULE] = {"babel.plural", "PluralRule"},
};

static const struct pickle_item opaque = {.kind = ITEM_OPAQUE};

static struct pickle_item text_item(struct source text)
{
    struct pickle_item item = pickle_item_of(ITEM_TEXT, text.start);
    item.size = (uint8_t)text.size;
    return text.size <= MAX_NAME_SIZE ? item : opaque;
}

bool machine_read_name(const struct machine *machine, struct pickle_item item, char *out)
{
    if (item.kind != ITEM_TEXT) {
        return false;
    }
    struct source file = machine->cursor->source;
    struct source text = {file.fd, item.value, item.size, file.memory};
    out[source_read(text, 0, out, item.size)] = '\0';
    for (size_t i = 0; i < item.size; i++) {
        if ((uint8_t)out[i] < ' ' || out[i] == '\\') { /* which may start an escape */
            return false;
        }
    }
    return text_is_utf8(out);
}

struct pickle_item machine_peek(const struct machine *machine, size_t depth)
{
    return depth < machine->stack.count ? machine->stack.items[machine->stack.count - 1 - depth]
                                        : pickle_item_of(ITEM_UNSET, 0);
}

struct pickle_item machine_part(const struct machine *machine, struct pickle_item tuple,
                                size_t index)
{
    return tuple.kind == ITEM_TUPLE && index < tuple.size
               ? machine->tuples.items[(size_t)tuple.value + index]
               : pickle_item_of(ITEM_UNSET, 0);
}

static enum import_use use_of(struct pickle_item item)
{
    return item.kind == ITEM_IMPORT ? item.size : USE_ANY;
}

/* Protocols 0 and 1 make an object by _reconstructor(class, object, None). */
static enum import_use class_in(const struct machine *machine, struct pickle_item arguments)
{
    enum import_use use = use_of(machine_part(machine, arguments, 0));
    return use >= USE_ARRAY && machine_part(machine, arguments, 2).kind == ITEM_NONE ? use
                                                                                     : USE_ANY;
}

static void judge(struct machine *machine, const char *module, const char *name)
{
    enum import_risk risk = pickle_import_risk(module, name);
    struct texts *list =
        risk == IMPORT_DANGEROUS ? &machine->run->dangerous : &machine->run->unknown;
    if (risk != IMPORT_SAFE && list->count < PICKLE_MAX_IMPORTS) {
        AUTO_BUFFER full = {0};
        buffer_format(&full, "%s.%s", module, name);
        if (!texts_have(list, full.bytes)) {
            LIST_ADD(machine->pool, list, pool_text(machine->pool, full.bytes));
        }
    }
}

static void distrust(struct machine *machine, enum import_use use)
{
    if (use == USE_ARRAY) {
        machine->run->has_unread_array = true;
    } else if (use >= USE_GETATTR) {
        AUTO_POOL pool = {0};
        const char *modules = uses[use].modules;
        judge(machine, pool_bytes(&pool, modules, strcspn(modules, " ")), uses[use].name);
    }
}

/* The item has gone where it is not followed. */
static void lose_sight_of(struct machine *machine, struct pickle_item item)
{
    distrust(machine, item.kind == ITEM_ARRAY   ? USE_ARRAY
                      : item.kind == ITEM_TUPLE ? class_in(machine, item)
                                                : use_of(item));
}

static struct pickle_item import_name(struct machine *machine, const char *module, const char *name)
{
    enum import_use use = COUNT_OF(uses) - 1;
    while (use > USE_ANY && !(text_equal(name, uses[use].name) &&
                              pickle_name_is_one_of(module, uses[use].modules))) {
        use--;
    }
    if (use < USE_GETATTR) {
        judge(machine, module, name);
        machine->run->has_unread_array |= text_ends_with(name, uses[USE_ARRAY].name);
    }
    machine->has_more_than_locale_data |=
        !text_starts_with(module, "babel.") && use != USE_RECONSTRUCTOR &&
        !text_is_one_of(module, "builtins __builtin__ datetime decimal");
    if (machine->names.count == MAX_NAMES) {
        distrust(machine, use);
        return opaque;
    }
    struct pair pair = {pool_text(machine->scratch, module), pool_text(machine->scratch, name)};
    LIST_ADD(machine->scratch, &machine->names, pair);
    struct pickle_item item = pickle_item_of(ITEM_IMPORT, (int64_t)machine->names.count - 1);
    item.size = (uint8_t)use;
    machine->uses_seen |= 1U << use;
    return item;
}

static struct pickle_item import(struct machine *machine, struct pickle_item module_item,
                                 struct pickle_item name_item)
{
    char module[MAX_NAME_SIZE + 1];
    char name[MAX_NAME_SIZE + 1];
    bool has_name = machine_read_name(machine, name_item, name);
    /*
     * The plain loader reads an array of objects with the memo of the pickle around it. So it asks
     * for "dtype" from whichever text has the number of "numpy" there, and fails.
     */
    if (has_name && machine->loader == PICKLE_LOADER_PLAIN && machine->depth == 0 &&
        machine->run->has_arrays && pickle_name_is_safe_somewhere(name)) {
        return opaque;
    }
    if (!has_name || !machine_read_name(machine, module_item, module)) {
        machine->run->has_unresolved = true;
        return opaque;
    }
    return import_name(machine, module, name);
}

static bool push(struct machine *machine, struct pickle_item item)
{
    if (machine->stack.count == MAX_STACK) {
        machine->end = PICKLE_END_TOO_DEEP;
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

static void replace(struct machine *machine, size_t depth, struct pickle_item item)
{
    if (depth < machine->stack.count) {
        machine->stack.items[machine->stack.count - 1 - depth] = item;
    }
}

/* For an operand that was used as it should be, so that popping it raises no doubt. */
static void settle(struct machine *machine, size_t depth)
{
    replace(machine, depth, opaque);
}

static bool has_operand(const struct machine *machine)
{
    return machine->stack.count > 0 && LIST_LAST(&machine->stack)->kind != ITEM_MARK;
}

static size_t count_operands(const struct machine *machine, int wanted)
{
    size_t count = 0;
    while (count != (size_t)wanted && count < machine->stack.count &&
           machine_peek(machine, count).kind != ITEM_MARK) {
        count++;
    }
    return count;
}

static bool take_operands(struct machine *machine, int count)
{
    int taken = 0;
    for (; taken != count && has_operand(machine); taken++) {
        pop(machine);
    }
    return count == PICKLE_TO_MARK ? pop(machine) : taken == count;
}

static struct pickle_item make_tuple(struct machine *machine, size_t size)
{
    if (size > MAX_TUPLE_SIZE || machine->tuples.count + size > MAX_TUPLE_ITEMS) {
        return opaque;
    }
    struct pickle_item tuple = pickle_item_of(ITEM_TUPLE, (int64_t)machine->tuples.count);
    tuple.size = (uint8_t)size;
    for (size_t depth = size; depth-- > 0;) {
        LIST_ADD(machine->scratch, &machine->tuples, machine_peek(machine, depth));
    }
    if (class_in(machine, tuple) != USE_ANY) {
        settle(machine, size - 1);
    }
    return tuple;
}

/* Python pickles a class's methods, a time zone's among them, as getattr(class, "name"). */
static bool get_attribute(struct machine *machine, struct pickle_item arguments,
                          struct pickle_item *out)
{
    char attribute[MAX_NAME_SIZE + 1];
    struct pickle_item owner = machine_part(machine, arguments, 0);
    if (owner.kind != ITEM_IMPORT || arguments.size != 2 ||
        !machine_read_name(machine, machine_part(machine, arguments, 1), attribute)) {
        return false;
    }
    AUTO_POOL pool = {0};
    struct pair name = machine->names.items[owner.value];
    *out = import_name(machine, name.key, pool_format(&pool, "%s.%s", name.value, attribute));
    return true;
}

/* Before protocol 3, bytes are written as encode(text, "latin1"). */
static struct pickle_item encode(const struct machine *machine, struct pickle_item arguments)
{
    char codec[MAX_NAME_SIZE + 1];
    struct pickle_item text = machine_part(machine, arguments, 0);
    bool is_latin1 = machine_read_name(machine, machine_part(machine, arguments, 1), codec) &&
                     text_equal(codec, "latin1");
    return is_latin1 && text.kind == ITEM_LONG_TEXT && arguments.size == 2
               ? pickle_item_of(ITEM_BYTES, text.value)
               : opaque;
}

/* A tensor outside torch.save holds its storage as a file in PyTorch's old format. */
static bool read_storage(struct machine *machine, struct pickle_item bytes)
{
    if (bytes.kind != ITEM_BYTES || bytes.value < machine->storages_end) {
        return false;
    }
    AUTO_BUFFER head = {0};
    struct byte_cursor cursor = {.source = machine->cursor->source, .offset = bytes.value};
    pickle_decode_bytes(&cursor, STORAGE_HEAD_SIZE, &head);
    machine->storages_end = cursor.offset;
    struct source file = source_in_memory(buffer_text(&head), head.size);
    cursor = (struct byte_cursor){.source = file};
    bool is_read = source_starts_with(file, "\x80"); /* and so no zip */
    for (int i = 0; is_read && i < PICKLES_IN_A_STORAGE; i++) {
        is_read = machine_run_inner(machine, &cursor);
    }
    return is_read;
}

/* `depth` is that of the operand that holds the class. */
static struct pickle_item make_object(struct machine *machine, enum import_use use, size_t depth)
{
    if (use < USE_ARRAY || machine->array.is_open || machine->plural_rule_depth > 0) {
        return opaque;
    }
    settle(machine, depth);
    machine->array.is_open = use == USE_ARRAY;
    return pickle_item_of(use == USE_ARRAY ? ITEM_ARRAY : ITEM_PLURAL_RULE, 0);
}

static struct pickle_item call(struct machine *machine)
{
    struct pickle_item arguments = machine_peek(machine, 0);
    struct pickle_item result = opaque;
    enum import_use use = use_of(machine_peek(machine, 1));
    if (use == USE_DTYPE || use == USE_STRING_DTYPE) {
        return joblib_make_dtype(machine, use);
    }
    if (use == USE_ENCODE) {
        return encode(machine, arguments);
    }
    if (use == USE_RECONSTRUCTOR) {
        return make_object(machine, class_in(machine, arguments), 0);
    }
    if ((use == USE_GETATTR && get_attribute(machine, arguments, &result)) ||
        (use == USE_LOAD_FROM_BYTES &&
         read_storage(machine, machine_part(machine, arguments, 0)))) {
        settle(machine, 1);
    }
    return result;
}

/* False if it is not known where the pickle goes on. */
static bool build(struct machine *machine)
{
    struct pickle_item target = machine_peek(machine, 1);
    machine->run->has_unresolved |= target.kind == ITEM_IMPORT;
    if (target.kind != ITEM_ARRAY) {
        machine->run->has_call |= machine->run->has_arrays;
        joblib_build_dtype(machine);
        return true;
    }
    machine->run->has_arrays = true;
    if (machine->loader == PICKLE_LOADER_JOBLIB) {
        machine->run->has_unread_array |= !joblib_skip_array(machine);
    } else if (machine->depth == 0) {
        machine->run->has_call = machine->run->has_unresolved;
    }
    replace(machine, 1, pickle_item_of(ITEM_COLLECTION, 0));
    machine->array = (struct inline_array){0};
    return machine->loader == PICKLE_LOADER_PLAIN || !machine->run->has_unread_array;
}

/* Through a second reference, what was checked could be changed. */
static struct pickle_item copy(struct machine *machine, struct pickle_item item)
{
    if (item.kind == ITEM_ARRAY || item.kind == ITEM_ARRAY_STATE) {
        distrust(machine, USE_ARRAY);
    } else if (item.kind == ITEM_PLURAL_PART && machine->plural_rule_depth == 0) {
        distrust(machine, USE_PLURAL_RULE);
    }
    return item;
}

/* What an instruction will push, worked out while its operands are still on the stack. */
static struct pickle_item evaluate(struct machine *machine,
                                   const struct pickle_instruction *instruction, size_t count)
{
    switch (instruction->effect) {
    case PICKLE_PUSH_NONE:
        return pickle_item_of(ITEM_NONE, 0);
    case PICKLE_PUSH_NUMBER:
        return instruction->number < 0 ? opaque : pickle_item_of(ITEM_NUMBER, instruction->number);
    case PICKLE_PUSH_TEXT:
        return instruction->text[0].size > MAX_NAME_SIZE
                   ? pickle_item_of(ITEM_LONG_TEXT, instruction->offset)
                   : text_item(instruction->text[0]);
    case PICKLE_PUSH_BYTES:
        return pickle_item_of(ITEM_BYTES, instruction->offset);
    case PICKLE_MARK:
        return pickle_item_of(ITEM_MARK, 0);
    case PICKLE_DUP:
        return copy(machine, machine_peek(machine, 0));
    case PICKLE_GET:
        return copy(machine, pickle_memo_get(&machine->memo, instruction->number));
    case PICKLE_TUPLE:
        return make_tuple(machine, count);
    case PICKLE_LIST:
        return pickle_item_of(ITEM_COLLECTION, 0);
    case PICKLE_DICT:
        return pickle_item_of(
            count == 0 && joblib_take_state(machine) ? ITEM_ARRAY_STATE : ITEM_COLLECTION, 0);
    case PICKLE_GLOBAL:
        return import(machine, text_item(instruction->text[0]), text_item(instruction->text[1]));
    case PICKLE_STACK_GLOBAL:
        return import(machine, machine_peek(machine, 1), machine_peek(machine, 0));
    case PICKLE_EXTENSION:
        return import(machine, opaque, opaque);
    case PICKLE_INSTANCE:
        lose_sight_of(machine, import(machine, text_item(instruction->text[0]),
                                      text_item(instruction->text[1])));
        machine->run->has_call = true;
        return opaque;
    case PICKLE_REDUCE:
        machine->run->has_call = true;
        return call(machine);
    case PICKLE_CONSTRUCT:
        machine->run->has_call = true;
        return instruction->operands == 2
                   ? make_object(machine, use_of(machine_peek(machine, 1)), 1)
                   : opaque;
    default:
        return opaque;
    }
}

static void remember(struct machine *machine, const struct pickle_instruction *instruction)
{
    struct pickle_item item = machine_peek(machine, 0);
    int64_t bytes_read = machine->cursor->offset - machine->start;
    bool is_kept = instruction->effect == PICKLE_PUT
                       ? pickle_memo_put(machine->scratch, &machine->memo, instruction->number,
                                         item, bytes_read)
                       : pickle_memo_append(machine->scratch, &machine->memo, item, bytes_read);
    if (!is_kept) {
        lose_sight_of(machine, copy(machine, item));
        bool is_of_rule = item.kind == ITEM_PLURAL_RULE || item.kind == ITEM_PLURAL_PART;
        distrust(machine, is_of_rule ? USE_PLURAL_RULE : USE_ANY);
    }
}

/* False when the pickle is over. */
static bool execute(struct machine *machine, const struct pickle_instruction *instruction)
{
    enum pickle_effect effect = instruction->effect;
    size_t count = count_operands(machine, instruction->operands);
    size_t beneath = count + (instruction->operands == PICKLE_TO_MARK);
    if (effect == PICKLE_SET_ITEMS && machine_peek(machine, beneath).kind == ITEM_ARRAY_STATE) {
        joblib_set_items(machine, count);
    }
    struct pickle_item result = evaluate(machine, instruction, count);
    if ((effect == PICKLE_BUILD && !build(machine)) ||
        !take_operands(machine, instruction->operands)) {
        return false;
    }
    if (!babel_follow(machine, effect, &result)) {
        distrust(machine, USE_PLURAL_RULE);
    }
    switch (effect) {
    case PICKLE_INVALID:
        return false;
    case PICKLE_STOP:
        machine->end = PICKLE_END_STOP;
        return false;
    case PICKLE_FRAME:
        machine->frame_end =
            MAX(machine->frame_end,
                machine->cursor->offset + MIN(instruction->number, machine->cursor->source.size));
        return true;
    case PICKLE_NOTHING:
    case PICKLE_SET_ITEMS:
    case PICKLE_BUILD:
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

static void run_to_end(struct machine *machine)
{
    AUTO_POOL scratch = {0};
    machine->scratch = &scratch;
    machine->start = machine->cursor->offset;
    struct pickle_instruction instruction;
    do {
        instruction = pickle_decode(machine->cursor);
    } while (execute(machine, &instruction));

    for (enum import_use use = USE_GETATTR; use < COUNT_OF(uses); use++) {
        /* Other libraries have calls that hand a rule back as an object that is not followed. */
        bool is_lost =
            machine->memo.is_lost ||
            (use == USE_PLURAL_RULE && (machine->has_more_than_locale_data || machine->depth > 0));
        distrust(machine, is_lost && machine->uses_seen & 1U << use ? use : USE_ANY);
    }
    machine->scratch = NULL;
}

bool machine_run_inner(const struct machine *machine, struct byte_cursor *cursor)
{
    struct machine inner = {machine->pool, .cursor = cursor, .run = machine->run,
                            .loader = PICKLE_LOADER_PLAIN, .depth = machine->depth + 1};
    if (inner.depth <= MAX_DEPTH) {
        run_to_end(&inner);
    }
    return inner.end == PICKLE_END_STOP && inner.frame_end <= cursor->offset;
}

struct pickle_run pickle_machine_run(struct pool *pool, struct byte_cursor *cursor,
                                     enum pickle_loader loader)
{
    struct pickle_run run = {0};
    struct machine machine = {pool, .cursor = cursor, .run = &run, .loader = loader};
    run_to_end(&machine);
    run.end = machine.end;
    run.has_unread_array |= run.has_arrays && run.end != PICKLE_END_STOP;
    return run;
}
