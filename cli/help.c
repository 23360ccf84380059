#include "cli/command.h"

#include <stdio.h>
#include <string.h>

enum {
    HELP_COLUMN = 26
};

static void print_examples(const char *lines)
{
    puts("\nExamples:");
    for (size_t length = 0; *lines; lines += length + 1) {
        length = strcspn(lines, "\n");
        printf("  %.*s\n", (int)length, lines);
    }
}

void help_print_overview(void)
{
    puts("Holdgate holds what a job produced until there is evidence that it is safe and right.\n"
         "\nUsage: holdgate COMMAND [OPTIONS]\n\nCommands:");
    for (const struct command *command = commands; command->name; command++) {
        printf("  %-14s %s\n", command->name, command->summary);
    }
    print_examples("holdgate scan dist\n"
                   "holdgate run --policy policy.yaml --release-to out -- python3 /in/report.py\n"
                   "holdgate show last\n");
    puts("\nRUN is a run's id, a unique prefix of one, or \"last\".\n"
         "\nExit codes:\n"
         "  0  verified, manual or done       4   not started, or not finished\n"
         "  1  rejected                       64  a wrong call or policy\n"
         "  2  held: succeeded_unverified     70  Holdgate could not work\n"
         "  3  the job did not succeed\n"
         "\n`holdgate COMMAND --help` says more, and `holdgate --version` gives the version.");
}

void help_print_command(const struct command *command)
{
    printf("holdgate %s: %s\n\nUsage: holdgate %s [OPTIONS] %s\n", command->name, command->summary,
           command->name, command->operands);
    printf("%s%s\nOptions:\n", command->details[0] ? "\n" : "", command->details);
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct option *option = &options[id];
        if (command_options(command).has[id]) {
            int width =
                printf("  %s %s", option->name, option->value_name ? option->value_name : "");
            bool fits = width < HELP_COLUMN;
            printf("%s%*s%s\n", fits ? "" : "\n", HELP_COLUMN - (fits ? width : 0), "",
                   option->help);
        }
    }
    print_examples(command->examples);
}
