/* sleet_layout_open, which runs the whole option parser and touches no registry. Options are
 * refused, or give a sound layout and machine IDs that lie within it. */
#include "options/options.h"
#include "fuzz.h"

static void require_within_layout(const char *text)
{
    static sleet_options options;
    require(sleet_options_parse(&options, text, NULL) == 0);
    const sleet_layout_info *info = &options.layout.info;
    int64_t first = options.machine > 0 ? options.machine : 0;
    require(options.machines >= 1 && first + options.machines <= info->machines);
    require(options.datacenter < info->datacenters);
    require(options.timeout_ns >= 0 && options.max_skew_ns > 0);
    require(options.window_ns == SLEET_UNSET || options.window_ns > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size);
    sleet_error error = {0};
    sleet_layout *layout = sleet_layout_open(text, &error);
    if (layout) {
        require_sound_layout(layout);
        require_within_layout(text);
    } else {
        require_refusal(&error, SLEET_EINVAL);
    }
    sleet_layout_close(layout);
    free(text);
    return 0;
}
