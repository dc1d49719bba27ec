/* Whichever of libevent's allocations fails, a client gets the right replies or a closed
 * connection, and never a reply with a piece missing. */
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "network/network.h"
#include "support/support.h"

enum { REPLIES_MAX = 64 * 1024 };

static _Atomic long allocations_left; /* the one that finds 1 here fails */

static void *allocate(size_t size)
{
    return atomic_fetch_sub(&allocations_left, 1) == 1 ? NULL : malloc(size);
}

static void *reallocate(void *old, size_t size)
{
    return atomic_fetch_sub(&allocations_left, 1) == 1 ? NULL : realloc(old, size);
}

/* Takes out what differs from one run to the next: the digits, and the text of a date. */
static void blur(char *text)
{
    for (char *date = text; (date = strstr(date, "Date: "));)
        memset(date, '0', strcspn(date, "\r"));
    for (; *text; text++)
        if (isdigit((unsigned char)*text))
            *text = '0';
}

/* Sends the requests to a worker of its own. Returns whether that came to the failing allocation.
 */
static bool converse(protocol_kind kind, const char *requests, long failing, char *replies)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(evutil_make_socket_nonblocking(ends[1]), 0);
    assert_int_equal(write(ends[0], requests, strlen(requests)), strlen(requests));
    shutdown(ends[0], SHUT_WR);
    allocations_left = 0;
    worker *one = worker_start(0);
    assert_non_null(one);
    allocations_left = failing;
    worker_adopt(one, ends[1], kind);

    size_t length = 0;
    for (ssize_t got; (got = read(ends[0], replies + length, REPLIES_MAX - 1 - length)) > 0;)
        length += (size_t)got;
    replies[length] = '\0';
    blur(replies);
    bool failed = allocations_left <= 0;
    close(ends[0]);
    worker_stop(one);
    worker_join(one);
    return failed;
}

static void fail_each_allocation(protocol_kind kind, const char *requests)
{
    static char whole[REPLIES_MAX], replies[REPLIES_MAX];
    converse(kind, requests, 0, whole);
    assert_in_range(strlen(whole), 1800 * 20, REPLIES_MAX - 2);
    long failing = 1;
    for (; converse(kind, requests, failing, replies); failing++)
        assert_memory_equal(replies, whole, strlen(replies));
    assert_string_equal(replies, whole);
    assert_true(failing > 8);
}

TEST(http_replies_are_whole_or_cut_off)
{
    fail_each_allocation(
        PROTOCOL_HTTP, "GET /id HTTP/1.1\r\nHost: x\r\n\r\n"
                       "GET /ids?n=1000 HTTP/1.1\r\nHost: x\r\n\r\n"
                       "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"
                       "HEAD /ids?n=100 HTTP/1.1\r\nHost: x\r\n\r\n"
                       "GET /absent HTTP/1.1\r\nHost: x\r\n\r\n"
                       "POST /ids?n=1000 HTTP/1.1\r\nHost: x\r\nAccept: application/json\r\n\r\n");
}

TEST(redis_replies_are_whole_or_cut_off)
{
    fail_each_allocation(PROTOCOL_RESP, "HELLO 3\nINCR k\nSLEET.NEXT 900\nINFO\nMULTI\nINCR k\n"
                                        "SLEET.NEXT 900\nEXEC\nGET k\nINCR");
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    event_set_mem_functions(allocate, reallocate, free);
    /* No tick fills, so every run makes the same allocations. */
    static service now = {
        .config = {.max_batch = 1000, .incr_reply = INCR_INTEGER, .idle_timeout_ms = INT64_MAX}};
    now.gen = sleet_open("machine=1 clock=manual layout=time:41,machine:2,sequence:20", NULL);
    if (!now.gen || sleet_set_time(now.gen, INT64_C(1700000000000000000)) != 0)
        return 1;
    now.stream = sleet_stream_for(now.gen, 0);
    config_describe(&now.config, now.gen);
    service_publish(&now);

    int failures = test_run_all();
    sleet_close(now.gen);
    return failures;
}
