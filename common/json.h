/* JSON output, by Jansson. Members keep the order in which they were put. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* A string in which bytes that are not UTF-8 have become U+FFFD; null for NULL. */
json_t *cli_json_text(const char *text);

void cli_put_text(json_t *object, const char *key, const char *text);
void cli_put_number(json_t *object, const char *key, int64_t number);

/* Prints `value` on one line of standard output, and frees it. */
void cli_print_json(json_t *value);

/* Writes one string, for output that is too long to build in memory. */
void cli_json_string(FILE *out, const char *text);

#endif
