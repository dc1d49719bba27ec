/* A messaging server. Any worker thread may handle a post to any channel, and each channel's IDs
 * rise, so a client can ask for "the messages after this ID" and miss none.
 *
 *     cc -pthread messaging.c $(pkg-config --cflags --libs sleet)
 */
#include <inttypes.h>
#include <pthread.h>
#include <sleet.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORKERS = 4, CHANNELS = 10, POSTS_EACH = 2500 };

struct channel {
    int number;
    sleet_stream *ids;
    pthread_mutex_t log_lock;
};

static sleet *gen;
static struct channel channels[CHANNELS];

/* The stream needs no lock. This one makes the order of the channel's log that of its IDs. */
static int64_t post(struct channel *channel, int worker)
{
    pthread_mutex_lock(&channel->log_lock);
    int64_t id = sleet_stream_next(gen, channel->ids);
    if (id > 0)
        printf("channel %d message %" PRId64 " worker %d\n", channel->number, id, worker);
    pthread_mutex_unlock(&channel->log_lock);
    return id;
}

static void *run_worker(void *number)
{
    int worker = *(int *)number;
    for (int i = 0; i < POSTS_EACH; i++) {
        int64_t id = post(&channels[(worker + i) % CHANNELS], worker);
        if (id < 0) {
            fprintf(stderr, "messaging: %s\n", sleet_strerror((int)id));
            _Exit(1);
        }
    }
    return NULL;
}

int main(void)
{
    /* There may be more channels than streams: those that share a stream still rise. */
    sleet_error error;
    gen = sleet_open("datacenter=3 machine=9 streams=4", &error);
    if (!gen) {
        fprintf(stderr, "messaging: %s\n", error.message);
        return 1;
    }
    for (int i = 0; i < CHANNELS; i++)
        channels[i] =
            (struct channel){i, sleet_stream_for(gen, (uint64_t)i), PTHREAD_MUTEX_INITIALIZER};

    pthread_t threads[WORKERS];
    int numbers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        numbers[i] = i;
        if (pthread_create(&threads[i], NULL, run_worker, &numbers[i]) != 0) {
            fputs("messaging: cannot start a thread\n", stderr);
            _Exit(1);
        }
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    sleet_close(gen);
    return 0;
}
