/* sleet convert: IDs from one text form to another. */
#include "common/report.h"
#include "input/input.h"
#include "output/output.h"

static void print_id(int64_t id, void *form)
{
    output_line(output_id(id, *(const sleet_form *)form).text);
}

static int run(const cli_arguments *arguments)
{
    sleet_form form = SLEET_FORM_DECIMAL;
    if (cli_form(arguments, "to", &form))
        return CLI_USAGE;
    return input_each(arguments, NULL, print_id, &form);
}

const cli_command cli_convert_command = {
    .name = "sleet convert",
    .operands = "[ID...]",
    .summary = "write IDs in another text form",
    .details = "With no ID, reads standard input or --file: a list, CSV or JSON lines.\n"
               "The padded, hex, base32 and base62 forms have a fixed width, and sort as the\n"
               "numbers do.\n",
    .flags =
        (const cli_flag[]){
            {"to", 0, "FORM", CLI_FORMS},
            INPUT_FILE_FLAG,
            INPUT_FLAGS,
            {0},
        },
    .run = run,
};
