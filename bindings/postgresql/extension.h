/* Every process that mints opens a generator of its own on one shared segment, with keeper=manual,
 * so none has a thread. The postmaster opens nothing: it must not wait for a registry, and on a
 * standby there is nothing to claim yet.
 *
 *   settings.c   loading, sleet.options, and the library's errors as PostgreSQL's
 *   worker.c     the background worker, which claims the machine ID and keeps it
 *   member.c     a backend's generator, and its waits
 *   functions.c  what SQL calls
 */
#ifndef SLEET_POSTGRESQL_EXTENSION_H
#define SLEET_POSTGRESQL_EXTENSION_H

#include <postgres.h>

#include <sleet.h>

#if PG_VERSION_NUM < 150000
#error "sleet needs PostgreSQL 15 or later"
#endif

/* Raises an error unless the library was preloaded. */
void pg_sleet_require_preload(void);

/* The layout of sleet.options. Raises an error if there is none. */
const sleet_layout *pg_sleet_layout(void);

/* A generator from sleet.options that closes when the process ends, or NULL. */
sleet *pg_sleet_open(sleet_error *error);

/* Reports "sleet: <message>" with the SQLSTATE and the hint that suit its code. */
void pg_sleet_report(int level, const sleet_error *error);

void pg_sleet_register_worker(void);

/* Returns once opening will only join the worker's claim, or there is no worker to wait for. Can be
 * cancelled. Raises the worker's error if it could not claim. */
void pg_sleet_await_worker(void);

/* This backend's generator, opened on first use. */
sleet *pg_sleet_member(void);

int64 pg_sleet_mint(void);

#endif
