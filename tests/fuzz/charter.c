/* sleet_layout_history_read: a charter is refused, or is in order and exactly what would be
 * written. */
#include "fuzz.h"
#include "registry/layout_history.h"

static void require_sound(const sleet_layout_history *charter, const char *text)
{
    require(charter->count >= (charter->pending ? 2 : 1) && charter->count <= SLEET_ERAS_MAX);
    for (int i = 0; i < charter->count; i++) {
        const sleet_era *era = &charter->eras[i];
        require(i == 0 ? era->from_ms == 0 : era->from_ms > era[-1].from_ms);
        require(sleet_layout_history_find(charter, era->layout_key) == i);
    }
    char again[SLEET_LAYOUT_HISTORY_SIZE];
    sleet_layout_history_write(charter, again);
    require(strcmp(again, text) == 0);

    /* A write cut short must not pass for an older charter. */
    sleet_layout_history shorter;
    for (size_t length = strlen(again) - 1; length > 0; length--) {
        again[length] = '\0';
        require(sleet_layout_history_read(again, &shorter, NULL) == SLEET_EIO);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size);
    sleet_layout_history charter;
    sleet_error error = {0};
    if (sleet_layout_history_read(text, &charter, &error) != 0)
        require_refusal(&error, SLEET_EIO);
    else if (*text)
        require_sound(&charter, text);
    else
        require(charter.count == 0);
    free(text);
    return 0;
}
