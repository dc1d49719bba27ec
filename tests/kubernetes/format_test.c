/* The Kubernetes module's addresses, settings, names and records. It connects to nothing. */
#include <stdio.h>
#include <stdlib.h>

#include "apiserver.h"
#include "modules/common/fields.h"
#include "modules/kubernetes/lease.h"

static kube_api api;
static char token_path[256];

static void write_token(const char *bytes, size_t length)
{
    FILE *file = fopen(token_path, "we");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

/* Both files are always named, so a pod's own are never read. */
static int open_api(const char *address, const char *server)
{
    sleet_kube_close_api(&api);
    api = (kube_api){0};
    sleet_store_settings settings = settings_for(address, 1000);
    bool plain = strncmp(server, "http:", strlen("http:")) == 0;
    settings.options = (sleet_given_option[]){{"kubernetes_server", server},
                                              {"kubernetes_ca", plain ? "" : "/dev/null"},
                                              {"kubernetes_token_file", token_path},
                                              {0}};
    last_error = (sleet_error){0};
    int status = sleet_kube_open_api(&settings, &api, &last_error);
    assert_null(strstr(last_error.message, "hunter2"));
    return status;
}

static int start(void)
{
    snprintf(token_path, sizeof token_path, "%s/hunter2", test_directory());
    write_token("hunter2", strlen("hunter2"));
    return unsetenv("KUBERNETES_SERVICE_HOST") || unsetenv("KUBERNETES_SERVICE_PORT");
}

TEST(reads_addresses_and_servers)
{
    assert_int_equal(open_api("kubernetes://team-1/ids/", "https://api.test/k8s/clusters/c-1/"), 0);
    assert_string_equal(api.space, "team-1");
    assert_string_equal(api.name, "ids");
    assert_string_equal(api.http.endpoints->name, "api.test:443");
    assert_string_equal(api.base, "/k8s/clusters/c-1");

    assert_int_equal(open_api("kubernetes://a/b", ""), SLEET_EINVAL);
    assert_contains(last_error.message, "this is no pod");
    setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
    setenv("KUBERNETES_SERVICE_PORT", "6443", 1);
    assert_int_equal(open_api("kubernetes://a/b", ""), 0);
    assert_string_equal(api.http.endpoints->name, "[::1]:6443");
    assert_true(api.http.tls);
}

TEST(refuses_malformed_ones)
{
    char long_name[100];
    snprintf(long_name, sizeof long_name, "kubernetes://a/%064d", 0);
    const char *addresses[] = {"kubernetes://",
                               "kubernetes://a",
                               "kubernetes://a/",
                               "kubernetes:///b",
                               "kubernetes://a/b/c",
                               "kubernetes://A/b",
                               "kubernetes://a/b.c",
                               "kubernetes://a/-b",
                               "kubernetes://a-/b",
                               "kubernetes://a/b?c",
                               "kubernetes://me:hunter2@a/b",
                               long_name};
    for (size_t i = 0; i < COUNT(addresses); i++) {
        assert_int_equal(open_api(addresses[i], "https://api.test"), SLEET_EINVAL);
        assert_contains(last_error.message, "NAMESPACE/NAME");
    }
    const char *servers[][2] = {
        {"api.test:6443", "must start with"},  {"https://", "each host"},
        {"https://api.test:0", "port"},        {"https://me:hunter2@api.test", "no user"},
        {"https://a.test,b.test", "its path"}, {"https://api.test/?token=hunter2", "its path"},
        {"http://api.test", "loopback"},       {"http://127.0.0.1.test", "loopback"},
    };
    for (size_t i = 0; i < COUNT(servers); i++) {
        assert_int_equal(open_api("kubernetes://a/b", servers[i][0]), SLEET_EINVAL);
        assert_contains(last_error.message, servers[i][1]);
    }
}

#define WRITE_TOKEN(literal) write_token(literal, sizeof(literal) - 1)

TEST(reads_a_token_as_editors_save_it_or_says_why_not)
{
    WRITE_TOKEN("\xef\xbb\xbf hunter2 \r\n\r\n");
    assert_int_equal(open_api("kubernetes://a/b", "http://127.0.0.1"), 0);
    const char *token;
    assert_int_equal(sleet_kube_find_token(&api.token, &token), strlen("hunter2"));
    assert_memory_equal(token, "hunter2", strlen("hunter2"));

    const char *wrong[] = {"", "hunter2\r\nX-Header: 1", "token: hunter2", "\xff\xfeh"};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        write_token(wrong[i], strlen(wrong[i]));
        assert_int_equal(open_api("kubernetes://a/b", "https://api.test"), SLEET_EINVAL);
        assert_contains(last_error.message, "must hold one token");
    }
    WRITE_TOKEN("h\0u\0n\0");
    assert_int_equal(open_api("kubernetes://a/b", "https://api.test"), SLEET_EINVAL);
    assert_int_equal(remove(token_path), 0);
    assert_int_equal(open_api("kubernetes://a/b", "https://api.test"), SLEET_EIO);
    assert_contains(last_error.message, "kubernetes_token_file: No such file");
}

/* Clusters hold Leases like those of the sample. They must stay readable. */
static const sleet_record expected[] = {
    {{3, 9, SLEET_NODE_HELD, 1767225610000, 1767225600000, 4711, "web-1", "order service",
      "/dev/shm/ids", 0},
     81985529216486895,
     .until_ms = 1767225610020},
    {{3, 10, SLEET_NODE_FREE, .mark_ms = 1767225600123}, .nonce = 0},
    {{0, 4294967295, SLEET_NODE_RESERVED, 0, 5, 6, "", "100%\n\xff", "", 0}, .nonce = 7},
};

TEST(writes_the_records_of_the_stored_sample)
{
    json_t *list = json_load_file(SAMPLE, 0, NULL);
    const json_t *items = json_object_get(list, "items");
    assert_int_equal(json_array_size(items), COUNT(expected) + 1);
    char text[SLEET_HEADER_TEXT_SIZE];
    for (size_t i = 0; i < COUNT(expected); i++) {
        sleet_write_record(&expected[i], text);
        assert_string_equal(text, sleet_kube_record_text(json_array_get(items, i)));
    }
    json_decref(list);
}

TEST(no_cut_or_altered_record_is_accepted)
{
    for (size_t i = 0; i < COUNT(expected); i++) {
        char text[SLEET_RECORD_TEXT_SIZE];
        sleet_write_record(&expected[i], text);
        for (char *letter = text; *letter; letter++) {
            char right = *letter;
            for (int byte = 0; byte < 256; byte++) {
                sleet_record record = {0};
                *letter = (char)byte;
                sleet_read_record(text, &record);
                assert_int_equal(record.node.state == SLEET_NODE_DAMAGED, *letter != right);
            }
            *letter = right;
        }
    }
}

int main(void)
{
    return start() || test_run_all();
}
