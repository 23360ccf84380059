#include "verifiers/active/markup/html_tree.h"

#include "base/data/pool.h"

#undef NDEBUG /* or the handler of assertions is not declared */
#include <assert.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MAX_MEMORY (64 * MIB)

/* Processor time, which a busy machine does not use up. Ordinary pages need far less. */
enum {
    BASE_BUDGET_US = 50 * 1000,
    BUDGET_US_PER_BYTE = 4,
    MAX_BUDGET_US = 3 * 1000 * 1000,
    ALLOCATIONS_PER_CLOCK_READING = 1024,
};

struct html_block {
    struct html_block *next;
    struct html_block **link; /* what points at this block */
    size_t size;
    max_align_t memory[];
};

/* Gumbo allocates for every token, so its allocator is the place from which to stop it. */
struct parse_limit {
    struct html_tree *tree;
    size_t memory_in_use;
    size_t allocations;
    int64_t deadline_us;
    jmp_buf give_up;
};

static _Thread_local jmp_buf *parse_in_progress;

/*
 * Gumbo fails its own assertions on some misnested markup, such as a cell inside `svg` inside a
 * table. It keeps no state outside the memory that we lend it, so the parse can be abandoned. This
 * replaces the C library's handler for the whole program; any other assertion still aborts.
 */
__attribute__((visibility("default"))) void __assert_fail(const char *assertion, const char *file,
                                                          unsigned line, const char *function)
{
    if (parse_in_progress) {
        longjmp(*parse_in_progress, 1);
    }
    fprintf(stderr, "%s:%u: %s: assertion failed: %s\n", file, line, function, assertion);
    abort();
}

static int64_t processor_time_us(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 * 1000 + now.tv_nsec / 1000;
}

static void *allocate(void *context, size_t size)
{
    struct parse_limit *parse_limit = context;
    size += sizeof(struct html_block);
    parse_limit->memory_in_use += size;
    bool reads_clock = ++parse_limit->allocations % ALLOCATIONS_PER_CLOCK_READING == 0;
    if (parse_limit->memory_in_use > MAX_MEMORY ||
        (reads_clock && processor_time_us() > parse_limit->deadline_us)) {
        longjmp(parse_limit->give_up, 1);
    }
    struct html_block *block = must_have(malloc(size));
    *block = (struct html_block){parse_limit->tree->blocks, &parse_limit->tree->blocks, size};
    if (block->next) {
        block->next->link = &block->next;
    }
    parse_limit->tree->blocks = block;
    return block->memory;
}

static void deallocate(void *context, void *memory)
{
    if (!memory) {
        return;
    }
    struct html_block *block = (struct html_block *)memory - 1;
    ((struct parse_limit *)context)->memory_in_use -= block->size;
    *block->link = block->next;
    if (block->next) {
        block->next->link = block->link;
    }
    free(block);
}

const GumboNode *html_tree_parse(struct html_tree *tree, const struct buffer *text)
{
    int64_t budget_us = BASE_BUDGET_US + BUDGET_US_PER_BYTE * (int64_t)text->size;
    struct parse_limit parse_limit = {
        .tree = tree, .deadline_us = processor_time_us() + MIN(budget_us, MAX_BUDGET_US)};
    GumboOptions options = kGumboDefaultOptions;
    options.allocator = allocate;
    options.deallocator = deallocate;
    options.userdata = &parse_limit;
    options.max_errors = 0; /* each one would copy the stack of open elements */
    if (setjmp(parse_limit.give_up) != 0) {
        parse_in_progress = NULL;
        return NULL;
    }
    parse_in_progress = &parse_limit.give_up;
    const GumboOutput *output = gumbo_parse_with_options(&options, buffer_text(text), text->size);
    parse_in_progress = NULL;
    return output->root;
}

void html_tree_free(struct html_tree *tree)
{
    while (tree->blocks) {
        struct html_block *block = tree->blocks;
        tree->blocks = block->next;
        free(block);
    }
}

bool html_node_is_element(const GumboNode *node)
{
    return node->type == GUMBO_NODE_ELEMENT || node->type == GUMBO_NODE_TEMPLATE;
}

const GumboNode *html_tree_next(const GumboNode *node)
{
    if (html_node_is_element(node) && node->v.element.children.length > 0) {
        return node->v.element.children.data[0];
    }
    for (; html_node_is_element(node->parent); node = node->parent) {
        const GumboVector *siblings = &node->parent->v.element.children;
        if (node->index_within_parent + 1 < siblings->length) {
            return siblings->data[node->index_within_parent + 1];
        }
    }
    return NULL;
}
