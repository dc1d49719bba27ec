#include "journal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "chance.h"
#include "tasks.h"

journal_page *journal;

void journal_digest(int64_t value)
{
    journal->digest = chance_scatter(journal->digest + (uint64_t)value) + (uint64_t)tasks_now_ns;
}

void journal_print(const char *format, ...)
{
    fprintf(stderr, "%" PRId64 ".%09" PRId64 " thread %d: ", tasks_now_ns / SLEET_SECOND_NS,
            tasks_now_ns % SLEET_SECOND_NS, this_task ? this_task->number : 0);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

/* No exit hooks: simulated crashes leave memory behind, as real ones would. */
_Noreturn void journal_end_run(bool passed)
{
    _exit(passed ? 0 : 1);
}

int journal_print_counts(void)
{
#define EVENT_TEXT(name, text) text,
    static const char *const texts[] = {EVENTS(EVENT_TEXT)};
    int unreached = 0;
    for (int event = 0; event < EVENT_COUNT; event++) {
        printf("%12" PRIu64 "  %s\n", journal->counts[event], texts[event]);
        unreached += journal->counts[event] == 0;
    }
    return unreached;
}
