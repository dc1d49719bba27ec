/* What the fuzz targets share. */
#ifndef FUZZ_H
#define FUZZ_H

#include <sleet.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Not assert, which optimised builds drop. libFuzzer's stack trace names the line. */
#define require(condition) ((condition) ? (void)0 : abort())

/* The input up to its first NUL, in a block of just that size, so that a read past it is caught. */
static inline char *fuzz_string(const uint8_t *data, size_t size)
{
    char *text = strndup(size ? (const char *)data : "", size);
    require(text);
    return text;
}

static inline void require_refusal(const sleet_error *error, int code)
{
    require(error->code == code);
    require(error->message[0] && memchr(error->message, '\0', sizeof error->message));
}

/* The fields tile the ID, and the layout's first and last times make the round trip. */
static inline void require_sound_layout(const sleet_layout *layout)
{
    const sleet_field *field = sleet_field_at(layout, 0);
    require(field && field->role == SLEET_FIELD_TIME && field->shift + field->bits <= 64);
    unsigned bits = field->shift + field->bits, below = bits, roles = 0;
    for (size_t i = 0; (field = sleet_field_at(layout, i)); i++) {
        require(field->bits > 0 && field->shift + field->bits == below);
        require(!(roles & 1U << field->role));
        require(*field->name && !field->name[strspn(field->name, "abcdefghijklmnopqrstuvwxyz_")]);
        roles |= 1U << field->role;
        below = field->shift;
    }
    require(below == 0 && roles & 1U << SLEET_FIELD_SEQUENCE);

    const sleet_layout_info *info = sleet_layout_describe(layout);
    require(info->epoch_ms >= 0 && info->tick_ms > 0);
    sleet_parts first = {.unix_ms = info->epoch_ms}, decoded;
    sleet_parts last = {info->end_ms - info->tick_ms, info->datacenters - 1, info->machines - 1,
                        info->ids_per_tick - 1};
    int64_t lowest, highest;
    require(sleet_range(layout, INT64_MIN, INT64_MAX, &lowest, &highest, NULL) == 0);
    require(lowest == 0 && highest == INT64_MAX >> (bits < 63 ? 63 - bits : 0));
    require(sleet_compose(layout, &first, NULL) == lowest);
    require(sleet_compose(layout, &last, NULL) == highest);
    require(sleet_decode(layout, highest, &decoded) == 0);
    require(memcmp(&decoded, &last, sizeof last) == 0);
}

#endif
