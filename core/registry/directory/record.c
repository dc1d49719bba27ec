#include "registry/directory/record.h"

#define MAGIC "sleetrec"
#define NOTE_MAGIC "sleetshr"

enum { VERSION = 1, NOTE_VERSION = 1, RESERVED_FLAG = 1, SHARED_FLAG = 2, TEXT_SIZE = 64 };

/* Byte offsets. Numbers are little-endian. Every version keeps the magic, the version and the
 * checksum where they are. */
enum {
    AT_VERSION = 8,
    AT_FLAGS = 12,
    AT_SERIAL = 14, /* ahead of all else that changes, so that even part of a write has it */
    AT_DATACENTER = 16,
    AT_MACHINE = 24,
    AT_MARK = 32,
    AT_SINCE = 40,
    AT_PID = 48,
    AT_LAYOUT = 56,
    AT_HOST = AT_LAYOUT + TEXT_SIZE,
    AT_LABEL = AT_HOST + TEXT_SIZE,
    AT_CHECKSUM = SLEET_COPY_SIZE - 4
};

/* The note has its magic, version and checksum where a copy has. */
enum { AT_NONCE = 16, AT_SHARE = 24 };
_Static_assert(SLEET_NOTE_SIZE == SLEET_COPY_SIZE, "one frame serves both");
_Static_assert(sizeof((sleet_node *)0)->host == TEXT_SIZE &&
                   sizeof((sleet_node *)0)->label == TEXT_SIZE &&
                   sizeof((sleet_copy *)0)->layout_key == TEXT_SIZE,
               "the texts fit their places");

uint32_t sleet_record_checksum(const unsigned char *bytes, size_t size)
{
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        sum ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
    }
    return ~sum;
}

static void put_number(unsigned char *at, int size, int64_t number)
{
    for (int i = 0; i < size; i++)
        at[i] = (unsigned char)((uint64_t)number >> 8 * i);
}

static int64_t get_number(const unsigned char *at, int size)
{
    uint64_t number = 0;
    for (int i = 0; i < size; i++)
        number |= (uint64_t)at[i] << 8 * i;
    return (int64_t)number;
}

/* `to` is all zeros, and keeps its last one. */
static void copy_text(void *to, const void *from)
{
    memcpy(to, from, strnlen(from, TEXT_SIZE - 1));
}

void sleet_record_encode(const sleet_copy *record, unsigned char copy[SLEET_COPY_SIZE])
{
    const sleet_node *node = &record->node;
    memset(copy, 0, SLEET_COPY_SIZE);
    memcpy(copy, MAGIC, AT_VERSION);
    put_number(copy + AT_VERSION, 4, VERSION);
    put_number(copy + AT_FLAGS, 2,
               (node->state == SLEET_NODE_RESERVED ? RESERVED_FLAG : 0) |
                   (record->shared ? SHARED_FLAG : 0));
    put_number(copy + AT_DATACENTER, 8, node->datacenter);
    put_number(copy + AT_MACHINE, 8, node->machine);
    put_number(copy + AT_MARK, 8, node->mark_ms);
    put_number(copy + AT_SINCE, 8, node->since_ms);
    put_number(copy + AT_PID, 8, node->pid);
    copy_text(copy + AT_LAYOUT, record->layout_key);
    copy_text(copy + AT_HOST, node->host);
    copy_text(copy + AT_LABEL, node->label);
    put_number(copy + AT_SERIAL, 2, record->serial);
    put_number(copy + AT_CHECKSUM, 4, sleet_record_checksum(copy, AT_CHECKSUM));
}

static bool is_intact(const unsigned char *copy, const char *magic)
{
    return memcmp(copy, magic, AT_VERSION) == 0 &&
           get_number(copy + AT_CHECKSUM, 4) == sleet_record_checksum(copy, AT_CHECKSUM);
}

