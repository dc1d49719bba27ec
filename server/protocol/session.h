/* A connection as the protocols see it: bytes in, bytes out, and no socket.
 *
 * Parsers keep no state. A request that is cut short, or must wait for its IDs, is parsed again
 * from its first byte. */
#ifndef SERVER_SESSION_H
#define SERVER_SESSION_H

#include <time.h>

#include "service/service.h"

enum { REQUEST_MAX = 16 * 1024 };

/* Requests for more IDs than this wait in a queue of their own, and so cannot hold up the others.
 */
enum { SMALL_BATCH_MAX = 100 };

/* What the sessions of one worker share. */
typedef struct {
    const service *service; /* for this callback only */
    int64_t now_ms;
    int64_t highest_id;
    counters *counters;
    bool others_wait; /* requests are parked, and this one must queue behind them */
    bool stopping;    /* the server is shutting down */
    output body;      /* scratch; empty between requests */
    char reason[400]; /* why session_mint failed */
} context;

/* The IDs of the request at hand. */
typedef struct {
    int64_t *ids;
    int64_t first; /* where `ids` points for a single one */
    size_t count;
    size_t wanted;    /* while it is parked, how many it asks for; else 0 */
    int64_t since_ms; /* when it began to wait or last got IDs, or 0 */
    int64_t deadline_ms;
    bool saw_change; /* the generator was replaced while it waited */
} batch;

typedef struct {
    context *context;
    output output;
    batch batch;
    bool met_overload; /* a request has just been refused for it */
    bool closing;      /* the last reply is written */

    /* The Redis protocol's. */
    bool authenticated;
    bool resp3;
    enum { LIBRARY_UNKNOWN, LIBRARY_EXACT, LIBRARY_ROUNDS } library; /* as to large integers */
    struct transaction *transaction;
} session;

/* A protocol answers the first request in `data`, and returns its length or one of these. */
enum { ANSWER_INCOMPLETE = 0, ANSWER_PARKED = -1 };
ssize_t http_answer(session *client, const char *data, size_t length);
ssize_t resp_answer(session *client, const char *data, size_t length);

/* Writes an error that answers no request, and closes. */
void http_turn_away(session *client, const char *reason);
void resp_turn_away(session *client, const char *reason);

/* One of the above, with the bookkeeping around it. */
ssize_t session_answer(session *client, protocol_kind kind, const char *data, size_t length);

void session_end(session *client);

typedef enum { MINT_DONE, MINT_PARKED, MINT_FAILED } mint_result;

/* Fills the batch up to `count` IDs, and never blocks. MINT_PARKED asks to be called again.
 * It fails once `patience_ms` have passed without an ID, or at once if the requests ahead of this
 * one leave it no chance within `timeout`. */
mint_result session_mint(session *client, size_t count, int64_t patience_ms);

/* How long a request waits while the generator is being replaced, besides any wait for `share`. */
int64_t session_change_patience_ms(const server_config *config);

/* Why a generator that is stalled or at its fence does not mint. */
const char *session_trouble(const sleet_statistics *statistics);

/* Takes the same time wherever the two differ. */
bool session_token_matches(const session *client, const char *given, size_t length);

/* The number of IDs that `text` asks for, or 0 with the context's reason set. */
size_t session_read_count(session *client, const char *text, size_t length);

static inline int64_t monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#endif
