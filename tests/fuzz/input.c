/* The reader of ID files. Each ID stands on the line that it is said to, and the result does not
 * depend on how the bytes arrive, nor on whether they are UTF-8, UTF-16 or gzip.
 *
 * The first byte chooses the settings. */
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz.h"
#include "input/input.h"

enum { FILE_SIZE_MAX = 2048, PIECES_MAX = 64 };

typedef struct {
    const input_settings *settings;
    size_t count;
    bool finished;
    uint64_t bad_lines;
    int64_t ids[FILE_SIZE_MAX];
    uint64_t lines[FILE_SIZE_MAX];
} reading;

static bool note_id(int64_t id, uint64_t line, void *context)
{
    reading *result = context;
    require(id >= 0 && id <= result->settings->highest);
    require(line >= (result->count ? result->lines[result->count - 1] : 1));
    result->ids[result->count] = id;
    result->lines[result->count++] = line;
    return result->count < FILE_SIZE_MAX;
}

/* A socket that keeps its packets apart makes each read return one piece. */
static void read_in_pieces(const uint8_t *file, size_t size, size_t piece,
                           const input_settings *settings, reading *result)
{
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    for (size_t sent = 0; sent < size; sent += piece)
        require(send(ends[1], file + sent, size - sent < piece ? size - sent : piece,
                     MSG_DONTWAIT) > 0);
    require(dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);

    result->settings = settings;
    result->count = 0;
    input_sink sink = {.visit = note_id, .context = result};
    result->finished = input_read("-", settings, &sink);
    result->bad_lines = sink.bad_lines;
    require(settings->skip_bad || sink.bad_lines == 0);
}

static void require_same(const reading *one, const reading *other)
{
    require(one->count == other->count && one->finished == other->finished);
    require(one->bad_lines == other->bad_lines);
    require(memcmp(one->ids, other->ids, one->count * sizeof *one->ids) == 0);
    require(memcmp(one->lines, other->lines, one->count * sizeof *one->lines) == 0);
}

/* A row with quoted line ends has its ID on its own line or a later one. */
static void require_ids_in_file(const uint8_t *file, size_t size, const reading *result)
{
    size_t at = 0;
    uint64_t line = 1;
    for (size_t i = 0; i < result->count; i++) {
        for (; line < result->lines[i]; at++) {
            require(at < size);
            bool before_newline = at + 1 < size && file[at + 1] == '\n';
            line += file[at] == '\n' || (file[at] == '\r' && !before_newline);
        }
        char text[SLEET_ID_TEXT_SIZE];
        int length = sleet_format(result->ids[i], SLEET_FORM_DECIMAL, text, sizeof text);
        const uint8_t *found = memmem(file + at, size - at, text, (size_t)length);
        require(found);
        require(memchr(file, '"', size) || !memchr(file + at, '\n', (size_t)(found - file) - at));
    }
}

static bool is_plain_text(const uint8_t *file, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (file[i] < '\t' || file[i] > '~')
            return false;
    return true;
}

static size_t pack(const uint8_t *file, size_t size, uint8_t *packed, size_t room)
{
    z_stream gzip = {.next_in = (Bytef *)file, .avail_in = (uInt)size, .avail_out = (uInt)room};
    gzip.next_out = packed;
    require(deflateInit2(&gzip, 1, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY) == Z_OK);
    require(deflate(&gzip, Z_FINISH) == Z_STREAM_END && deflateEnd(&gzip) == Z_OK);
    return gzip.total_out;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static regex_t match;
    static const input_settings choices[] = {
        {.highest = INT64_MAX},
        {.highest = INT64_MAX, .column = "u.id"},
        {.highest = INT64_MAX, .column = "2", .position = 2},
        {.highest = 65535, .column = "1", .position = 1},
        {.highest = INT64_MAX, .form = SLEET_FORM_BASE32},
        {.highest = INT64_MAX, .form = SLEET_FORM_HEX, .column = "key"},
        {.highest = INT64_MAX, .skip_bad = true},
        {.highest = INT64_MAX, .skip_bad = true, .match = &match},
    };
    static reading whole, again;
    require(match.re_nsub || regcomp(&match, "=([0-9]*)", REG_EXTENDED) == 0);
    if (size == 0 || size > FILE_SIZE_MAX)
        return 0;
    input_settings chosen = choices[*data % (sizeof choices / sizeof *choices)];
    chosen.lowest = chosen.highest == INT64_MAX ? 100000000000000 : 10000;
    const input_settings *settings = &chosen;
    const uint8_t *file = data + 1;
    size--;

    read_in_pieces(file, size, size, settings, &whole);
    /* How many IDs come before the damage in a gzip file does depend on the pieces. */
    if (size > 0 && *file == 0x1f)
        return 0;
    read_in_pieces(file, size, 1 + size / PIECES_MAX, settings, &again);
    require_same(&whole, &again);
    uint8_t packed[2 * FILE_SIZE_MAX];
    size_t packed_size = pack(file, size, packed, sizeof packed);
    read_in_pieces(packed, packed_size, 1 + packed_size / PIECES_MAX, settings, &again);
    require_same(&whole, &again);
    if (!is_plain_text(file, size))
        return 0;
    /* An escape in JSON may spell a digit. */
    if (settings->form == SLEET_FORM_DECIMAL && !memmem(file, size, "\\u", 2))
        require_ids_in_file(file, size, &whole);

    uint8_t wide[2 + 2 * FILE_SIZE_MAX] = {0xff, 0xfe};
    for (size_t i = 0; i < size; i++)
        wide[2 + 2 * i] = file[i];
    read_in_pieces(wide, 2 + 2 * size, 3 + size / PIECES_MAX * 2, settings, &again);
    require_same(&whole, &again);
    return 0;
}
