/* sleet-server. Three kinds of thread, of which only the first ever waits for the registry:
 *
 *   the supervisor             opens the generator, and replaces it at a reload or a cut-over
 *   the acceptor (network/)    deals new connections out to the workers
 *   the workers (network/)     run an event loop each, and answer requests (protocol/)
 */
#include "common/report.h"
#include "supervisor.h"

static int run(const cli_arguments *arguments)
{
    static server_config config;
    int status = config_load(&config, arguments);
    return status != CLI_OK || cli_value(arguments, "check") ? status
                                                             : supervisor_serve(arguments, &config);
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
