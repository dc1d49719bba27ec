/* The etcd module's addresses, settings, keys and values. Needs no etcd. */
#include <stdio.h>
#include <stdlib.h>

#include "modules/etcd/client.h"
#include "modules/etcd/wire.h"
#include "support/stores.h"

TEST(reads_addresses)
{
    static etcd_client client;
    sleet_store_settings settings =
        settings_for("etcds://a.example:2379,127.0.0.1:01,[::1]:65535/team/ids/", 1000);
    assert_int_equal(sleet_etcd_open_client(&settings, &client, NULL), 0);
    assert_true(client.http.tls);
    assert_int_equal(client.http.endpoint_count, 3);
    assert_string_equal(client.http.endpoints[0].name, "a.example:2379");
    assert_string_equal(client.http.endpoints[1].name, "127.0.0.1:1");
    assert_string_equal(client.http.endpoints[2].name, "[::1]:65535");
    assert_string_equal(client.prefix, "/team/ids");
    sleet_etcd_close_client(&client);
}

static void assert_refused(const sleet_store_settings *settings, int code, const char *cause)
{
    sleet_store *store;
    sleet_error error;
    assert_int_equal(tested->open(settings, &store, &error), code);
    assert_contains(error.message, cause);
    assert_null(strstr(error.message, "hunter2"));
}

