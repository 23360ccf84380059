#include "cli/manual/completion.h"

#include "base/text/text.h"
#include "cli/command.h"
#include "report/attest/statement.h"
#include "report/formats/formats.h"

#include <ctype.h>
#include <string.h>

/* By the name that help gives to a value. */
static const struct pair offers_by_name[] = {
    {"FILE", "@files"},  {"PATH", "@files"},  {"[NAME=]PATH", "@files"}, {"PLUGIN", "@files"},
    {"DIR", "@folders"}, {"RUN_ID", "@runs"}, {"RUN", "@runs last"},     {"COMMAND", "@program"},
};

static const char *join_names(struct pool *pool, const char *const *names, size_t most)
{
    struct texts words = {0};
    while (words.count < most && *names) {
        LIST_ADD(pool, &words, *names++);
    }
    return texts_join(pool, &words, " ");
}

static const char *rules_and_families(struct pool *pool)
{
    struct texts words = {0};
    for (const struct rule *rule = rules; rule < rules + RULE_COUNT; rule++) {
        texts_add_once(pool, &words, family_names[rule_family(rule)]);
        LIST_ADD(pool, &words, rule->name);
    }
    return texts_join(pool, &words, " ");
}

static const char *report_prefixes(struct pool *pool)
{
    struct texts words = {0};
    for (const struct report_format *format = report_formats; format->name; format++) {
        LIST_ADD(pool, &words, pool_format(pool, "%s=", format->name));
    }
    return texts_join(pool, &words, " ");
}

/* In "SIZE|none", what is in lower case is typed as it stands. */
static const char *literal_choices(struct pool *pool, const char *name)
{
    struct texts words = {0};
    for (char *rest = pool_text(pool, name); rest;) {
        const char *choice = strsep(&rest, "|");
        if (islower((unsigned char)choice[0])) {
            LIST_ADD(pool, &words, choice);
        }
    }
    return words.count > 0 ? texts_join(pool, &words, " ") : "@text";
}

static const char *offers_for_value(struct pool *pool, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(offers_by_name); i++) {
        if (text_equal(name, offers_by_name[i].key)) {
            return offers_by_name[i].value;
        }
    }
    return text_equal(name, "STATE")         ? join_names(pool, state_names, STATE_COUNT)
           : text_equal(name, "FAMILY")      ? join_names(pool, family_names, VERIFIER_COUNT)
           : text_equal(name, "RULE")        ? rules_and_families(pool)
           : text_equal(name, "FORMAT=FILE") ? report_prefixes(pool)
                                             : literal_choices(pool, name);
}

static const char *offers_for_option(struct pool *pool, enum option_id id)
{
    if (id == OPTION_PREDICATE) {
        return join_names(pool, predicate_names, SIZE_MAX);
    }
    return options[id].value_name ? offers_for_value(pool, options[id].value_name) : "";
}

static void write_row(struct buffer *out, const char *scope, const char *word, const char *offers,
                      const char *description)
{
    buffer_format(out, "    '%s|%s|%s|", scope, word, offers);
    for (const char *at = description; *at; at++) {
        /* Between single quotes fish reads a backslash and the others do not, so step outside. */
        buffer_format(out, *at == '\'' || *at == '\\' ? "'\\%c'" : "%c", *at);
    }
    buffer_add_text(out, "' \\\n");
}

static void write_options(struct pool *pool, struct buffer *out, const char *scope,
                          struct option_set set)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (set.has[id]) {
            write_row(out, scope, options[id].name, offers_for_option(pool, id), options[id].help);
        }
    }
}

/* "RUN --to DIR" has one operand, and "-- COMMAND..." has one. */
static struct texts operands_of(struct pool *pool, const struct command *command)
{
    struct texts operands = {0};
    for (char *rest = pool_text(pool, command->operands); rest && *rest;) {
        const char *word = strsep(&rest, " ");
        word += word[0] == '[';
        if (!text_starts_with(word, "--")) {
            LIST_ADD(pool, &operands, word);
        } else if (word[2] != '\0') {
            strsep(&rest, " ");
        }
    }
    return operands;
}

static void write_operands(struct pool *pool, struct buffer *out, const struct command *command)
{
    struct texts operands = operands_of(pool, command);
    struct texts repeated = {0}; /* from "RUN..." on, any of them may come next */
    for (size_t i = 0; i < operands.count; i++) {
        const char *operand = operands.items[i];
        const char *name = pool_bytes(pool, operand, strcspn(operand, ".]"));
        bool is_inside_run =
            i > 0 && text_equal(operands.items[i - 1], "RUN") && text_equal(name, "PATH");
        const char *offers = is_inside_run ? "@text" : offers_for_value(pool, name);
        if (repeated.count > 0 || strstr(operand, "...")) {
            LIST_ADD(pool, &repeated, offers);
        } else {
            write_row(out, command->name, pool_format(pool, "%zu", i + 1), offers, name);
        }
    }
    if (repeated.count > 0) {
        write_row(out, command->name, "*", texts_join(pool, &repeated, " "), command->operands);
    }
}

/* A first word such as "oracle" is described by the words that may follow it. */
static void write_group(struct pool *pool, struct buffer *out, const char *group)
{
    struct texts members = {0};
    const char *prefix = pool_format(pool, "%s ", group);
    for (const struct command *command = commands; command->name; command++) {
        if (text_starts_with(command->name, prefix)) {
            LIST_ADD(pool, &members, command->name + strlen(prefix));
            write_row(out, group, *LIST_LAST(&members), "@command", command->summary);
        }
    }
    write_row(out, "", group, "@command", texts_join(pool, &members, ", "));
}

void completion_write_rows(struct buffer *out)
{
    AUTO_POOL pool = {0};
    struct texts groups = {0};
    for (const struct command *command = commands; command->name; command++) {
        size_t length = strcspn(command->name, " ");
        if (command->name[length]) {
            texts_add_once(&pool, &groups, pool_bytes(&pool, command->name, length));
        } else {
            write_row(out, "", command->name, "@command", command->summary);
        }
        write_options(&pool, out, command->name, command_options(command));
        write_operands(&pool, out, command);
    }
    LIST_EACH(group, &groups) {
        write_group(&pool, out, *group);
    }
    /* What every command takes may also come before the command. */
    write_options(&pool, out, "", command_options(&(struct command){0}));
    write_row(out, "", "--version", "", "print the version");
}
