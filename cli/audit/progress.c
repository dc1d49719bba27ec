#include "progress.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/report.h"

enum { MILLION = 1000000 };

static bool line_in_use;

audit_progress audit_progress_start(bool quiet)
{
    bool terminal = isatty(STDERR_FILENO);
    uint64_t step = quiet ? UINT64_MAX : terminal ? MILLION : 10 * MILLION;
    return (audit_progress){.step = step, .due = step, .terminal = terminal};
}

void audit_progress_show(audit_progress *progress, uint64_t done, uint64_t total)
{
    progress->due += progress->step;
    char text[64];
    if (total)
        snprintf(text, sizeof text, "compared %" PRIu64 " of %" PRIu64 " million IDs",
                 done / MILLION, total / MILLION);
    else
        snprintf(text, sizeof text, "read %" PRIu64 " million IDs", done / MILLION);
    /* The cursor goes back, so that a message from elsewhere writes over the line. */
    line_in_use = progress->terminal;
    if (progress->terminal)
        fprintf(stderr, "\033[K%s\r", text);
    else
        cli_say("%s", text);
}

void audit_progress_clear(void)
{
    if (line_in_use)
        fputs("\033[K", stderr);
    line_in_use = false;
}
