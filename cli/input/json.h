/* One value of a line of JSON. Numbers stay text, so no digit is lost to a double. */
#ifndef INPUT_JSON_H
#define INPUT_JSON_H

#include "text.h"

/* Finds `path`, such as "id" or "data.id", in the object that `line` holds. `value` is then its
 * text, less any quotes; its start is NULL if there is no such key. Returns what is wrong with the
 * line, or NULL. */
const char *input_json_find(input_text line, const char *path, input_text *value);

#endif
