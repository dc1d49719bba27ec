/* Stands in for json.c where the system lacks yajl. */
#include "input.h"

int input_read_json(input_reading *reading, __attribute__((unused)) input_text line)
{
    return input_fail(reading->lines, reading->lines->number,
                      "this is JSON, and this sleet was built without yajl, which it needs to read "
                      "JSON; list the %ss with jq first, or find them with --match",
                      input_noun(reading->settings));
}

int input_finish_json(__attribute__((unused)) input_reading *reading, int last_status)
{
    return last_status == INPUT_END ? 0 : last_status;
}
