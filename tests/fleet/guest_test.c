/* The modules' HTTP client inside a program that closes descriptors, forks, changes root and has a
 * bad resolver. The server is an etcd with TLS. */
#include <arpa/inet.h>
#include <curl/curl.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/etcd.h"
#include "support/proxy.h"

/* The sanitizers' own locks do not all survive a fork, and TSan starts no thread after one. */
#ifdef SLEET_SANITIZED
enum { SANITIZED = 1 };
#else
enum { SANITIZED = 0 };
#endif

/* ---- A resolver in place of libc's ----------------------------------------------------------- */

enum { NO_SUCH_NAME = 0, HANGS = 1 };
static _Atomic uint32_t name_means = INADDR_LOOPBACK;
static atomic_int hung_lookups;

int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    (void)service, (void)req;
    hung_lookups++;
    while (name_means == HANGS)
        test_sleep_ms(5);
    hung_lookups--;
    uint32_t meaning = name_means;
    if (strcmp(name, "etcd.test") != 0 || meaning == NO_SUCH_NAME || meaning == HANGS)
        return EAI_NONAME;
    struct addrinfo *found = calloc(1, sizeof *found + sizeof(struct sockaddr_in));
    if (!found)
        return EAI_MEMORY;
    struct sockaddr_in *address = (struct sockaddr_in *)(found + 1);
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(meaning)};
    *found = (struct addrinfo){
        .ai_family = AF_INET, .ai_addrlen = sizeof *address, .ai_addr = (struct sockaddr *)address};
    *pai = found;
    return 0;
}

void freeaddrinfo(struct addrinfo *ai)
{
    free(ai);
}

static sleet_store *open_by_name(int64_t window_ms)
{
    char address[512];
    snprintf(address, sizeof address, "etcds://etcd.test:%d/%s etcd_ca=%s", *cluster_ports, prefix,
             cluster_ca);
    return open_address(address, window_ms);
}

static int read_layout_history(sleet_store *store)
{
    char text[SLEET_LAYOUT_HISTORY_SIZE];
    return tested->read_layout_history(store, text, &last_error);
}

STORE_TEST(a_hung_lookup_holds_up_neither_a_call_nor_closing)
{
    name_means = HANGS;
    sleet_store *store = open_by_name(1000);
    assert_int_equal(read_layout_history(store), SLEET_EIO);
    assert_contains(last_error.message, "the look-up of its name hangs");
    tested->close(store);
    assert_int_equal(hung_lookups, 1);
    name_means = NO_SUCH_NAME;
    assert_eventually(hung_lookups == 0);
}

STORE_TEST(follows_a_name_that_appears_and_moves)
{
    /* The same port at another address, which is ours and refuses. */
    struct sockaddr_in former = {.sin_family = AF_INET,
                                 .sin_port = htons((uint16_t)*cluster_ports),
                                 .sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1)};
    int deaf = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(deaf, (struct sockaddr *)&former, sizeof former), 0);

    name_means = NO_SUCH_NAME;
    sleet_store *store = open_by_name(60000);
    assert_int_equal(read_layout_history(store), SLEET_EIO);
    assert_contains(last_error.message, "cannot resolve");
    name_means = INADDR_LOOPBACK + 1;
    assert_eventually(read_layout_history(store) != 0 && strstr(last_error.message, "connect"));
    name_means = INADDR_LOOPBACK;
    assert_eventually(read_layout_history(store) == 0);
    tested->close(store);
    close(deaf);
}

/* ---- Descriptors ----------------------------------------------------------------------------- */

/* A bit for each of the first 64. */
static uint64_t open_descriptors(void)
{
    uint64_t bits = 0;
    for (int number = 0; number < 64; number++)
        bits |= (uint64_t)(fcntl(number, F_GETFD) >= 0) << number;
    return bits;
}

/* The program's own connection: whatever is sent through the first end shows at the second. */
static int decoy[2];
static uint64_t to_replace;

static void replace_descriptors(int signal_number)
{
    (void)signal_number;
    for (int number = 0; number < 64; number++)
        if (to_replace >> number & 1)
            dup2(decoy[0], number);
}

