/* The methods of sleet.Native. Each is one call of libsleet, and returns its code if it fails.
 *
 * Text crosses as UTF-8 in byte arrays, since JNI's own strings have another encoding. No method
 * takes a critical section, so none holds up the garbage collector.
 */
#include <jni.h>
#include <sleet_inline.h>
#include <stdbool.h>
#include <string.h>

#define UNUSED __attribute__((unused))
#define METHOD(result, name, ...)                                                             \
    JNIEXPORT result JNICALL Java_sleet_Native_##name(UNUSED JNIEnv *env, UNUSED jclass type, \
                                                      __VA_ARGS__)

#define LENGTH(array) ((jsize)(sizeof(array) / sizeof *(array)))

enum { NOW, AT, AFTER }; /* as in sleet.Native */

static void *pointer(jlong address)
{
    return (void *)(intptr_t)address; /* NOLINT(performance-no-int-to-ptr): Java has no pointers */
}

/* `bytes` is a fresh array, and so all zeros. */
static void copy_out(JNIEnv *env, jbyteArray bytes, const char *text)
{
    size_t length = strlen(text), room = (size_t)(*env)->GetArrayLength(env, bytes);
    (*env)->SetByteArrayRegion(env, bytes, 0, (jsize)(length < room ? length : room),
                               (const jbyte *)text);
}

static jint report(JNIEnv *env, jbyteArray message, const sleet_error *error)
{
    copy_out(env, message, error->message);
    return error->code;
}

/* NULL if memory ran out, and then an OutOfMemoryError is pending. */
static const char *borrow(JNIEnv *env, jbyteArray text)
{
    return (const char *)(*env)->GetByteArrayElements(env, text, NULL);
}

static void give_back(JNIEnv *env, jbyteArray text, const char *borrowed)
{
    (*env)->ReleaseByteArrayElements(env, text, (jbyte *)borrowed, JNI_ABORT);
}

/* ---- Generators ------------------------------------------------------------------------------ */

METHOD(jlong, open, jbyteArray options, jbyteArray message)
{
    const char *text = borrow(env, options);
    if (!text)
        return SLEET_EIO;
    sleet_error error;
    sleet *gen = sleet_open(text, &error);
    give_back(env, options, text);
    return gen ? (jlong)(intptr_t)gen : report(env, message, &error);
}

METHOD(void, shutdown, jlong gen)
{
    sleet_shutdown(pointer(gen));
}

METHOD(void, close, jlong gen)
{
    sleet_close(pointer(gen));
}

METHOD(void, explain, jlong gen, jint code, jint kind, jlong argument, jbyteArray message)
{
    sleet_error error;
    bool is_ahead =
        code == SLEET_ECLOCK && kind != NOW &&
        (kind == AT ? sleet_check_time : sleet_check_id)(pointer(gen), argument, &error);
    if (!is_ahead)
        sleet_explain(pointer(gen), code, &error);
    copy_out(env, message, error.message);
}

METHOD(jint, describe, jlong gen, jlongArray numbers)
{
    sleet_description description = {0};
    int status = sleet_describe(pointer(gen), &description, sizeof description);
    int64_t epoch_ms = sleet_layout_describe(sleet_layout_of(pointer(gen)))->epoch_ms;
    jlong values[] = {description.streams, description.timeout_ns,
                      epoch_ms < INT64_MAX / 1000000 ? epoch_ms * 1000000 : INT64_MAX};
    (*env)->SetLongArrayRegion(env, numbers, 0, LENGTH(values), values);
    return status;
}

METHOD(jint, setTime, jlong gen, jlong unix_ns)
{
    return sleet_set_time(pointer(gen), unix_ns);
}

METHOD(jlong, maintain, jlong gen)
{
    return sleet_maintain(pointer(gen));
}

METHOD(jint, warm, jlong gen, jlong stream)
{
    __builtin_prefetch(pointer(stream), 1);
    return sleet_warm(pointer(gen));
}

/* The numbers are in the order in which Statistics takes them. */
METHOD(jint, stats, jlong gen, jlongArray numbers, jbyteArray last_error, jbyteArray keeper_host)
{
    sleet_statistics now = {0};
    int status = sleet_stats(pointer(gen), &now, sizeof now);
    jlong values[] = {now.clock_offset_ns,        (jlong)now.steps_back, (jlong)now.steps_forward,
                      (jlong)now.waits,           (jlong)now.borrows,    now.fence_ns,
                      (jlong)now.registry_errors, (jlong)now.claims,     now.remaining_ms,
                      now.counter_in_use,         now.stalled,           now.keeping,
                      (jlong)now.takeovers,       now.keeper_pid};
    (*env)->SetLongArrayRegion(env, numbers, 0, LENGTH(values), values);
    if ((*env)->ExceptionCheck(env))
        return SLEET_EINVAL;
    copy_out(env, last_error, now.last_error);
    copy_out(env, keeper_host, now.keeper_host);
    return status;
}

