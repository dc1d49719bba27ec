/* Works out from a file's first lines where its values stand. */
#ifndef INPUT_SHAPE_H
#define INPUT_SHAPE_H

#include "reading.h"

/* Takes each line above the first value, and sets `kind` at the line that holds that. It never
 * looks ahead, so a stream is answered line by line. */
int input_find_shape(input_reading *reading, input_text line);

/* Says why a line above the first value holds none. */
int input_refuse_line(input_reading *reading, uint64_t number, input_text line);

bool input_starts_json(const input_reading *reading, input_text line);

#endif
