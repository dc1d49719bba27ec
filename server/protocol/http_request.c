#include "protocol/request.h"

#include <limits.h>
#include <stdlib.h>

typedef struct {
    http_request *request;
    span target;
    span field;
    double json_weight, text_weight; /* of those that Accept names outright */
    int hosts;
    bool has_blank_in_name;
    bool chunked, expects_continue;
    bool past_head, complete;
} reading;

static double weight_of(span parameters)
{
    while (parameters.length) {
        span value = span_split(&parameters, ';');
        char digits[8] = "";
        if (span_spells(span_split(&value, '='), "q")) {
            memcpy(digits, value.start, value.length < sizeof digits ? value.length : 7);
            return strtod(digits, NULL);
        }
    }
    return 1;
}

static void read_accept(reading *state, span list)
{
    while (list.length) {
        span parameters = span_split(&list, ',');
        span type = span_split(&parameters, ';');
        if (span_spells(type, "application/json"))
            state->json_weight = weight_of(parameters);
        else if (span_spells(type, "text/plain"))
            state->text_weight = weight_of(parameters);
    }
}

static int on_url(http_parser *parser, const char *at, size_t length)
{
    ((reading *)parser->data)->target = (span){at, length};
    return 0;
}

static int on_field(http_parser *parser, const char *at, size_t length)
{
    reading *state = parser->data;
    state->field = state->past_head ? (span){"", 0} : (span){at, length}; /* trailers are ignored */
    state->hosts += span_spells(state->field, "host");
    state->has_blank_in_name |= memchr(at, ' ', length) != NULL;
    return 0;
}

static int on_value(http_parser *parser, const char *at, size_t length)
{
    reading *state = parser->data;
    span value = {at, length};
    if (span_spells(state->field, "accept"))
        read_accept(state, value);
    else if (span_spells(state->field, "authorization") &&
             span_spells(span_split(&value, ' '), "bearer"))
        state->request->bearer_token = span_split(&value, '\n');
    else if (span_spells(state->field, "expect"))
        state->expects_continue = true;
    else if (span_spells(state->field, "transfer-encoding")) {
        state->chunked = span_spells(span_split(&value, '\n'), "chunked");
        state->request->has_body |= !state->chunked;
    }
    return 0;
}

/* No body is ever read. Only the first chunk's size tells whether a chunked request has one. */
static int on_head(http_parser *parser)
{
    enum { READ_ON = 0, STOP_HERE = 2 };
    reading *state = parser->data;
    http_request *request = state->request;
    state->past_head = true;
    request->has_body |= (parser->content_length != 0 && parser->content_length != ULLONG_MAX) ||
                         (state->chunked && state->expects_continue);
    request->keep_alive = http_should_keep_alive(parser);
    return state->chunked && !request->has_body ? READ_ON : STOP_HERE;
}

static int on_end(http_parser *parser)
{
    ((reading *)parser->data)->complete = true;
    http_parser_pause(parser, 1);
    return 0;
}

static int on_chunk(http_parser *parser)
{
    if (parser->content_length == 0)
        return 0;
    ((reading *)parser->data)->request->has_body = true;
    return on_end(parser);
}

static span part_of(span target, const struct http_parser_url *url,
                    enum http_parser_url_fields field)
{
    if (!(url->field_set & 1U << field))
        return (span){"", 0};
    return (span){target.start + url->field_data[field].off, url->field_data[field].len};
}

ssize_t http_request_parse(http_request *request, const char *data, size_t length)
{
    static const http_parser_settings callbacks = {
        .on_url = on_url,
        .on_header_field = on_field,
        .on_header_value = on_value,
        .on_headers_complete = on_head,
        .on_chunk_header = on_chunk,
        .on_message_complete = on_end,
    };
    *request = (http_request){.method = HTTP_GET, .bearer_token = {"", 0}};
    reading state = {.request = request};
    http_parser parser;
    http_parser_init(&parser, HTTP_REQUEST);
    parser.data = &state;
    size_t used = http_parser_execute(&parser, &callbacks, data, length);
    if (!state.complete && HTTP_PARSER_ERRNO(&parser) != HPE_OK) {
        request->fault = http_errno_description(HTTP_PARSER_ERRNO(&parser));
        return -1;
    }
    if (!state.complete)
        return 0;

    struct http_parser_url url;
    http_parser_url_init(&url);
    if (parser.http_major != 1)
        request->fault = "only HTTP/1.0 and 1.1 are served";
    else if (state.has_blank_in_name)
        request->fault = "a header's name has a space in it, or before its colon";
    else if (state.hosts > 1 || (state.hosts == 0 && parser.http_minor > 0))
        request->fault = "it needs one Host header";
    else if (http_parser_parse_url(state.target.start, state.target.length, 0, &url) != 0)
        request->fault = "invalid URL";
    if (request->fault)
        return -1;
    request->method = parser.method;
    request->is_1_0 = parser.http_minor == 0;
    request->path = part_of(state.target, &url, UF_PATH);
    request->query = part_of(state.target, &url, UF_QUERY);
    request->wants_json = state.json_weight > 0 && state.json_weight >= state.text_weight;
    return (ssize_t)used;
}
