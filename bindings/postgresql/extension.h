/* Every process that mints opens a generator of its own on one shared segment, with keeper=manual,
 * so none has a keeper thread. The postmaster opens nothing: it must not wait for a registry, and
 * on a standby there is nothing to claim yet.
 *
 * A segment belongs to one registry. So once the registry has been deleted or replaced, opening
 * gives a second segment, which competes with the first for the machine ID. The backend that finds
 * this out has the worker move to the new segment, and the other backends follow the worker.
 *
 *   settings.c   sleet.options, and the library's errors as PostgreSQL's
 *   promotion.c  the wait of a promoted standby whose clock is behind
 *   worker.c     loading, and the background worker, which claims the machine ID and keeps it
 *   member.c     a backend's generator, and its waits
 *   layouts.c    the database's layouts, which the table sleet.layouts holds
 *   minting.c    SQL's next_id, last_id and metrics
 *   decoding.c   SQL's functions that read IDs
 */
#ifndef SLEET_POSTGRESQL_EXTENSION_H
#define SLEET_POSTGRESQL_EXTENSION_H

#include <postgres.h>

#include <datatype/timestamp.h>
#include <sleet.h>

#if PG_VERSION_NUM < 150000
#error "sleet needs PostgreSQL 15 or later"
#endif

/* PostgreSQL counts microseconds from 2000. */
#define POSTGRES_EPOCH_MS ((int64)(POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY * 1000)

/* Ticks start on whole milliseconds, so rounding up selects the same ones. The infinities are the
 * least and the greatest integer, and need no case of their own. */
static inline int64 pg_sleet_unix_ms(TimestampTz time)
{
    return time / 1000 + (time % 1000 > 0) + POSTGRES_EPOCH_MS;
}

/* ---- settings.c ------------------------------------------------------------------------------ */

/* The extension's own codes for a sleet_error, well clear of the library's. */
enum {
    PG_SLEET_NOT_PRELOADED = -101,
    PG_SLEET_STANDBY = -102,
    PG_SLEET_CLAIMING = -103,
    PG_SLEET_SEGMENT_GONE = -104,
    PG_SLEET_BEHIND = -105
};

void pg_sleet_define_settings(void);

/* The value of sleet.options, or NULL unless the library was preloaded. */
const char *pg_sleet_options(void);

/* Opens the process's one generator from sleet.options, or gives NULL. It is closed when the
 * process ends, if not before. */
sleet *pg_sleet_open(sleet_error *error);
void pg_sleet_close(void);

/* Tells one segment from another: the inode of its file, or 0 if that is gone. */
ino_t pg_sleet_segment_of(sleet *gen);

/* Fills `error`, and returns false. */
bool pg_sleet_fail(sleet_error *error, int code, const char *format, ...) pg_attribute_printf(3, 4);

/* A copy of the error's message that is valid in the database's encoding. */
char *pg_sleet_message(const sleet_error *error);

/* Reports "sleet: <message>" with the SQLSTATE and the hint that suit its code. */
void pg_sleet_report(int level, const sleet_error *error);

/* ---- promotion.c ----------------------------------------------------------------------------- */

/* For the postmaster, before recovery begins. */
void pg_sleet_note_restart_point(void);

/* True once the clock has passed all that the server has replayed as a standby. */
bool pg_sleet_await_last_commit(sleet_error *error);

/* ---- worker.c -------------------------------------------------------------------------------- */

/* True once opening will only join the worker's claim, or there is no worker to wait for. Unless
 * `patient`, it waits for no more than a second. Can be cancelled. */
bool pg_sleet_await_worker(bool patient, sleet_error *error);

/* Whether the worker is keeping a segment other than this one. */
bool pg_sleet_worker_is_elsewhere(ino_t segment);

/* Has the worker close its generator and open another. False if it is not keeping. */
bool pg_sleet_move_worker(void);

/* ---- member.c -------------------------------------------------------------------------------- */

/* This backend's generator, opened on first use; or NULL. */
sleet *pg_sleet_member(bool patient, sleet_error *error);

/* An ID from the key's stream. Raises an error if there is none to be had. */
int64 pg_sleet_mint(uint64 key);

/* ---- layouts.c ------------------------------------------------------------------------------- */

/* A layout, and the part of time and of the IDs that it covers. It ends where the next begins. */
typedef struct {
    sleet_layout *layout;
    int64 since_ms;
    int64 lowest_id;
} pg_sleet_era;

typedef struct {
    pg_sleet_era eras[16]; /* a registry's limit */
    int count;
} pg_sleet_history;

/* Takes options, which may begin with a bare preset or list of fields. Raises an error. */
sleet_layout *pg_sleet_open_layout(const char *text);

/* The options that select a layout, spelled out in full. */
char *pg_sleet_spell_layout(const sleet_layout *layout);

/* The layouts of this database's IDs: at least one. Lasts until the next call in layouts.c. */
const pg_sleet_history *pg_sleet_database_history(void);

/* Before minting: raises an error unless the database's layout is the server's, or has been
 * migrated to it. Records the server's layout if the database lacks it. */
void pg_sleet_check_layout(void);

#endif
