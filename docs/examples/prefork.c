/* A pre-forking server. A generator does not cross a fork, so each worker opens its own, and
 * machine=auto gives each another machine ID. A socket pair stands in for the network.
 *
 *     cc prefork.c $(pkg-config --cflags --libs sleet)
 *     SLEET_REGISTRY=local ./a.out
 */
#include <inttypes.h>
#include <sleet.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 4, REQUESTS = 1000 };

static sleet *open_generator(void)
{
    sleet_error error;
    sleet *gen = sleet_open("machine=auto", &error);
    if (!gen)
        fprintf(stderr, "prefork: %s\n", error.message);
    return gen;
}

/* Answers each one-byte request with an ID, until the client hangs up. */
static int serve(sleet *parents, int connection)
{
    sleet_close(parents); /* it gives only SLEET_EFORKED here; the parent keeps its claim */
    sleet *gen = open_generator();
    if (!gen)
        return 1;
    char request;
    while (recv(connection, &request, 1, 0) == 1) {
        int64_t id = sleet_next(gen);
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

static int64_t ask(int connection)
{
    int64_t id;
    if (send(connection, "?", 1, MSG_NOSIGNAL) != 1 ||
        recv(connection, &id, sizeof id, 0) != sizeof id)
        return SLEET_EIO;
    return id;
}

/* The parent stamps each request, and a worker its reply. */
static bool send_requests(sleet *gen, const int connections[])
{
    for (int i = 0; i < REQUESTS; i++) {
        int64_t request = sleet_next(gen);
        int64_t reply = request < 0 ? request : ask(connections[i % WORKERS]);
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
    sleet *gen = open_generator();
    if (!gen)
        return 1;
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
