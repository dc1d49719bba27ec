#include "output.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "common/report.h"

bool output_hint_future(int64_t id, int64_t unix_ms)
{
    enum { YEAR_SECONDS = 365 * 24 * 60 * 60 };
    if (unix_ms / 1000 <= time(NULL) + YEAR_SECONDS)
        return false;
    cli_say("%" PRId64 " decodes to %s, far in the future; it may have another epoch or layout "
            "(--epoch, --layout)",
            id, output_time(unix_ms).text);
    return true;
}

int output_read_time(const char *text, int64_t *unix_ms)
{
    sleet_error error;
    if (sleet_parse_time(text, unix_ms, &error) != 0)
        return cli_fail_with(&error);
    size_t digits = strspn(text, "0123456789");
    if (!text[digits] && digits >= 4 && digits <= 10)
        cli_say("%s is read as Unix milliseconds, %s; for seconds add 000, and write a date as "
                "2024-04-30",
                text, output_time(*unix_ms).text);
    return CLI_OK;
}

/* ---- Numbers that are not what was minted ---------------------------------------------------- */

/* By chance, one sound ID in ten at most is a double's shortest form, and one in 100 at 19 digits.
 * A whole file says more than a run within one. */
enum { OLD_NAMED_MAX = 3, SHORTEST_IN_FILE = 2, SHORTEST_IN_RUN = 12, REPEATS_MIN = 4 };

static const int64_t exact_max = INT64_C(1) << 53;

/* How far the ID lies from the nearest double. */
static uint64_t rounding_of(int64_t id)
{
    uint64_t nearest = (uint64_t)(double)id;
    return nearest > (uint64_t)id ? nearest - (uint64_t)id : (uint64_t)id - nearest;
}

/* A double is printed either exactly, or rounded to its first digits with zeros for the rest. */
bool output_may_be_rounded(int64_t id)
{
    if (id < exact_max)
        return false;
    uint64_t unit = 1;
    for (int64_t rest = id; rest % 10 == 0; rest /= 10)
        unit *= 10;
    return 2 * rounding_of(id) <= unit;
}

output_doubts output_doubts_of(const char *name, const sleet_layout *layout, int64_t lowest)
{
    /* A layout that has only just begun has small IDs by right. */
    sleet_parts parts;
    bool is_mature = false;
    if (layout && sleet_decode(layout, lowest, &parts) == 0) {
        int64_t epoch_ms = sleet_layout_describe(layout)->epoch_ms;
        is_mature = parts.unix_ms - epoch_ms < (time(NULL) * 1000 - epoch_ms) / 100;
    }
    return (output_doubts){.name = name, .old_below = is_mature ? lowest : 0};
}

void output_examine(output_doubts *doubts, int64_t id)
{
    if (id < doubts->old_below && ++doubts->old <= OLD_NAMED_MAX)
        cli_say("%s: %" PRId64 " is so small that it is probably older than the layout, and then "
                "holds no time",
                doubts->name, id);
    if (id < exact_max)
        return;
    if (!output_may_be_rounded(id)) {
        doubts->any_sound = true;
        doubts->run = doubts->run_shortest = 0;
        return;
    }
    doubts->run++;
    doubts->repeats += id == doubts->previous;
    /* The shortest form has 17 digits at most, so past those it always ends in a zero. */
    bool is_long = id >= 100000000000000000;
    if (is_long && id % 10 != 0)
        doubts->run_shortest = 0;
    else if (id != doubts->previous && (rounding_of(id) > 0 || (is_long && id % 1000 == 0)))
        doubts->run_shortest++;
    doubts->rounded |= doubts->run_shortest >= SHORTEST_IN_RUN;
    doubts->previous = id;
}

bool output_report_doubts(const output_doubts *doubts)
{
    if (doubts->old > OLD_NAMED_MAX)
        cli_say("%s: %" PRIu64 " numbers in all are that small", doubts->name, doubts->old);
    bool throughout = !doubts->any_sound && doubts->run > 0;
    bool ends_in_zeros =
        doubts->rounded || (throughout && doubts->run_shortest >= SHORTEST_IN_FILE);
    if (ends_in_zeros)
        cli_say("%s: IDs end in zeros as if rounded by a double, as in JavaScript, jq 1.6 or a "
                "spreadsheet; export them as text",
                doubts->name);
    /* A generator that is seldom called mints exact doubles too. Only rounding makes them equal
     * their neighbours all through a file. */
    return ends_in_zeros ||
           (throughout && doubts->repeats >= REPEATS_MIN && doubts->repeats >= doubts->run / 4);
}
