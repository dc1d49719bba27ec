/* sleet_record_decode: only an intact copy is believed, the higher mark wins, and the copy to be
 * overwritten first is never the only one that holds it.
 *
 * No fuzzer guesses a checksum, so the input is a byte of choices and then the two copies, which
 * are given their magic, version and checksum if the choices say so. */
#include "registry/directory/record.h"
#include "fuzz.h"

enum { SEAL = 1, STAMP = 4, CUT = 16 }; /* the first two have a bit for each copy */
enum { STAMP_SIZE = 12, CHECKED_SIZE = SLEET_COPY_SIZE - 4 };

static void build_copy(unsigned char *copy, unsigned choices)
{
    unsigned char genuine[SLEET_COPY_SIZE];
    sleet_record_encode(&(sleet_copy){0}, genuine);
    if (choices & STAMP)
        memcpy(copy, genuine, STAMP_SIZE);
    uint32_t sum = sleet_record_checksum(copy, CHECKED_SIZE);
    /* An unsealed copy is sure to be wrong, in a bit of the input's choosing. */
    sum ^= choices & SEAL ? 0 : 1U << copy[CHECKED_SIZE] % 32;
    for (int i = 0; i < 4; i++)
        copy[CHECKED_SIZE + i] = (unsigned char)(sum >> 8 * i);
}

/* The mark that a file with only this copy gives, or -1. */
static int64_t mark_alone(const unsigned char *copy, sleet_copy *record)
{
    unsigned char file[SLEET_RECORD_FILE_SIZE] = {0};
    int first_to_write;
    memcpy(file, copy, SLEET_COPY_SIZE);
    return sleet_record_decode(file, sizeof file, record, &first_to_write) ? -1
                                                                           : record->node.mark_ms;
}

static void require_round_trip(const sleet_copy *record)
{
    require(memchr(record->layout_key, '\0', sizeof record->layout_key));
    require(memchr(record->node.host, '\0', sizeof record->node.host));
    require(memchr(record->node.label, '\0', sizeof record->node.label));
    unsigned char copy[SLEET_COPY_SIZE];
    sleet_copy again;
    sleet_record_encode(record, copy);
    require(record->node.mark_ms >= 0 && mark_alone(copy, &again) == record->node.mark_ms);
    require(again.node.state == record->node.state && again.node.pid == record->node.pid);
    require(again.node.datacenter == record->node.datacenter);
    require(again.node.machine == record->node.machine);
    require(strcmp(again.layout_key, record->layout_key) == 0);
    require(strcmp(again.node.label, record->node.label) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    unsigned choices = data[0];
    unsigned char whole[SLEET_RECORD_FILE_SIZE] = {0};
    int64_t marks[2];
    sleet_copy record;
    for (size_t index = 0; index < 2; index++) {
        /* The copies take turns at the bytes, so that a short input reaches both. */
        unsigned char *copy = whole + index * SLEET_COPY_DISTANCE;
        for (size_t i = 0; i < SLEET_COPY_SIZE && 1 + 2 * i + index < size; i++)
            copy[i] = data[1 + 2 * i + index];
        build_copy(copy, choices >> index);
        marks[index] = mark_alone(copy, &record);
        require(marks[index] < 0 || choices >> index & SEAL);
    }

    size_t length = choices & CUT ? 1 + size * 131 % (sizeof whole - 1) : sizeof whole;
    unsigned char *file = malloc(length);
    require(file);
    memcpy(file, whole, length);
    int first_to_write = -1;
    const char *fault = sleet_record_decode(file, length, &record, &first_to_write);
    free(file);

    int64_t highest = marks[0] > marks[1] ? marks[0] : marks[1];
    if (fault) {
        require(choices & CUT || highest < 0 || strstr(fault, "newer"));
        return 0;
    }
    require(!(choices & CUT) && record.node.mark_ms == highest);
    require((first_to_write == 0 || first_to_write == 1) && marks[!first_to_write] == highest);
    require_round_trip(&record);
    return 0;
}
