/* sleet_layout_init: a layout is refused or sound, and its key leads back to it. */
#include "ids/layout.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size);
    char options[256];
    sleet_layout layout;
    sleet_error error = {0};
    if (sleet_layout_init(&layout, text, SLEET_LAYOUT_DEFAULT, SLEET_LAYOUT_DEFAULT, &error) == 0) {
        require_sound_layout(&layout);
        require(strcmp(text, layout.info.fields) == 0 || strcmp(text, layout.info.name) == 0);
        sleet_layout_key_to_options(layout.key, options, sizeof options);
        sleet_layout *again = sleet_layout_open(options, NULL);
        require(again && strcmp(again->key, layout.key) == 0);
        sleet_layout_close(again);
    } else {
        require_refusal(&error, SLEET_EINVAL);
    }

    /* Keys come from registries too, where they may be anything. */
    sleet_layout_key_to_options(text, options, sizeof options);
    require(strncmp(options, "layout=", strlen("layout=")) == 0);
    free(text);
    return 0;
}
