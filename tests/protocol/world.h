/* The claim protocol's real code, between simulated hosts and a simulated server. */
#ifndef PROTOCOL_WORLD_H
#define PROTOCOL_WORLD_H

#include <ucontext.h>

#include "registry/protocol.h"
#include "simulation/chance.h"

enum { HOSTS = 6, MACHINES = 4 };

/* A coroutine. The one that is due first runs. */
typedef struct {
    int64_t due_ms;
    int64_t paused_ms; /* in all; its time since boot stood still meanwhile */
    int64_t cut_off_until_ms;
    int64_t lease_ends_ms[MACHINES]; /* as the server last confirmed them to this host */
    ucontext_t context;
} host;

extern host hosts[HOSTS], *this_host;
extern int64_t now_ms; /* true Unix time */
extern bool faults_strike;

/* main.c */
void wait_ms(int64_t ms);
__attribute__((format(printf, 1, 2))) _Noreturn void fail_run(const char *format, ...);

/* server.c */
extern sleet_storage_operations simulated_storage;
extern int64_t clock_was_wrong_ms; /* when the server's last was; 0 if never */
void server_start(void);
void server_strike(void);

/* hosts.c */
void hosts_start(void);
void host_run(void);
void hosts_check_recovery(void);

#endif