static void decode_copy(const unsigned char *copy, sleet_copy *record)
{
    bool reserved = get_number(copy + AT_FLAGS, 2) & RESERVED_FLAG;
    *record = (sleet_copy){.node = {
                               .state = reserved ? SLEET_NODE_RESERVED : SLEET_NODE_FREE,
                               .datacenter = get_number(copy + AT_DATACENTER, 8),
                               .machine = get_number(copy + AT_MACHINE, 8),
                               .mark_ms = get_number(copy + AT_MARK, 8),
                               .since_ms = get_number(copy + AT_SINCE, 8),
                               .pid = get_number(copy + AT_PID, 8),
                           }};
    record->shared = get_number(copy + AT_FLAGS, 2) & SHARED_FLAG;
    record->serial = (uint16_t)get_number(copy + AT_SERIAL, 2);
    copy_text(record->layout_key, copy + AT_LAYOUT);
    copy_text(record->node.host, copy + AT_HOST);
    copy_text(record->node.label, copy + AT_LABEL);
}

const char *sleet_record_decode(const unsigned char *file, size_t size, sleet_copy *record,
                                int *first_to_write)
{
    int best = -1;
    int64_t best_mark = -1;
    for (int index = 0; index < 2; index++) {
        size_t offset = (size_t)index * SLEET_COPY_DISTANCE;
        if (size < offset + SLEET_COPY_SIZE || !is_intact(file + offset, MAGIC))
            continue;
        if (get_number(file + offset + AT_VERSION, 4) != VERSION)
            return "is of a newer sleet than this one";
        int64_t mark = get_number(file + offset + AT_MARK, 8);
        if (mark > best_mark) {
            best = index;
            best_mark = mark;
        }
    }
    /* The file is born whole and never changes size, so a crash cannot leave a wrong size. */
    if (size != SLEET_RECORD_FILE_SIZE)
        return "is damaged: it has the wrong size";
    if (best < 0)
        return "is damaged: neither copy matches its checksum";
    decode_copy(file + (size_t)best * SLEET_COPY_DISTANCE, record);
    *first_to_write = !best;
    return NULL;
}

bool sleet_record_decode_copy(const unsigned char *file, size_t size, int index, sleet_copy *record)
{
    size_t offset = (size_t)index * SLEET_COPY_DISTANCE;
    if (size < offset + SLEET_COPY_SIZE || !is_intact(file + offset, MAGIC) ||
        get_number(file + offset + AT_VERSION, 4) != VERSION)
        return false;
    decode_copy(file + offset, record);
    return true;
}

void sleet_note_encode(const sleet_note *note, unsigned char bytes[SLEET_NOTE_SIZE])
{
    memset(bytes, 0, SLEET_NOTE_SIZE);
    if (!note->nonce)
        return;
    memcpy(bytes, NOTE_MAGIC, AT_VERSION);
    put_number(bytes + AT_VERSION, 4, NOTE_VERSION);
    put_number(bytes + AT_NONCE, 8, note->nonce);
    memcpy(bytes + AT_SHARE, note->share, strnlen(note->share, sizeof note->share - 1));
    put_number(bytes + AT_CHECKSUM, 4, sleet_record_checksum(bytes, AT_CHECKSUM));
}

sleet_note sleet_note_decode(const unsigned char file[SLEET_RECORD_FILE_SIZE])
{
    sleet_note note = {0};
    const unsigned char *bytes = file + SLEET_NOTE_OFFSET;
    if (!is_intact(bytes, NOTE_MAGIC) || get_number(bytes + AT_VERSION, 4) != NOTE_VERSION)
        return note;
    /* A later claimant writes both copies before it mints, so either copy shows that claim. */
    int intact = 0, shared = 0;
    for (int index = 0; index < 2; index++) {
        sleet_copy record;
        if (sleet_record_decode_copy(file, SLEET_RECORD_FILE_SIZE, index, &record)) {
            intact++;
            shared += record.shared;
        }
    }
    if (intact > 0 && shared == intact) {
        note.nonce = get_number(bytes + AT_NONCE, 8);
        memcpy(note.share, bytes + AT_SHARE, sizeof note.share - 1);
    }
    return note;
}
