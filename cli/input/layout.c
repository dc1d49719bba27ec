#include "layout.h"

#include "common/report.h"

int input_with_layout(const cli_arguments *arguments,
                      int (*work)(const cli_arguments *arguments, const sleet_layout *layout))
{
    sleet_error error;
    sleet_layout *layout = sleet_layout_open(arguments->options, &error);
    if (!layout)
        return cli_fail_with(&error);
    int status = work(arguments, layout);
    sleet_layout_close(layout);
    return status;
}
