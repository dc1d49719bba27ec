/* A pre-forking server. The parent opens one generator with `share`, and every worker goes on
 * minting from it under the same machine ID. A socket pair stands in for the network.
 *
 *     cc prefork.c $(pkg-config --cflags --libs sleet)
 *     ./a.out
 */
#include <inttypes.h>
#include <sleet.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 4, REQUESTS = 1000 };

/* Answers each request with an ID above the request's, until the client hangs up. */
static int serve(sleet *gen, int connection)
{
    if (sleet_warm(gen) != 0) /* before dropping any rights: this takes the worker's own locks */
        return 1;
    int64_t id;
    while (recv(connection, &id, sizeof id, 0) == sizeof id) {
        id = sleet_next_after(gen, id);
        send(connection, &id, sizeof id, MSG_NOSIGNAL);
    }
    sleet_close(gen);
    return 0;
}

static bool start_worker(sleet *gen, int connections[], int worker)
{
    int ends[2];
    pid_t child = socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0 ? fork() : -1;
    if (child < 0) {
        perror("prefork: cannot start a worker");
        return false;
    }
    connections[worker] = ends[0];
    if (child == 0) {
        for (int i = 0; i <= worker; i++)
            close(connections[i]);
        _exit(serve(gen, ends[1]));
    }
    close(ends[1]);
    return true;
}

static int64_t ask(int connection, int64_t id)
{
    if (send(connection, &id, sizeof id, MSG_NOSIGNAL) != sizeof id ||
        recv(connection, &id, sizeof id, 0) != sizeof id)
        return SLEET_EIO;
    return id;
}

/* The parent stamps each request, and a worker its reply. */
static bool send_requests(sleet *gen, const int connections[])
{
    for (int i = 0; i < REQUESTS; i++) {
        int64_t request = sleet_next(gen);
        int64_t reply = request < 0 ? request : ask(connections[i % WORKERS], request);
        if (reply < 0) {
            fprintf(stderr, "prefork: %s\n", sleet_strerror((int)reply));
            return false;
        }
        printf("request %" PRId64 " worker %d reply %" PRId64 "\n", request, i % WORKERS, reply);
    }
    return true;
}

int main(void)
{
    sleet_error error;
    sleet *gen = sleet_open("machine=9 share=host", &error);
    if (!gen) {
        fprintf(stderr, "prefork: %s\n", error.message);
        return 1;
    }
    int connections[WORKERS], started = 0;
    while (started < WORKERS && start_worker(gen, connections, started))
        started++;
    bool fine = started == WORKERS && send_requests(gen, connections);

    for (int i = 0; i < started; i++)
        close(connections[i]);
    for (int status; wait(&status) > 0;)
        fine = fine && status == 0;
    sleet_close(gen);
    return !fine;
}