METHOD(jint, metrics, jlong gen, jbyteArray page)
{
    size_t size = (size_t)(*env)->GetArrayLength(env, page);
    jbyte *text = (*env)->GetByteArrayElements(env, page, NULL);
    if (!text)
        return SLEET_EIO;
    int length = sleet_metrics(pointer(gen), (char *)text, size);
    (*env)->ReleaseByteArrayElements(env, page, text, 0);
    return length;
}

/* ---- Minting --------------------------------------------------------------------------------- */

METHOD(jlong, next, jlong gen)
{
    return sleet_next(pointer(gen));
}

METHOD(jlong, streamFind, jlong gen, jlong key)
{
    sleet_stream *stream;
    int status = sleet_stream_find(pointer(gen), (uint64_t)key, &stream);
    return status != 0 ? status : (jlong)(intptr_t)stream;
}

METHOD(jlong, streamNext, jlong gen, jlong stream, jint kind, jlong argument)
{
    return kind == AT      ? sleet_stream_next_at(pointer(gen), pointer(stream), argument)
           : kind == AFTER ? sleet_stream_next_after(pointer(gen), pointer(stream), argument)
                           : sleet_stream_next(pointer(gen), pointer(stream));
}

/* Inline, since a cold caller pays for each cache line of code. */
static inline __attribute__((always_inline)) jlong stream_try_next(jlong gen, jlong stream,
                                                                   jlong unix_ns)
{
    if (unix_ns < 0)
        return sleet_stream_try_next(pointer(gen), pointer(stream));
    /* The library has no call for a given time that never waits, but its quick path is one. */
    uint64_t id = sleet_stream_step(pointer(gen), pointer(stream), true, (uint64_t)unix_ns);
    return id ? (jlong)id : SLEET_EAGAIN;
}

METHOD(jlong, streamTryNext, jlong gen, jlong stream, jlong unix_ns)
{
    return stream_try_next(gen, stream, unix_ns);
}

/* For sleet.QuickCall. */
JNIEXPORT jlong JNICALL Java_sleet_Native_streamTryNextAddress(UNUSED JNIEnv *env,
                                                               UNUSED jclass type)
{
    return (jlong)(intptr_t)stream_try_next;
}

/* Fills some of `ids` from `start` on, and returns how many. */
METHOD(jint, streamTryNextBatch, jlong gen, jlong stream, jlongArray ids, jint start)
{
    int64_t some[1024];
    jsize left = (*env)->GetArrayLength(env, ids) - start;
    size_t wanted = (size_t)(left < LENGTH(some) ? left : LENGTH(some));
    jint count = (jint)sleet_stream_try_next_batch(pointer(gen), pointer(stream), some, wanted);
    if (count > 0)
        (*env)->SetLongArrayRegion(env, ids, start, count, some);
    return count;
}

/* ---- Reading IDs ----------------------------------------------------------------------------- */

METHOD(jlong, layoutOpen, jbyteArray options, jbyteArray message)
{
    const char *text = borrow(env, options);
    if (!text)
        return SLEET_EIO;
    sleet_error error;
    sleet_layout *layout = sleet_layout_open(text, &error);
    give_back(env, options, text);
    return layout ? (jlong)(intptr_t)layout : report(env, message, &error);
}

METHOD(void, layoutClose, jlong layout)
{
    sleet_layout_close(pointer(layout));
}

METHOD(jint, decode, jlong layout, jlong id, jlongArray fields)
{
    sleet_parts parts = {0};
    int status = sleet_decode(pointer(layout), id, &parts);
    jlong values[] = {parts.unix_ms, parts.datacenter, parts.machine, parts.sequence};
    (*env)->SetLongArrayRegion(env, fields, 0, LENGTH(values), values);
    return status;
}

METHOD(jint, range, jlong layout, jlong from_ms, jlong to_ms, jlongArray ends, jbyteArray message)
{
    int64_t ids[2];
    sleet_error error;
    if (sleet_range(pointer(layout), from_ms, to_ms, &ids[0], &ids[1], &error) != 0)
        return report(env, message, &error);
    (*env)->SetLongArrayRegion(env, ends, 0, LENGTH(ids), ids);
    return 0;
}

METHOD(jint, shard, jlong id, jint shards)
{
    return sleet_shard(id, shards);
}

/* Returns the text's length, and writes it only if it fits. */
METHOD(jint, format, jlong id, jint form, jbyteArray array, jobject direct, jint start, jint room)
{
    char text[SLEET_ID_TEXT_SIZE];
    int length = sleet_format(id, (sleet_form)form, text, sizeof text);
    if (length < 0 || length > room)
        return length;
    if (array)
        (*env)->SetByteArrayRegion(env, array, start, length, (const jbyte *)text);
    else
        memcpy((char *)(*env)->GetDirectBufferAddress(env, direct) + start, text, (size_t)length);
    return length;
}

METHOD(jlong, parse, jbyteArray spelling, jint form, jbyteArray message)
{
    size_t length = (size_t)(*env)->GetArrayLength(env, spelling);
    const char *text = borrow(env, spelling);
    if (!text)
        return SLEET_EIO;
    sleet_error error;
    int64_t id = sleet_parse(text, length, (sleet_form)form, &error);
    give_back(env, spelling, text);
    return id < 0 ? report(env, message, &error) : id;
}
