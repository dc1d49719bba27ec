package sleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.ref.Cleaner;

/**
 * The calls of libsleet, through {@code native.c}. A negative result is an error code.
 *
 * <p>An address is freed once its owner is unreachable. So each call that takes one is followed by
 * a {@code reachabilityFence} on the owner.
 */
final class Native {
  static final Cleaner CLEANER = Cleaner.create();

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

  static native long open(byte[] options, byte[] message);

  static native void shutdown(long gen);

  static native void close(long gen);

  static native void explain(long gen, int code, byte[] message);

  static native int describe(long gen, long[] streamsAndTimeout);

  static native int stats(long gen, long[] numbers, byte[] lastError, byte[] keeperHost);

  static native int metrics(long gen, byte[] page);

  static native long next(long gen);

  static native long streamFind(long gen, long key);

  static native long streamNext(long gen, long stream);

  static native long streamTryNext(long gen, long stream);

  static native long streamTryNextAddress();

  static native int streamTryNextBatch(long gen, long stream, long[] ids, int start);

  static native long layoutOpen(byte[] options, byte[] message);

  static native void layoutClose(long layout);

  static native int decode(long layout, long id, long[] fields);

  static native int range(long layout, long fromMs, long toMs, long[] ends, byte[] message);

  static native int shard(long id, int shards);

  static native String format(long id, int form);

  static native long parse(byte[] spelling, int form, byte[] message);
}
