#include "wire.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

json_t *sleet_etcd_bytes(const char *text)
{
    char *encoded = malloc((strlen(text) + 2) / 3 * 4 + 1);
    if (!encoded)
        return NULL;
    size_t length = 0;
    unsigned pending = 0, bits = 0;
    for (; *text; text++) {
        pending = pending << 8 | (unsigned char)*text;
        for (bits += 8; bits >= 6; bits -= 6)
            encoded[length++] = alphabet[pending >> (bits - 6) & 63];
    }
    if (bits)
        encoded[length++] = alphabet[pending << (6 - bits) & 63];
    while (length % 4)
        encoded[length++] = '=';
    json_t *string = json_stringn(encoded, length);
    free(encoded);
    return string;
}

json_t *sleet_etcd_number(int64_t number)
{
    return json_sprintf("%" PRId64, number);
}

bool sleet_etcd_read_bytes(const json_t *object, const char *name, char *text, size_t size)
{
    const json_t *member = json_object_get(object, name);
    const char *encoded = member ? json_string_value(member) : "";
    if (!encoded || strlen(encoded) % 4)
        return false;
    size_t length = 0;
    unsigned pending = 0, bits = 0;
    for (; *encoded && *encoded != '='; encoded++) {
        const char *place = strchr(alphabet, *encoded);
        if (!place)
            return false;
        pending = pending << 6 | (unsigned)(place - alphabet);
        bits += 6;
        if (bits < 8)
            continue;
        bits -= 8;
        char byte = (char)(pending >> bits & 255);
        if (!byte || length + 1 == size)
            return false;
        text[length++] = byte;
    }
    text[length] = '\0';
    return !*encoded || strcmp(encoded, "=") == 0 || strcmp(encoded, "==") == 0;
}

int64_t sleet_etcd_read_number(const json_t *object, const char *name)
{
    const json_t *member = json_object_get(object, name);
    const char *text = member ? json_string_value(member) : "0";
    if (!text || *text < '0' || *text > '9')
        return -1;
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    return errno || *end ? -1 : number;
}
