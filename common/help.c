/* The text of --help. */
#include "arguments.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 30, LINE_WIDTH = 100 };

static void print_wrapped(int column, const char *text)
{
    if (column >= HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column > HELP_COLUMN && column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        int gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        column += printf("%*s%.*s", gap, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_flag(const cli_flag *flag)
{
    int column = flag->letter ? printf("  -%c, --", flag->letter) : printf("      --");
    for (const char *letter = flag->name; *letter; letter++, column++)
        putchar(*letter == '_' ? '-' : *letter);
    if (flag->value)
        column += printf(" %s", flag->value);
    print_wrapped(column, flag->help);
}

static void print_options(unsigned scope)
{
    const sleet_option *option;
    for (size_t i = 0; (option = sleet_option_at(i)); i++) {
        if (!(option->scope & scope))
            continue;
        char help[512];
        snprintf(help, sizeof help, "%s (default: %s)", option->help,
                 strcmp(option->name, "machine") == 0 ? "auto" : option->fallback);
        print_flag(&(cli_flag){option->name, 0, option->value, help});
    }
}

void cli_print_help(const cli_command *command)
{
    printf("Usage: %s [FLAG...]%s%s\n\n", command->name, command->operands ? " " : "",
           command->operands ? command->operands : "");
    printf("%s: %s.\n", command->name, command->summary);
    if (command->details)
        printf("\n%s", command->details);

    puts("\nFlags:");
    for (const cli_flag *flag = command->flags; flag && flag->name; flag++)
        print_flag(flag);
    print_flag(&(cli_flag){"help", 'h', NULL, "show this help"});
    print_flag(&(cli_flag){"version", 0, NULL, "show the version"});
    if (command->scope) {
        puts("\nLibrary options:");
        print_options(command->scope);
    }
}
