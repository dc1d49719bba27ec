/* The reader of ID files. Each ID stands on the line that it is said to, and the result does not
 * depend on how the bytes arrive, nor on whether they are UTF-8 or UTF-16.
 *
 * The first byte chooses the settings. */
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz.h"
#include "input/reader.h"

enum { FILE_SIZE_MAX = 2048, PIECES_MAX = 64 };

typedef struct {
    size_t count;
    int64_t end;
    int64_t ids[FILE_SIZE_MAX];
    uint64_t lines[FILE_SIZE_MAX];
} reading;

/* A socket that keeps its packets apart makes each read return one piece. */
static void read_in_pieces(const uint8_t *file, size_t size, size_t piece,
                           const input_settings *settings, reading *result)
{
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    for (size_t sent = 0; sent < size; sent += piece)
        require(send(ends[1], file + sent, size - sent < piece ? size - sent : piece,
                     MSG_DONTWAIT) > 0);
    close(ends[1]);

    input_reader *reader = input_adopt(ends[0], "file", settings);
    require(reader);
    result->count = 0;
    for (uint64_t line; (result->end = input_next(reader, &line)) >= 0;) {
        require(result->end <= settings->highest);
        require(line > (result->count ? result->lines[result->count - 1] : 0));
        result->ids[result->count] = result->end;
        result->lines[result->count++] = line;
    }
    require(result->end == INPUT_END || result->end == INPUT_FAILED);
    input_close(reader);
}

static void require_same(const reading *one, const reading *other)
{
    require(one->count == other->count && one->end == other->end);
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const input_settings choices[] = {
        {SLEET_FORM_DECIMAL, INT64_MAX, NULL, 0}, {SLEET_FORM_DECIMAL, INT64_MAX, "u.id", 0},
        {SLEET_FORM_DECIMAL, INT64_MAX, "2", 2},  {SLEET_FORM_DECIMAL, 65535, "1", 1},
        {SLEET_FORM_BASE32, INT64_MAX, NULL, 0},  {SLEET_FORM_HEX, INT64_MAX, "key", 0},
    };
    static reading whole, again;
    if (size == 0 || size > FILE_SIZE_MAX)
        return 0;
    const input_settings *settings = &choices[*data % (sizeof choices / sizeof *choices)];
    const uint8_t *file = data + 1;
    size--;

    read_in_pieces(file, size, size, settings, &whole);
    read_in_pieces(file, size, 1 + size / PIECES_MAX, settings, &again);
    require_same(&whole, &again);
    if (!is_plain_text(file, size))
        return 0;
    if (settings->form == SLEET_FORM_DECIMAL)
        require_ids_in_file(file, size, &whole);

    uint8_t wide[2 + 2 * FILE_SIZE_MAX] = {0xff, 0xfe};
    for (size_t i = 0; i < size; i++)
        wide[2 + 2 * i] = file[i];
    read_in_pieces(wide, 2 + 2 * size, 3 + size / PIECES_MAX * 2, settings, &again);
    require_same(&whole, &again);
    return 0;
}
