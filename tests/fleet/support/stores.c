#include "stores.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/common.h"
#include "base/descriptor.h"

_Thread_local sleet_error last_error;
_Thread_local sleet_node last_obstacle;
char prefix[32];
static unsigned prefix_count;

int new_prefix(void **state)
{
    (void)state;
    snprintf(prefix, sizeof prefix, "test%u", ++prefix_count);
    return 0;
}

sleet_store_settings settings_for(const char *address, int64_t window_ms)
{
    window_ms = is_lasting() ? window_ms : sleet_min(window_ms, 10000);
    return (sleet_store_settings){.address = address,
                                  .storage = tested_storage,
                                  .layout_key = "t41d5m5s12-1288834974657-1",
                                  .window_ns = window_ms * 1000000,
                                  .reserve_stdio_fds = sleet_reserve_stdio_fds,
                                  .release_stdio_fds = sleet_release_stdio_fds};
}

sleet_store *open_at(const int *ports, int count, int64_t window_ms)
{
    return open_address(cluster_address(ports, count, prefix), window_ms);
}

/* The settings last until the thread's next call. */
static const sleet_store_settings *parse(const char *address, int64_t window_ms)
{
    static _Thread_local char text[1024];
    static _Thread_local sleet_given_option options[CLUSTER_OPTIONS_MAX + 1];
    static _Thread_local sleet_store_settings settings;
    snprintf(text, sizeof text, "%s", address);
    char *rest = text;
    settings = settings_for(strsep(&rest, " "), window_ms);
    for (int i = 0; i < CLUSTER_OPTIONS_MAX; i++) {
        options[i].name = strsep(&rest, "=");
        options[i].value = strsep(&rest, " ");
    }
    settings.options = options;
    return &settings;
}

sleet_store *open_address(const char *address, int64_t window_ms)
{
    sleet_store *store = NULL;
    if (tested->open(parse(address, window_ms), &store, &last_error) != 0)
        fail_msg("%s", last_error.message);
    return store;
}

sleet_storage *open_storage(void)
{
    sleet_storage *storage;
    const char *address = cluster_address(cluster_ports, 1, prefix);
    assert_int_equal(tested_storage->open(parse(address, 10000), &storage, NULL), 0);
    return storage;
}

sleet_store *open_direct(void)
{
    return open_at(cluster_ports, 1, 300000);
}

static sleet_node node_for(int64_t machine)
{
    return (sleet_node){.datacenter = 3,
                        .machine = machine,
                        .since_ms = 1700000000000,
                        .pid = 42,
                        .host = "host",
                        .label = "a \"label\"\n\xff% mark=1"};
}

int64_t claim(sleet_store *store, int64_t machine, int64_t machines)
{
    int64_t mark_ms = -100;
    sleet_claim wanted = {.first = node_for(machine), .machines = machines};
    int status = tested->claim(store, &wanted, &mark_ms, &last_obstacle, &last_error);
    return status == 0 ? mark_ms : status;
}

static sleet_claim shared_claim(int64_t machine, int64_t machines, int number)
{
    sleet_claim wanted = {.first = node_for(machine), .machines = machines};
    wanted.nonce = (int64_t)(test_random(&(uint64_t){100 * prefix_count + (uint64_t)number}) >> 1);
    snprintf(wanted.first.share, sizeof wanted.first.share, SHARED_DIRECTORY);
    return wanted;
}

int64_t share(sleet_store *store, int64_t machine, int64_t machines, int number)
{
    int64_t mark_ms = -100;
    sleet_claim wanted = shared_claim(machine, machines, number);
    int status = tested->claim(store, &wanted, &mark_ms, &last_obstacle, &last_error);
    return status == 0 ? mark_ms : status;
}

int64_t join(sleet_store *store, int64_t machine, int64_t machines, int number)
{
    int64_t mark_ms = -100;
    sleet_claim wanted = shared_claim(machine, machines, number);
    wanted.first.pid = JOINER_PID;
    int status = tested->join(store, &wanted, &mark_ms, &last_error);
    return status == 0 ? mark_ms : status;
}

int extend(sleet_store *store, int64_t mark_ms)
{
    return tested->extend(store, mark_ms, &last_error);
}

int extend_until_answered(sleet_store *store, int64_t mark_ms)
{
    int status;
    assert_eventually((status = extend(store, mark_ms)) != SLEET_EIO);
    return status;
}

int reserve(sleet_store *store, int64_t machine, sleet_node_state state, int64_t mark_ms)
{
    sleet_node node = node_for(machine);
    node.state = state;
    node.mark_ms = mark_ms;
    return tested->reserve(store, 0, &node, &last_obstacle, &last_error);
}

int backfill(sleet_store *store, int64_t machine, int64_t below_ms, int64_t mark_ms)
{
    sleet_node node = {.datacenter = 3, .machine = machine, .mark_ms = mark_ms};
    return tested->backfill(store, 0, &node, below_ms, &last_obstacle, &last_error);
}

static char findings_text[2048];

static void add_finding(const sleet_registry_finding *finding, void *context)
{
    (void)context;
    size_t length = strlen(findings_text);
    snprintf(findings_text + length, sizeof findings_text - length, "%s: %s -> %s\n",
             finding->fails ? "fails" : "warns", finding->text, finding->remedy);
}

const char *findings(sleet_store *store)
{
    *findings_text = '\0';
    if (tested->check(store, 0, add_finding, NULL, &last_error) != 0)
        fail_msg("%s", last_error.message);
    return findings_text;
}

void finish(sleet_store *store)
{
    tested->release(store, SLEET_KEEP_MARK);
    tested->close(store);
}

static void list_afresh(sleet_node_visitor *visit, void *context)
{
    sleet_store *store = open_direct();
    assert_int_equal(tested->list(store, 0, visit, context, NULL), 0);
    tested->close(store);
}

static void count_held(const sleet_node *node, void *count)
{
    *(int *)count += node->state == SLEET_NODE_HELD;
}

int held_count(void)
{
    int count = 0;
    list_afresh(count_held, &count);
    return count;
}

static void keep_if_wanted(const sleet_node *node, void *context)
{
    sleet_node *pair = context;
    if (node->datacenter == 3 && node->machine == pair[0].machine)
        pair[1] = *node;
}

sleet_node node_at(int64_t machine)
{
    sleet_node wanted_and_found[] = {{.machine = machine}, {.machine = -1}};
    list_afresh(keep_if_wanted, wanted_and_found);
    return wanted_and_found[1];
}
