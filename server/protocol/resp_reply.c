/* Writing the Redis protocol's replies. */
#include "protocol/resp.h"

bool resp_write(session *client, const char *text)
{
    output_add(&client->output, text, strlen(text));
    return true;
}

bool resp_write_bulk(session *client, span text)
{
    output_printf(&client->output, "$%zu\r\n", text.length);
    output_add(&client->output, text.start, text.length);
    return resp_write(client, "\r\n");
}

bool resp_refuse(session *client, const char *text)
{
    bool for_token = strncmp(text, "NOAUTH", 6) == 0 || strncmp(text, "WRONGPASS", 9) == 0;
    count_up(client->context->counters, for_token ? COUNT_REFUSED_TOKEN : COUNT_REFUSED_REQUEST, 1);
    if (client->transaction)
        client->transaction->spoilt = true;
    output_printf(&client->output, "-%s\r\n", text);
    return true;
}