/* Its unread byte is still there, nothing was sent through it, and its numbers are still open. */
static void assert_decoy_untouched(void)
{
    char byte;
    assert_int_equal(recv(decoy[1], &byte, 1, MSG_DONTWAIT), -1);
    assert_int_equal(recv(decoy[0], &byte, 1, MSG_DONTWAIT | MSG_PEEK), 1);
    for (int number = 0; number < 64; number++)
        if (to_replace >> number & 1)
            assert_int_equal(close(number), 0);
}

STORE_TEST(a_descriptor_that_was_reused_is_left_alone)
{
    int tries = 0;
    for (int number = 0; number < 2 * 64; number++) {
        uint64_t before = open_descriptors();
        /* The store takes the lowest that are free: a connection, and one or two to wake it. */
        to_replace = UINT64_C(1) << number / 2;
        if (__builtin_popcountll(~before & (to_replace - 1)) > 3 || before & to_replace)
            continue;
        sleet_store *store = open_direct();
        assert_int_equal(read_layout_history(store), 0);
        to_replace &= open_descriptors();
        tries += to_replace != 0;
        replace_descriptors(0);
        if (number % 2) /* or closing is the first to meet it */
            assert_int_equal(read_layout_history(store), 0);
        tested->close(store);
        assert_decoy_untouched();
        assert_int_equal(open_descriptors(), before);
    }
    assert_in_range(tries, 4, 6);
}

static test_proxy *proxy;
static pthread_t main_thread;

static void *interrupt_the_wait(void *unused)
{
    while (proxy_faults(proxy) == 0)
        test_sleep_ms(1);
    pthread_kill(main_thread, SIGUSR1);
    return unused;
}

static bool is_the_proxys(int number)
{
    struct sockaddr_in address = {0};
    getsockname(number, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return address.sin_family == AF_INET && ntohs(address.sin_port) == proxy_port(proxy);
}

STORE_TEST(those_reused_during_a_wait_are_left_alone)
{
    proxy = proxy_open(*cluster_ports);
    uint64_t before = open_descriptors();
    sleet_store *store = open_at((int[]){proxy_port(proxy)}, 1, 20000);
    assert_int_equal(claim(store, 9, 1), 0);
    to_replace = open_descriptors() & ~before;
    for (int number = 0; number < 64; number++)
        to_replace &= ~((uint64_t)is_the_proxys(number) << number);
    assert_in_range(__builtin_popcountll(to_replace), 2, 3);

    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = replace_descriptors}, NULL);
    main_thread = pthread_self();
    proxy_trap(proxy, cluster_words.write, PROXY_BLACK_HOLE);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, interrupt_the_wait, NULL), 0);
    assert_int_equal(extend(store, 5000), 0);
    pthread_join(thread, NULL);
    finish(store);
    assert_decoy_untouched();
    proxy_close(proxy);
}

static void assert_in_child(bool (*succeeds)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!succeeds());
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static bool claim_with_no_standard_descriptors(void)
{
    for (int number = 0; number <= STDERR_FILENO; number++)
        close(number);
    return claim(open_direct(), 9, 1) == 0 && (open_descriptors() & 7) == 0;
}

STORE_TEST(keeps_off_descriptors_0_to_2)
{
    assert_in_child(claim_with_no_standard_descriptors);
}

static bool extend_with_no_descriptor_left(void)
{
    sleet_store *store = open_direct();
    return claim(store, 9, 1) == 0 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0 &&
           extend(store, 5000) == 0;
}

STORE_TEST(needs_no_new_descriptor_to_go_on)
{
    assert_in_child(extend_with_no_descriptor_left);
}

/* ---- Root and user --------------------------------------------------------------------------- */

static const char *jail;

static bool connect_anew_from_a_jail(void)
{
    sleet_store *store = open_by_name(60000);
    if (claim(store, 9, 1) != 0 || chroot(jail) != 0 || chdir("/") != 0 || setuid(65534) != 0)
        return false;
    name_means = NO_SUCH_NAME;
    for (int number = STDERR_FILENO + 1; number < 64; number++)
        close(number);
    return extend(store, 5000) == 0;
}

