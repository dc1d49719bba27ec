/* How etcd's JSON spells things: bytes in base64, 64-bit numbers as strings, and whatever is zero
 * or empty left out. */
#ifndef SLEET_ETCD_WIRE_H
#define SLEET_ETCD_WIRE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* These give NULL if memory runs out, which json_pack passes on. */
json_t *sleet_etcd_bytes(const char *text);
json_t *sleet_etcd_number(int64_t number);

/* Decodes a member into `text`. False unless it is base64, fits and holds no NUL. */
bool sleet_etcd_read_bytes(const json_t *object, const char *name, char *text, size_t size);

/* A member's value: 0 if it is absent, -1 if it is no number of 0 or more. */
int64_t sleet_etcd_read_number(const json_t *object, const char *name);

#endif
