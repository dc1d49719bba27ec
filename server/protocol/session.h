/* A connection as the protocols see it: bytes in, bytes out, and no socket.
 *
 * Parsers keep no state. A request that is cut short, or must wait for its IDs, is parsed again
 * from its first byte. */
#ifndef SERVER_SESSION_H
#define SERVER_SESSION_H

#include <time.h>

#include "service/counters.h"
#include "service/service.h"

enum { REQUEST_MAX = 16 * 1024 };

/* What the sessions of one worker share. */
typedef struct {
    const service *service; /* for this callback only */
    int64_t now_ms;
    int64_t highest_id;
    counters *counters;
    bool others_wait;      /* requests are parked, and a new one must queue behind them */
    bool stopping;         /* the server is shutting down */
    struct evbuffer *body; /* scratch; empty between requests */
    char reason[400];      /* why session_mint failed */
} context;

/* The IDs of the request at hand. */
typedef struct {
    int64_t *ids;
    int64_t first; /* where `ids` points for a single one */
    size_t count;
    int64_t since_ms; /* when it began to wait, or 0 */
    int64_t deadline_ms;
    bool parked;
    bool saw_change; /* the generator was replaced while it waited */
} batch;

typedef struct {
    context *context;
    struct evbuffer *output;
    batch batch;
    bool closing; /* the last reply is written */

    /* The Redis protocol's. */
    bool authenticated;
    bool resp3;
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

/* Fills the batch up to `count` IDs, and never blocks. MINT_PARKED asks to be called again, until
 * `patience_ms` have passed. */
mint_result session_mint(session *client, size_t count, int64_t patience_ms);

/* How long a request waits while the generator is being replaced. */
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
