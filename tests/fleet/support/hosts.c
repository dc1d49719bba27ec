#include "hosts.h"

#include <time.h>

const char *direct(const char *prefix)
{
    return cluster_address(cluster_ports, cluster_members, prefix);
}

network open_network(void)
{
    network ways = {0};
    for (int i = 0; i < cluster_members; i++) {
        ways.proxies[i] = proxy_open(cluster_ports[i]);
        ways.ports[i] = proxy_port(ways.proxies[i]);
    }
    return ways;
}

void set_network(const network *ways, proxy_fault fault)
{
    for (int i = 0; i < cluster_members; i++)
        proxy_set(ways->proxies[i], fault);
}

void close_network(const network *ways)
{
    for (int i = 0; i < cluster_members; i++)
        proxy_close(ways->proxies[i]);
}

int64_t node_of(int64_t id)
{
    return id >> 12 & 1023;
}

int64_t ms_of(int64_t id)
{
    return (id >> 22) + 1288834974657;
}

int64_t wall_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
