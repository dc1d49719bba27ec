/* Values at a path in JSON of any size. The path passes through arrays. */
#ifndef INPUT_JSON_H
#define INPUT_JSON_H

#include "reading.h"

int input_read_json(input_reading *reading, input_text line);
int input_finish_json(input_reading *reading, int last_status);

#endif
