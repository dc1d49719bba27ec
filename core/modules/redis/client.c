#include "client.h"

#include <ctype.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <stdlib.h>

#include "base/common.h"

/* A greeting is answered before anything else is sent: after a SELECT that failed, a command would
 * run in database 0. */
typedef enum { LOGGING_IN, SELECTING, READY } connection_stage;

typedef struct {
    BIO *stream;
    redisReader *reader;
    connection_stage stage;
    char *output; /* the command that is yet to be answered, or NULL */
    int length, sent;
} connection;

/* Also empties OpenSSL's queue of errors, which the program's own use of it shares. */
static const char *last_failure(void)
{
    int cause = errno;
    unsigned long code = ERR_get_error();
    ERR_clear_error();
    if (code && ERR_GET_LIB(code) != ERR_LIB_SYS && ERR_reason_error_string(code))
        return ERR_reason_error_string(code);
    cause = code ? ERR_GET_REASON(code) : cause;
    return cause ? strerror(cause) : "it closed the connection";
}

/* Files are read for each connection, since they get replaced. If they are out of reach, as after a
 * chroot, the last ones serve. Returns what cannot be read, or NULL. */
static const char *load_tls(redis_client *client)
{
    SSL_CTX *tls = SSL_CTX_new(TLS_client_method());
    if (!tls)
        return "OpenSSL's settings";
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_default_passwd_cb_userdata(tls, ""); /* or it would ask on the terminal */
    const char *failed = NULL, *key = client->key ? client->key : client->certificate;
    if (client->ca ? !SSL_CTX_load_verify_locations(tls, client->ca, NULL)
                   : !SSL_CTX_set_default_verify_paths(tls))
        failed = "redis_ca";
    else if (key && (!client->certificate ||
                     !SSL_CTX_use_certificate_chain_file(tls, client->certificate)))
        failed = "redis_cert";
    else if (key && !SSL_CTX_use_PrivateKey_file(tls, key, SSL_FILETYPE_PEM))
        failed = "redis_key";
    SSL_CTX_free(failed ? tls : client->tls);
    if (!failed)
        client->tls = tls;
    return failed;
}

static bool add_tls(redis_client *client, connection *link)
{
    if (client->ca || client->certificate)
        load_tls(client);
    BIO *layer = BIO_new_ssl(client->tls, true);
    SSL *session = NULL;
    if (!layer)
        return false;
    link->stream = BIO_push(layer, link->stream);
    BIO_get_ssl(layer, &session);

    const char *name = client->database.hosts[client->database.host].name;
    char host[SLEET_ENDPOINT_SIZE];
    name += *name == '[';
    snprintf(host, sizeof host, "%.*s", (int)(strrchr(name, ':') - name), name);
    host[strcspn(host, "]")] = '\0';
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host) ||
           (SSL_set1_host(session, host) && SSL_set_tlsext_host_name(session, host));
}

