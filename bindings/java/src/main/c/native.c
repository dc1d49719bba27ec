/* The methods of sleet.Native. Each is one call of libsleet, and returns its code if it fails.
 *
 * Text crosses as UTF-8 in byte arrays, since JNI's own strings have another encoding. No method
 * takes a critical section, so none holds up the garbage collector.
 */
#include <jni.h>
#include <sleet_inline.h>
#include <string.h>

#define UNUSED __attribute__((unused))
#define METHOD(result, name, ...)                                                             \
    JNIEXPORT result JNICALL Java_sleet_Native_##name(UNUSED JNIEnv *env, UNUSED jclass type, \
                                                      __VA_ARGS__)

#define LENGTH(array) ((jsize)(sizeof(array) / sizeof *(array)))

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

METHOD(void, explain, jlong gen, jint code, jbyteArray message)
{
    sleet_error error;
    sleet_explain(pointer(gen), code, &error);
    copy_out(env, message, error.message);
}

METHOD(jint, describe, jlong gen, jlongArray streams_and_timeout)
{
    sleet_description description = {0};
    int status = sleet_describe(pointer(gen), &description, sizeof description);
    jlong numbers[] = {description.streams, description.timeout_ns};
    (*env)->SetLongArrayRegion(env, streams_and_timeout, 0, LENGTH(numbers), numbers);
    return status;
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

METHOD(jlong, streamNext, jlong gen, jlong stream)
{
    return sleet_stream_next(pointer(gen), pointer(stream));
}

static jlong stream_try_next(jlong gen, jlong stream)
{
    int64_t id = sleet_stream_next_quick(pointer(stream));
    return id ? id : sleet_stream_try_next(pointer(gen), pointer(stream));
}

METHOD(jlong, streamTryNext, jlong gen, jlong stream)
{
    return stream_try_next(gen, stream);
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

METHOD(jstring, format, jlong id, jint form)
{
    char text[SLEET_ID_TEXT_SIZE];
    int length = sleet_format(id, (sleet_form)form, text, sizeof text);
    return length < 0 ? NULL : (*env)->NewStringUTF(env, text);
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
