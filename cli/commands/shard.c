/* sleet shard: the shard that each ID belongs to. */
#include "common/report.h"
#include "input/input.h"
#include "output/output.h"

static void print_shard(int64_t id, void *shards)
{
    output_line(output_id(sleet_shard(id, *(const int32_t *)shards), SLEET_FORM_DECIMAL).text);
}

static int run(const cli_arguments *arguments)
{
    int64_t number = 0;
    if (cli_number(arguments, "shards", 1, INT32_MAX, &number))
        return CLI_USAGE;
    if (number == 0)
        return cli_fail(CLI_USAGE, "say how many shards there are, as in --shards 16");
    int32_t shards = (int32_t)number;
    return input_each(arguments, NULL, print_shard, &shards);
}

const cli_command cli_shard_command = {
    .name = "sleet shard",
    .operands = "--shards N [ID...]",
    .summary = "spread IDs evenly over shards",
    .details =
        "Prints a number from 0 to N - 1 for each ID. It is a hash of the whole ID, the same\n"
        "in every version, and has nothing to do with a layout's field called shard.\n"
        "With no ID, reads standard input or --file: a list, CSV or JSON lines.\n",
    .flags =
        (const cli_flag[]){
            {"shards", 'n', "N", "how many shards there are"},
            INPUT_FILE_FLAG,
            INPUT_FLAGS,
            {0},
        },
    .run = run,
};
