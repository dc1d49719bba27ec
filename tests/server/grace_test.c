/* A generator is closed, and its last ID taken for `after`, only once no worker can still use it.
 */
#include <pthread.h>
#include <semaphore.h>

#include "service/service.h"
#include "support/support.h"

static service old, fresh;
static sem_t entered;

static void *mint_slowly(void *seen)
{
    service_join();
    *(const service **)seen = service_enter();
    sem_post(&entered);
    test_sleep_ms(100);
    service_leave(3, 42);
    service_quit();
    return NULL;
}

TEST(publishing_waits_for_a_reader_and_gets_its_last_id)
{
    pthread_t reader;
    const service *seen = NULL;
    sem_init(&entered, 0, 0);
    assert_int_equal(service_publish(&old), 0);
    assert_int_equal(pthread_create(&reader, NULL, mint_slowly, &seen), 0);
    sem_wait(&entered);
    int64_t highest = service_publish(&fresh);
    pthread_join(reader, NULL);
    assert_ptr_equal(seen, &old);
    assert_int_equal(highest, 42);
}