STORE_TEST(goes_on_without_its_files_and_its_resolver)
{
    if (geteuid() != 0 || SANITIZED || curl_version_info(CURLVERSION_NOW)->version_num < 0x074d00 ||
        !strstr(curl_version(), "OpenSSL"))
        skip();
    jail = test_directory();
    name_means = INADDR_LOOPBACK;
    assert_in_child(connect_anew_from_a_jail);
}

/* ---- Forks ----------------------------------------------------------------------------------- */

static sleet_store *parents;
static uint64_t programs_own;

static bool abandon_the_parents(void)
{
    replace_descriptors(0);
    tested->abandon(parents);
    return open_descriptors() == (programs_own | to_replace);
}

static int port_of_connection(uint64_t descriptors)
{
    struct sockaddr_in address = {0};
    for (int number = 0; number < 64 && address.sin_family != AF_INET; number++)
        if (descriptors >> number & 1)
            getsockname(number, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    assert_int_equal(address.sin_family, AF_INET);
    return address.sin_port;
}

STORE_TEST(a_child_closes_only_its_copies)
{
    programs_own = open_descriptors();
    parents = open_direct();
    assert_int_equal(claim(parents, 9, 1), 0);
    uint64_t stores = open_descriptors() & ~programs_own;
    int port = port_of_connection(stores);
    to_replace = 0;
    assert_in_child(abandon_the_parents);
    to_replace = stores;
    assert_in_child(abandon_the_parents);
    assert_int_equal(extend(parents, 5000), 0);
    assert_int_equal(port_of_connection(stores), port);
    finish(parents);
}

/* Stands for the locks of libcurl and the TLS library, which are held too briefly to hit. */
static pthread_mutex_t curl_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool churning;

static void *locking_calloc(size_t count, size_t size)
{
    pthread_mutex_lock(&curl_lock);
    if (churning)
        usleep(100);
    pthread_mutex_unlock(&curl_lock);
    return calloc(count, size);
}

static void *churn(void *failures)
{
    while (churning) {
        sleet_store *store = open_direct();
        *(atomic_int *)failures += read_layout_history(store) != 0;
        tested->close(store);
        test_sleep_ms(1);
    }
    return NULL;
}

static bool open_our_own(void)
{
    churning = false;
    return pthread_mutex_trylock(&curl_lock) == 0 && pthread_mutex_unlock(&curl_lock) == 0 &&
           (SANITIZED || read_layout_history(open_direct()) == 0);
}

/* The threads' stacks are a quarter of the keeper's. */
STORE_TEST(no_child_inherits_a_lock)
{
    static atomic_int failures;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SANITIZED ? 1024 * 1024 : 128 * 1024);
    pthread_t threads[2];
    churning = true;
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], &attributes, churn, &failures), 0);
    for (int i = 0; i < 100; i++)
        assert_in_child(open_our_own);
    churning = false;
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    pthread_attr_destroy(&attributes);
    assert_int_equal(failures, 0);
}

static void start_with_tls(void)
{
    static char certificate[256], key[256], command[1024];
    const char *directory = test_directory();
    snprintf(certificate, sizeof certificate, "--cert-file=%s/ca.pem", directory);
    snprintf(key, sizeof key, "--key-file=%s/key.pem", directory);
    snprintf(command, sizeof command,
             "cd '%s' && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
             "-days 2 -subj /O=test -addext subjectAltName=IP:127.0.0.1,DNS:etcd.test "
             "-keyout key.pem -out ca.pem 2>/dev/null",
             directory);
    assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c): the command is our own */
    cluster_start_with((const char *[]){certificate, key, NULL});
    cluster_ca = strchr(certificate, '=') + 1;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    if (curl_global_init_mem(CURL_GLOBAL_DEFAULT, malloc, free, realloc, strdup, locking_calloc) ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, decoy) != 0 || write(decoy[1], "x", 1) != 1)
        return 1;
    start_with_tls();
    return cluster_stop(test_run_all());
}