TEST(refuses_malformed_addresses)
{
    char long_prefix[300], long_host[300], many[300];
    snprintf(long_prefix, sizeof long_prefix, "etcd://a:1/%0200d", 0);
    snprintf(long_host, sizeof long_host, "etcd://%0254d:1/p", 0);
    char *end = stpcpy(many, "etcd://");
    for (int i = 0; i < HTTP_ENDPOINTS_MAX; i++)
        end = stpcpy(end, "a:1,");
    stpcpy(end, "a:1/p");

    const char *cases[][2] = {
        {"etcd://", "each host is"},
        {"etcd:///p", "each host is"},
        {"etcd://:1/p", "each host is"},
        {"etcd://a:1,/p", "each host is"},
        {"etcd://[::1/p", "each host is"},
        {"etcd://[x]:1/p", "each host is"},
        {"etcd://a", "needs a port"},
        {"etcd://a/p", "needs a port"},
        {"etcd://a:/p", "needs a port"},
        {"etcd://a:0/p", "needs a port"},
        {"etcd://a:65536/p", "needs a port"},
        {"etcd://a:1x/p", "needs a port"},
        {"etcd://a b:1/p", "needs a port"},
        {"etcd://[::1]1/p", "needs a port"},
        {"etcd://a:1", "needs a prefix"},
        {"etcd://a:1/", "needs a prefix"},
        {"etcd://a:1//p", "single slashes"},
        {"etcd://a:1/p?password=hunter2", "takes letters"},
        {"etcd://root:hunter2@a:1/p", "etcd_password_file"},
        {"etcd://root:1/hunter2@a:1/p", "etcd_password_file"},
        {"http://a:1/p", "must start with"},
        {long_prefix, "longer than 200"},
        {long_host, "each host is"},
        {many, "more than 16"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        sleet_store_settings settings = settings_for(cases[i][0], 1000);
        assert_refused(&settings, SLEET_EINVAL, cases[i][1]);
    }
}

TEST(refuses_credentials_that_cannot_work)
{
    unsetenv("SLEET_ETCD_PASSWORD");
    enum { CA, CERT, KEY, USER, PASSWORD_FILE };
    sleet_given_option options[] = {{"etcd_ca", ""},   {"etcd_cert", ""},          {"etcd_key", ""},
                                    {"etcd_user", ""}, {"etcd_password_file", ""}, {0}};
    sleet_store_settings settings = settings_for("etcd://a:1/p", 1000);
    settings.options = options;
    options[CA].value = "/absent/ca.pem";
    assert_refused(&settings, SLEET_EINVAL, "etcds://");
    settings.address = "etcds://a:1/p";
    assert_refused(&settings, SLEET_EIO, "etcd_ca /absent/ca.pem: No such file");
    options[CA].value = "";
    options[KEY].value = "-----BEGIN hunter2";
    assert_refused(&settings, SLEET_EINVAL, "needs etcd_cert");
    options[CERT].value = "/dev/null";
    assert_refused(&settings, SLEET_EINVAL, "not its text");

    options[CERT].value = options[KEY].value = "";
    options[PASSWORD_FILE].value = "hunter2";
    assert_refused(&settings, SLEET_EINVAL, "needs etcd_user");
    options[USER].value = "sleet";
    assert_refused(&settings, SLEET_EIO, "etcd_password_file: No such file");
    options[PASSWORD_FILE].value = "/dev/zero";
    assert_refused(&settings, SLEET_EINVAL, "NUL");
    options[PASSWORD_FILE].value = "";
    assert_refused(&settings, SLEET_EINVAL, "needs a password");
    setenv("SLEET_ETCD_PASSWORD", "hunter2\xff", 1);
    assert_refused(&settings, SLEET_EINVAL, "UTF-8");
    char password[2000];
    snprintf(password, sizeof password, "hunter2%01018d", 0);
    setenv("SLEET_ETCD_PASSWORD", password, 1);
    assert_refused(&settings, SLEET_EINVAL, "longer than 1024");
}

/* Registries in use hold values like these. They must stay readable. */
static const struct {
    etcd_key_kind kind;
    const char *key;
    const char *value;
    sleet_node node;
} samples[] = {
    {ETCD_MARK,
     "/sleet/@0/0000000003/0000000009/mark",
     "version=1 mark=1767225610000 check=b9c8b288",
     {3, 9, SLEET_NODE_FREE, 1767225610000, 0, 0, "", "", "", 0}},
    {ETCD_CLAIM,
     "/sleet/@0/0000000003/0000000009/claim",
     "version=1 since=1767225600000 pid=4711 host=web-1 label=order%20service check=4c22921b",
     {3, 9, SLEET_NODE_HELD, 0, 1767225600000, 4711, "web-1", "order service", "", 0}},
    {ETCD_MARK,
     "/sleet/@0/0000000000/4294967295/mark",
     "version=1 mark=0 since=5 pid=6 host= label=100%25%0A%FF check=88a94b09",
     {0, 4294967295, SLEET_NODE_RESERVED, 0, 5, 6, "", "100%\n\xff", "", 0}},
    {ETCD_SHARE,
     "/sleet/@0/0000000003/0000000009/share",
     "version=1 share=/dev/shm/my%20ids check=7283fc8e",
     {3, 9, SLEET_NODE_FREE, 0, 0, 0, "", "", "/dev/shm/my ids", 0}},
};

TEST(reads_and_writes_the_stored_samples)
{
    for (size_t i = 0; i < COUNT(samples); i++) {
        const sleet_node *expected = &samples[i].node;
        char key[ETCD_KEY_SIZE], value[ETCD_VALUE_SIZE];
        sleet_etcd_node_key("/sleet", 0, expected->datacenter, expected->machine, samples[i].kind,
                            key);
        assert_string_equal(key, samples[i].key);
        sleet_etcd_write_value(expected, samples[i].kind, value);
        assert_string_equal(value, samples[i].value);

        sleet_node node;
        etcd_key_kind kind;
        assert_true(sleet_etcd_parse_value(value, samples[i].kind, &node));
        assert_true(sleet_etcd_parse_key(key, "/sleet", 0, &node.datacenter, &node.machine, &kind));
        assert_int_equal(kind, samples[i].kind);
        assert_int_equal(node.datacenter, expected->datacenter);
        assert_int_equal(node.machine, expected->machine);
        assert_int_equal(node.state, expected->state);
        assert_int_equal(node.mark_ms, expected->mark_ms);
        assert_string_equal(node.label, expected->label);
        assert_string_equal(node.share, expected->share);
    }
}

TEST(no_cut_or_altered_value_is_accepted)
{
    for (size_t i = 0; i < COUNT(samples); i++) {
        sleet_node node;
        for (size_t at = 0; samples[i].value[at]; at++) {
            char value[ETCD_VALUE_SIZE];
            snprintf(value, sizeof value, "%s", samples[i].value);
            for (int byte = 0; byte < 256; byte++) {
                value[at] = (char)byte;
                assert_int_equal(sleet_etcd_parse_value(value, samples[i].kind, &node),
                                 value[at] == samples[i].value[at]);
            }
        }
        etcd_key_kind other = samples[i].kind == ETCD_MARK ? ETCD_CLAIM : ETCD_MARK;
        assert_false(sleet_etcd_parse_value(samples[i].value, other, &node));
    }
}

TEST(spells_bytes_as_rfc_4648_does)
{
    const char *pairs[][2] = {{"", ""},        {"f", "Zg=="},        {"fo", "Zm8="},
                              {"foo", "Zm9v"}, {"foob", "Zm9vYg=="}, {"\xfb\xff", "+/8="}};
    char text[5];
    for (size_t i = 0; i < COUNT(pairs); i++) {
        json_t *object = json_pack("{s:o}", "value", sleet_etcd_bytes(pairs[i][0]));
        assert_string_equal(json_string_value(json_object_get(object, "value")), pairs[i][1]);
        assert_true(sleet_etcd_read_bytes(object, "value", text, sizeof text));
        assert_string_equal(text, pairs[i][0]);
        json_decref(object);
    }
    const char *refused[] = {"Zm9vYmE=", "ZgBm", "Zg", "Z!==", "Zg==Zg=="};
    for (size_t i = 0; i < COUNT(refused); i++) {
        json_t *object = json_pack("{s:s}", "value", refused[i]);
        assert_false(sleet_etcd_read_bytes(object, "value", text, sizeof text));
        json_decref(object);
    }
}
