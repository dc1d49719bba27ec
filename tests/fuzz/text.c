/* sleet_parse and sleet_format: what is read can be written and read again, and libc agrees. */
#include <errno.h>

#include "fuzz.h"

static int64_t parse_with_libc(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size);
    errno = 0;
    int64_t value = strtoll(text, NULL, 10);
    bool valid = size > 0 && size <= 64 && strspn(text, "0123456789") == size && errno == 0;
    free(text);
    return valid ? value : SLEET_EINVAL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (sleet_form form = 0; sleet_form_name(form); form++) {
        sleet_error error = {0};
        int64_t id = sleet_parse((const char *)data, size, form, &error);
        if (form == SLEET_FORM_DECIMAL)
            require(id == parse_with_libc(data, size));
        if (id < 0) {
            require_refusal(&error, (int)id);
            continue;
        }
        char text[SLEET_ID_TEXT_SIZE];
        int length = sleet_format(id, form, text, sizeof text);
        require(length > 0 && sleet_parse(text, (size_t)length, form, NULL) == id);
        /* Case counts in these, so an ID has one spelling of each length: a wrapped number has not
         * the spelling that it came from. */
        if (form >= SLEET_FORM_BASE58 && (size_t)length <= size)
            require(memcmp(text, data + size - length, (size_t)length) == 0);
    }
    return 0;
}
