package sleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/**
 * The calls of libsleet, through {@code native.c}. A negative result is an error code.
 *
 * <p>An address is freed once its owner is unreachable. So each call that takes one is followed by
 * a {@code reachabilityFence} on the owner.
 */
final class Native {
  // What an ID is asked for: now, at a given time, or after a given ID.
  static final int NOW = 0;
  static final int AT = 1;
  static final int AFTER = 2;

  // The numbers that describe() gives.
  static final int STREAMS = 0;
  static final int TIMEOUT_NANOS = 1;
  static final int EPOCH_NANOS = 2;
  static final int DESCRIPTION_LENGTH = 3;

  static {
    Loader.load();
  }

  private Native() {}

  /** Room for any message of the library. */
  static byte[] newText() {
    return new byte[256];
  }

  static String fromC(byte[] text) {
    int length = 0;
    while (length < text.length && text[length] != 0) {
      length++;
    }
    return new String(text, 0, length, UTF_8);
  }

  static byte[] optionsToC(String options) {
    if (options.indexOf('\0') >= 0) {
      throw new SleetException(SleetException.EINVAL, "the options contain a NUL character");
    }
    return (options + '\0').getBytes(UTF_8);
  }

  /** Returns the result, unless it is an error code. */
  static long check(long result, byte[] message) {
    if (result < 0) {
      throw new SleetException((int) result, fromC(message));
    }
    return result;
  }

  /** The same for a call on a generator, whose message is only looked up after a failure. */
  static long checkMinting(long gen, long result, int kind, long argument) {
    if (result >= 0) {
      return result;
    }
    byte[] message = newText();
    explain(gen, (int) result, kind, argument, message);
    return check(result, message);
  }

  static native long open(byte[] options, byte[] message);

  static native void shutdown(long gen);

  static native void close(long gen);

  static native void explain(long gen, int code, int kind, long argument, byte[] message);

  static native int describe(long gen, long[] description);

  static native int setTime(long gen, long unixNanos);

  static native long maintain(long gen);

  static native int warm(long gen, long stream);

  static native int stats(long gen, long[] numbers, byte[] lastError, byte[] keeperHost);

  static native int metrics(long gen, byte[] page);

  static native long next(long gen);

  static native long streamFind(long gen, long key);

  static native long streamNext(long gen, long stream, int kind, long argument);

  /** Never waits. A negative time stands for now. */
  static native long streamTryNext(long gen, long stream, long unixNanos);

  static native long streamTryNextAddress();

  static native int streamTryNextBatch(long gen, long stream, long[] ids, int start);

  static native long layoutOpen(byte[] options, byte[] message);

  static native void layoutClose(long layout);

  static native int decode(long layout, long id, long[] fields);

  static native int range(long layout, long fromMs, long toMs, long[] ends, byte[] message);

  static native int shard(long id, int shards);

  /** Writes to the array or, if that is null, to the direct buffer. */
  static native int format(long id, int form, byte[] array, ByteBuffer direct, int start, int room);

  static native long parse(byte[] spelling, int form, byte[] message);
}