static sleet_link_state start(sleet_database *database, const char *address)
{
    redis_client *client = (redis_client *)database;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                             .ai_socktype = SOCK_STREAM},
                    *peer = NULL;
    const char *port = strrchr(database->hosts[database->host].name, ':') + 1;
    connection *link = database->client = calloc(1, sizeof *link);
    if (!link || !(link->reader = redisReaderCreate()) ||
        !(link->stream = BIO_new(BIO_s_socket())) || getaddrinfo(address, port, &hints, &peer) != 0)
        return sleet_link_fail(database, SLEET_LINK_BROKEN, "out of memory");

    int number = socket(peer->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool started =
        number >= 0 && BIO_set_fd(link->stream, number, BIO_CLOSE) &&
        sleet_descriptor_note(&database->socket, number) &&
        setsockopt(number, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
        (connect(number, peer->ai_addr, peer->ai_addrlen) == 0 || errno == EINPROGRESS) &&
        (!client->has_tls || add_tls(client, link));
    const char *failure = last_failure();
    freeaddrinfo(peer);
    return started ? SLEET_LINK_WAITING
                   : sleet_link_fail(database, SLEET_LINK_BROKEN, "%s", failure);
}

static bool write_next(redis_client *client, connection *link, const redis_command *command)
{
    link->stage += link->stage == LOGGING_IN && !client->password;
    link->stage += link->stage == SELECTING && strcmp(client->number, "0") == 0;
    link->sent = 0;
    client->database.has_asked = link->stage == READY;
    if (link->stage == READY)
        link->length =
            (int)redisFormatCommandArgv(&link->output, command->count, command->words, NULL);
    else if (link->stage == SELECTING)
        link->length = redisFormatCommand(&link->output, "SELECT %s", client->number);
    else if (client->user)
        link->length =
            redisFormatCommand(&link->output, "AUTH %s %s", client->user, client->password);
    else
        link->length = redisFormatCommand(&link->output, "AUTH %s", client->password);
    return link->length > 0;
}

/* After a read or a write that moved nothing. */
static sleet_link_state wait_or_fail(sleet_database *database, connection *link)
{
    database->events = BIO_should_read(link->stream) ? POLLIN : POLLOUT;
    if (BIO_should_retry(link->stream))
        return SLEET_LINK_WAITING;
    const char *failure = last_failure();
    SSL *session = NULL;
    if (((redis_client *)database)->has_tls)
        BIO_get_ssl(link->stream, &session);
    if (session && SSL_get_verify_result(session) != X509_V_OK)
        return sleet_link_fail(database, SLEET_LINK_REFUSED, "its certificate is not trusted: %s",
                               X509_verify_cert_error_string(SSL_get_verify_result(session)));
    bool has_sent = BIO_number_written(link->stream) > 0;
    database->has_asked &= has_sent;
    /* For these two mistakes, a server may hang up without a word. */
    const char *hint = session && SSL_get_peer_cert_chain(session) ? "; does it need redis_cert?"
                       : has_sent                                  ? "; does it need rediss://?"
                                                                   : "";
    return sleet_link_fail(database, SLEET_LINK_BROKEN, "%s%s", failure,
                           BIO_number_read(link->stream) == 0 ? hint : "");
}

static sleet_link_state refuse(sleet_database *database, const char *said)
{
    static const char *const meanings[][2] = {
        {"MOVED", "it is a Redis Cluster, which is not supported"},
        {"CLUSTERDOWN", "it is a Redis Cluster, which is not supported"},
        {"READONLY", "it is a replica; name the primary"},
        {"NOAUTH", "it needs a password, as in redis://:PASSWORD@host"},
        /* This one would repeat the command's arguments, such as the password. */
        {"ERR unknown command", "it runs no scripts. If it is a Sentinel, which is not supported, "
                                "name the primary and its replicas instead"}};
    for (size_t i = 0; i < SLEET_COUNT(meanings); i++)
        if (strncmp(said, meanings[i][0], strlen(meanings[i][0])) == 0)
            said = meanings[i][1];
    return sleet_link_fail(database, SLEET_LINK_REFUSED, "%s", said);
}

/* SLEET_LINK_ANSWERED once the output is sent and its reply is read. */
static sleet_link_state exchange(redis_client *client, connection *link)
{
    sleet_database *database = &client->database;
    void *reply = NULL;
    while (!reply) {
        char input[16384];
        bool sending = link->sent < link->length;
        errno = 0;
        int moved =
            sending ? BIO_write(link->stream, link->output + link->sent, link->length - link->sent)
                    : BIO_read(link->stream, input, sizeof input);
        if (moved <= 0)
            return wait_or_fail(database, link);
        if (sending)
            link->sent += moved;
        else if (redisReaderFeed(link->reader, input, (size_t)moved) != REDIS_OK ||
                 redisReaderGetReply(link->reader, &reply) != REDIS_OK)
            return sleet_link_fail(database, SLEET_LINK_REFUSED, "it does not speak as Redis does");
    }
    redisFreeCommand(link->output);
    link->output = NULL;
    freeReplyObject(client->reply);
    client->reply = reply;
    return client->reply->type == REDIS_REPLY_ERROR ? refuse(database, client->reply->str)
                                                    : SLEET_LINK_ANSWERED;
}

static sleet_link_state step(sleet_database *database, const void *command)
{
    redis_client *client = (redis_client *)database;
    connection *link = database->client;
    ERR_clear_error();
    for (;; link->stage++) {
        if (!link->output && !write_next(client, link, command))
            return sleet_link_fail(database, SLEET_LINK_BROKEN, "out of memory");
        sleet_link_state state = exchange(client, link);
        if (state != SLEET_LINK_ANSWERED || link->stage == READY)
            return state;
    }
}

static void disconnect(void *client)
{
    connection *link = client;
    BIO_free_all(link->stream);
    ERR_clear_error();
    if (link->reader)
        redisReaderFree(link->reader);
    redisFreeCommand(link->output);
    free(link);
}

/* A part of a URI, with its %XX decoded; NULL if it is empty. */
static char *decode(const char *from, const char *end, const char **fault)
{
    char *text = from < end ? calloc(1, (size_t)(end - from) + 1) : NULL, *to = text;
    for (; to && from < end; to++, from++) {
        *to = *from;
        if (*from != '%')
            continue;
        if (!isxdigit((unsigned char)from[1]) || !isxdigit((unsigned char)from[2]) ||
            !(*to = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16)))
            *fault = "write a % in the user or the password as %25";
        from += 2;
    }
    return text;
}

