#include "verifiers/active/text/invisible.h"

#include <ctype.h>

enum {
    BLACK_FLAG = 0x1f3f4,
    FIRST_TAG = 0xe0000,
    LANGUAGE_TAG = 0xe0001,
    CANCEL_TAG = 0xe007f,
    /* A subdivision is a country and up to four more letters or digits, as in "gbsct". */
    SHORTEST_REGION = 3,
    LONGEST_REGION = 6,
    TELLING_WEIGHT = 12,
    TELLING_SELECTORS = 8,
    TELLING_LONE_TAGS = 4,
    SHORTEST_TABLE = 8,
};

static void mark(int64_t *first_line, int64_t line)
{
    *first_line = *first_line ? *first_line : line;
}

static bool is_ideographic_selector(uint32_t code_point)
{
    return code_point >= 0xe0100 && code_point <= 0xe01ef;
}

/* Zero for a visible character. The many selectors say more than the few joiners and spaces. */
static size_t weight_of(uint32_t code_point)
{
    static const struct {
        uint32_t first;
        uint32_t last;
        size_t weight;
    } ranges[] = {
        {0x034f, 0x034f, 1}, {0x180b, 0x180f, 1}, {0x200b, 0x200f, 1},
        {0x2060, 0x2064, 1}, {0x206a, 0x206f, 1}, {0xfe00, 0xfe0d, 3},
        {0xfe0e, 0xfe0f, 1}, {0xfeff, 0xfeff, 1}, {0xe0100, 0xe01ef, 3},
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && code_point >= ranges[i].first; i++) {
        if (code_point <= ranges[i].last) {
            return ranges[i].weight;
        }
    }
    return 0;
}

static void add_tag(struct invisible_watch *watch, uint32_t tag)
{
    if (watch->tag_count == 0) {
        watch->may_be_flag = watch->previous == BLACK_FLAG;
    }
    if (tag == CANCEL_TAG && watch->may_be_flag && watch->tag_count >= SHORTEST_REGION) {
        watch->tag_count = 0;
        return;
    }
    int letter = (int)(tag - FIRST_TAG);
    watch->tag_count += tag != LANGUAGE_TAG;
    watch->may_be_flag &=
        watch->tag_count <= LONGEST_REGION && (islower(letter) || isdigit(letter));
}

static void end_tags(struct invisible_watch *watch, int64_t line)
{
    bool is_table = watch->steps + 1 >= MAX(watch->tag_count, SHORTEST_TABLE);
    bool spells = watch->tag_count > 1 && !is_table;
    if (watch->tag_count == 1 && watch->steps == 0 && isalnum((int)(watch->previous - FIRST_TAG))) {
        watch->lone_tags++;
    }
    if (spells || watch->lone_tags >= TELLING_LONE_TAGS) {
        mark(&watch->tag_line, line);
    }
    if (spells) {
        mark(&watch->tag_run_line, line);
    }
    watch->tag_count = 0;
}

void invisible_watch_add(struct invisible_watch *watch, uint32_t code_point, int64_t line)
{
    if (code_point >= FIRST_TAG && code_point <= CANCEL_TAG) {
        add_tag(watch, code_point);
    } else {
        end_tags(watch, line);
    }

    if (code_point >= 0x80) {
        watch->steps = code_point == watch->last_non_ascii + 1 ? watch->steps + 1 : 0;
        watch->last_non_ascii = code_point;
    }
    bool is_listed = watch->steps >= 2;

    /* One character repeated is an editor's litter. It takes changes to carry data. */
    size_t weight = weight_of(code_point);
    if (weight == 0) {
        watch->run_weight = 0;
    } else if (code_point != watch->previous && !is_listed) {
        watch->run_weight += weight;
    }
    /* A message can also be spread out, one selector after each letter. */
    if (is_ideographic_selector(code_point) && watch->previous < 0x80 && !is_listed) {
        watch->misplaced_selectors++;
    }
    if (watch->run_weight >= TELLING_WEIGHT || watch->misplaced_selectors >= TELLING_SELECTORS) {
        mark(&watch->data_line, line);
    }
    watch->previous = code_point;
}
