/* sleet-server. Three kinds of thread, of which only the first ever waits for the registry:
 *
 *   the supervisor (service/)  opens the generator, and replaces it at a reload or a cut-over
 *   the acceptor (network/)    deals new connections out to the workers
 *   the workers (network/)     run an event loop each, and answer requests (protocol/)
 */
#include <signal.h>
#include <systemd/sd-daemon.h>
#include <time.h>

#include "common/report.h"
#include "network/network.h"
#include "service/supervisor.h"

static void supervise_until_stopped(supervisor *self, const sigset_t *signals)
{
    for (;;) {
        int64_t due_ms = supervisor_step(self);
        struct timespec nap = {due_ms / 1000, due_ms % 1000 * 1000000};
        int caught = sigtimedwait(signals, NULL, &nap);
        if (caught == SIGHUP)
            supervisor_reload(self);
        else if (caught > 0)
            return;
    }
}

static int serve(const cli_arguments *arguments, const server_config *config)
{
    /* Before any thread starts, so that all inherit the mask. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    static supervisor control;
    static acceptor network;
    /* Listening comes first: a port that is taken should leave no trace in the registry. */
    int status = acceptor_listen(&network, config);
    if (status == CLI_OK)
        status = supervisor_open(&control, arguments, config);
    if (status == CLI_OK)
        status = acceptor_start(&network, config->workers);
    if (status == CLI_OK) {
        cli_say("ready");
        sd_notify(0, "READY=1");
        supervise_until_stopped(&control, &signals);
        cli_say("stopping");
        sd_notify(0, "STOPPING=1");
    }
    acceptor_close(&network);
    supervisor_close(&control);
    return status;
}

static int run(const cli_arguments *arguments)
{
    static server_config config;
    int status = config_load(&config, arguments);
    return status != CLI_OK || cli_value(arguments, "check") ? status : serve(arguments, &config);
}

int main(int argc, char **argv)
{
    static const cli_command command = {
        .name = "sleet-server",
        .summary = "serve IDs over HTTP and the Redis protocol",
        .details =
            "HTTP has POST or GET /id and /ids?n=N, and GET /healthz and /metrics. IDs come as "
            "text,\n"
            "one a line, or as JSON strings with Accept: application/json. The Redis protocol has\n"
            "SLEET.NEXT N, which gives N IDs as strings, and INCR KEY, which gives one whatever "
            "the\n"
            "key. A request's IDs are larger than all that the server gave before it was sent.\n"
            "\n"
            "An ADDRESS is HOST:PORT, [IPv6]:PORT or unix:PATH. Port 0 takes a free one.\n"
            "\n"
            "The --config file holds NAME=VALUE pairs with the names of the flags, and comments\n"
            "from # to the end of the line. A flag overrides the file.\n"
            "\n"
            "SIGHUP reads that file and the token again; --http, --resp, --socket-mode and\n"
            "--workers change only at a restart. SIGTERM answers what is in flight, and exits.\n",
        .flags = config_flags,
        .scope = SLEET_SCOPE_LAYOUT | SLEET_SCOPE_REGISTRY | SLEET_SCOPE_GENERATOR,
        .run = run,
    };
    return cli_run(&command, argc, argv);
}
