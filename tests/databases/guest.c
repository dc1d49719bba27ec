/* The modules, over TLS, inside a program that closes descriptors, forks and has a bad resolver. */
#include <dlfcn.h>
#include <fcntl.h>
#include <netdb.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "database.h"

static atomic_bool lookups_hang;
static atomic_int lookups_running;

/* Takes the place of libc's, to which it gives only addresses. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    int (*real)(const char *, const char *, const struct addrinfo *, struct addrinfo **);
    *(void **)&real = dlsym(RTLD_NEXT, "getaddrinfo");
    if (strcmp(name, "server.test") != 0)
        return real(name, service, req, pai);
    lookups_running++;
    while (lookups_hang)
        test_sleep_ms(5);
    lookups_running--;
    return real("127.0.0.1", service, req, pai);
}

static sleet_store *open_by_name(int64_t window_ms)
{
    char address[1024];
    const char *files = cluster_directory;
    direct(prefix);
    if (IS_REDIS)
        snprintf(address, sizeof address,
                 "rediss://%sserver.test:%d registry_name=%s redis_ca=%s/ca.pem "
                 "redis_cert=%s/both.pem",
                 LOGIN, tls_port, prefix, files, files);
    else
        snprintf(address, sizeof address,
                 "postgresql://%sserver.test:%d/postgres?sslmode=verify-full&"
                 "sslrootcert=%s/ca.pem registry_name=%s",
                 LOGIN, *cluster_ports, files, prefix);
    return open_address(address, window_ms);
}

static int lowest_free(void)
{
    int number = dup(STDERR_FILENO);
    close(number);
    return number;
}

/* Its socket gets the `number`. */
static sleet_store *open_and_claim(int *number)
{
    sleet_store *store = open_by_name(10000);
    *number = lowest_free();
    assert_int_equal(claim(store, 9, 1), 0);
    assert_int_equal(fcntl(*number, F_GETFD), FD_CLOEXEC);
    return store;
}

STORE_TEST(guest_waits_for_no_hung_lookup)
{
    lookups_hang = true;
    sleet_store *store = open_by_name(1000);
    assert_int_equal(claim(store, 9, 1), SLEET_EIO);
    assert_contains(last_error.message, "the look-up of its name hangs");
    tested->close(store);
    assert_int_equal(lookups_running, 1);
    lookups_hang = false;
    assert_eventually(lookups_running == 0);
}

/* The program's own connection takes the number, with a byte that is yet to be read. */
STORE_TEST(guest_leaves_a_reused_descriptor_alone)
{
    int decoy[2], number;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, decoy), 0);
    assert_int_equal(write(decoy[1], "x", 1), 1);
    for (int goes_on = 0; goes_on < 2; goes_on++, new_prefix(NULL)) {
        sleet_store *store = open_and_claim(&number);
        dup2(decoy[0], number);
        if (goes_on) /* or closing is the first to meet it */
            assert_int_equal(extend(store, 5000), 0);
        tested->close(store);
        char byte;
        assert_int_equal(recv(decoy[1], &byte, 1, 0), -1);
        assert_int_equal(recv(number, &byte, 1, MSG_PEEK), 1);
        close(number);
    }
}

STORE_TEST(guest_raises_no_sigpipe)
{
    int number;
    signal(SIGPIPE, SIG_DFL);
    sleet_store *store = open_and_claim(&number);
    assert_int_equal(shutdown(number, SHUT_WR), 0);
    assert_int_equal(extend(store, 5000), 0);
    finish(store);
}

static int parents_socket;

/* It goes on to use the server as a daemon would. */
static void abandon_in_child(void *store)
{
    tested->abandon(store);
    assert_int_equal(lowest_free(), parents_socket);
    close(STDIN_FILENO);
    store = open_at(cluster_ports, 1, 10000);
    assert_int_equal(claim(store, 10, 1), 0);
    assert_int_equal(fcntl(STDIN_FILENO, F_GETFD), -1);
    finish(store);
}

STORE_TEST(guest_keeps_its_connection_through_a_fork)
{
    sleet_store *store = open_and_claim(&parents_socket);
    struct sockaddr_in before = {0}, after = {0};
    getsockname(parents_socket, (struct sockaddr *)&before, &(socklen_t){sizeof before});
    test_join(test_fork(abandon_in_child, store));
    assert_int_equal(extend(store, 5000), 0);
    getsockname(parents_socket, (struct sockaddr *)&after, &(socklen_t){sizeof after});
    assert_int_equal(after.sin_port, before.sin_port);
    finish(store);
}
