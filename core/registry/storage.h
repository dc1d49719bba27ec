/* What a module supplies for a registry on a server: records that can be read, and replaced if they
 * have not changed. Claiming, extending, reserving and the rule for servers that forget stand once
 * on top of that, in protocol.c. A module takes no decision, and gives a record no meaning.
 *
 * A request may take effect twice, late, or without our hearing of it. That is harmless as long as
 * a swap checks its versions and writes in one atomic step, and a read sees every swap that ended
 * before the read began.
 *
 * One thread at a time uses a storage. A failure is SLEET_EIO, with a message that names the cause
 * and shows no secret. The next call then connects again if it must. */
#ifndef SLEET_STORAGE_H
#define SLEET_STORAGE_H

#include "registry/store.h"

enum { SLEET_INCARNATION_SIZE = 96 };

/* A machine ID's record, whose key is the era, node.datacenter and node.machine. One that does not
 * exist has only its key, and zeros. One that cannot be parsed has the state DAMAGED.
 * modules/common/fields.h turns all but the key and the version into a line of text, and back. */
typedef struct {
    sleet_node node;    /* HELD until it is let go, also after `until_ms` */
    int64_t nonce;      /* names the claim or the command that wrote it */
    int64_t until_ms;   /* while HELD: when the lease ends, by the server's clock */
    int64_t generation; /* the header's, when it was written */
    int64_t version;
} sleet_record;

/* The registry's own record, all zeros if it does not exist. A server that forgets nothing keeps
 * only the layout history. fields.h has a text form of this too. */
typedef struct {
    char layout_history[SLEET_LAYOUT_HISTORY_SIZE];
    char incarnation[SLEET_INCARNATION_SIZE]; /* of the server that was last seen */
    int64_t generation;                       /* drawn anew whenever writes may have been lost */
    int64_t doubt_until_ms;                   /* no claim is made before, and no floor is lower */
    int64_t longest_lease_ms;
    int64_t version;
} sleet_header;

/* What one request reads or writes. With a server that forgets, every request has the header, so
 * that one round trip does all. With any other, it has either the header or records. */
typedef struct {
    sleet_header *header; /* or NULL */
    int era;
    sleet_record *records; /* of one datacenter, by rising machine */
    size_t count;          /* may be 0 */

    /* Every call that succeeds sets this: Unix time by the server's clock, read during the call. A
     * server that ends leases itself leaves it alone, and gives an `until_ms` of INT64_MAX. */
    int64_t now_ms;

    /* With a server that forgets, `get` and `list` set these two. The first is a text that changes
     * whenever the server restarts or another takes its place. */
    char incarnation[SLEET_INCARNATION_SIZE];
    bool empty_is_new; /* it has never failed over, so a missing header is no sign of a loss */
} sleet_batch;

typedef enum {
    SLEET_FORGETS_NOTHING,
    SLEET_FORGETS_LAST_WRITES, /* in a failover */
    /* At any time, and then all at once. The protocol refuses a window above 10 s, and whatever
     * nobody could restore: reservations, back-fills and migrations. */
    SLEET_FORGETS_EVERYTHING
} sleet_forgetting;

/* The results of a swap, besides 0 and SLEET_EIO. After SLEET_EIO it may have been made or not. */
enum {
    SLEET_CONFLICT = 1, /* a check failed, and nothing was written */
    /* A request went unheard, and may have been carried out. The protocol reads again to see. */
    SLEET_CONFLICT_OR_DONE = 2
};

typedef struct {
    int64_t allowed_ns;  /* for all calls until the next `allow`. After that, each fails at once */
    int64_t patience_ns; /* for a silent request, before it is worth sending another */
    bool is_urgent;      /* a claim is at stake: pause no longer than that, whoever asks for it */
} sleet_time_limit;

typedef struct sleet_storage sleet_storage;
typedef void sleet_record_visitor(const sleet_record *record, void *context);

typedef struct sleet_storage_operations {
    const char *name; /* for messages, such as "PostgreSQL" */
    sleet_forgetting forgets;
    bool swaps_singly;         /* there are no transactions: a swap has one record at most */
    int64_t machines_max;      /* in one claim; 0 for no limit */
    int64_t shortest_lease_ms; /* if the server's clock can be read only roughly; else 0 */

    /* Checks the settings (SLEET_EINVAL). Creates nothing, and reaches nothing. The option
     * registry_name, like any other, comes from sleet_store_setting. */
    int (*open)(const sleet_store_settings *settings, sleet_storage **storage, sleet_error *error);
    void (*close)(sleet_storage *storage);

    /* Instead of `close`, in a forked child: closes its copies of the descriptors, sends nothing
     * and frees nothing. Another thread may have been inside any call at the fork. The protocol
     * keeps the pointer where a leak checker finds it. */
    void (*abandon)(sleet_storage *storage);

    /* Comes before the calls below, and starts their time. */
    void (*allow)(sleet_storage *storage, sleet_time_limit limit);

    /* Fills the header, and the records, which come as those that do not exist. Creates nothing. A
     * header that cannot be parsed is a failure. */
    int (*get)(sleet_storage *storage, sleet_batch *batch, sleet_error *error);

    /* As `get` with no records, and visits every record of the era once, in any order. */
    int (*list)(sleet_storage *storage, sleet_batch *batch, sleet_record_visitor *visit,
                void *context, sleet_error *error);

    /* In one atomic and durable step, checks that
     *   - the header and each record still have their versions in `before` (0: do not exist), and
     *   - a server that forgets is still the incarnation in after->header,
     * and then writes the records of `after`, and its header if that has another version.
     *
     * The header is checked even if it is not written, and must not change until the records can be
     * read: this is how an extension and a migration see each other.
     *
     * A server that forgets must get each swap once at most: a copy could outlive a second loss.
     *
     * What is to be written comes with a new random version. Store that, and not a count, which
     * would repeat after a loss. A server that has versions of its own puts those into `after`. */
    int (*swap)(sleet_storage *storage, const sleet_batch *before, sleet_batch *after,
                sleet_error *error);

    /* As in store.h. An identity must outlive a failover and a loss of the data, or else the
     * members of a segment would no longer find each other. The protocol's own check reports a
     * doubt, and compares the clocks. */
    int (*identify)(sleet_storage *storage, char identity[SLEET_IDENTITY_SIZE], sleet_error *error);
    int (*check)(sleet_storage *storage, int era, sleet_finding_visitor *visit, void *context,
                 sleet_error *error);
} sleet_storage_operations;

#endif