/* Returns what is wrong, or NULL. */
static const char *read_address(redis_client *client, const char *address)
{
    const char *text = strstr(address, "://") + 3, *at = strchr(text, '@'), *fault = NULL;
    client->has_tls = strncmp(address, "rediss:", 7) == 0;
    if (strchr(text, '?'))
        return "it takes no parameters after a ?";
    if (at) { /* As in redis-cli, what has no colon is the password. */
        const char *colon = memchr(text, ':', (size_t)(at - text));
        client->user = colon ? decode(text, colon, &fault) : NULL;
        client->password = decode(colon ? colon + 1 : text, at, &fault);
        text = at + 1;
    }
    sleet_database *database = &client->database;
    for (bool more = true; more && !fault; text += *text != '\0') {
        if (database->host_count == SLEET_DATABASE_HOSTS_MAX)
            return "it has more than 16 hosts";
        fault = sleet_endpoint_read(&text, 6379, database->hosts[database->host_count++].name);
        more = *text == ',';
    }
    if (!fault && (text[strspn(text, "0123456789")] || strlen(text) >= sizeof client->number))
        return "only a database's number may follow the hosts";
    snprintf(client->number, sizeof client->number, "%.9s", *text ? text : "0");
    return fault;
}

static char *copy_setting(const sleet_store_settings *settings, const char *name)
{
    const char *value = sleet_store_setting(settings, name);
    return *value ? strdup(value) : NULL;
}

int sleet_redis_open(redis_client *client, const sleet_store_settings *settings, sleet_error *error)
{
    static const sleet_driver driver = {"Redis", start, step, disconnect};
    int status = sleet_database_open(&client->database, &driver, settings, error);
    if (status != 0)
        return status;
    const char *fault = read_address(client, settings->address);
    if (fault)
        return sleet_fail(error, SLEET_EINVAL,
                          "registry: expected redis://[user:password@]host[:port][/db]: %s", fault);
    client->ca = copy_setting(settings, "redis_ca");
    client->certificate = copy_setting(settings, "redis_cert");
    client->key = copy_setting(settings, "redis_key");
    if (!client->has_tls && (client->ca || client->certificate || client->key))
        return sleet_fail(error, SLEET_EINVAL, "redis_ca, redis_cert and redis_key need rediss://");

    sleet_guard_enter(&client->database.guard);
    ERR_clear_error();
    if (client->has_tls && (fault = load_tls(client)))
        status = sleet_fail(error, SLEET_EIO, "cannot read %s: %s", fault, last_failure());
    sleet_guard_leave(&client->database.guard);
    return status;
}

void sleet_redis_close(redis_client *client)
{
    sleet_database_close(&client->database);
    if (client->tls) {
        sleet_guard_enter(&client->database.guard);
        SSL_CTX_free(client->tls);
        sleet_guard_leave(&client->database.guard);
    }
    freeReplyObject(client->reply);
    char *texts[] = {client->user, client->password, client->ca, client->certificate, client->key};
    for (size_t i = 0; i < SLEET_COUNT(texts); i++)
        free(texts[i]);
}
