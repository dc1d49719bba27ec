package sleet;

import java.lang.ref.Reference;

/**
 * Mints Snowflake IDs that never repeat. One generator serves all threads.
 *
 * <pre>{@code
 * try (Generator ids = Generator.open("datacenter=3 machine=9")) {
 *   long order = ids.nextId();
 * }
 * }</pre>
 *
 * <p>Every failure is a {@link SleetException}.
 */
public final class Generator implements AutoCloseable {
  final long timeoutNanos;

  private final long gen;
  private final Layout layout;
  private final IdStream[] streams;
  private final IdStream first;

  private Generator(String options) {
    layout = Layout.of(options);
    byte[] message = Native.newText();
    long opened = Native.check(Native.open(Native.optionsToC(options), message), message);
    gen = opened;
    Native.CLEANER.register(this, () -> Native.close(opened));
    try {
      long[] streamsAndTimeout = new long[2];
      check(Native.describe(gen, streamsAndTimeout));
      timeoutNanos = streamsAndTimeout[1];
      // Finding a stream may wait or fail, so it is done here and not in stream().
      streams = new IdStream[(int) Math.max(streamsAndTimeout[0], 1)];
      for (int key = 0; key < streams.length; key++) {
        streams[key] = new IdStream(this, gen, check(Native.streamFind(gen, key)));
      }
    } catch (SleetException e) {
      close();
      throw e;
    }
    first = streams[0];
  }

  /**
   * Claims a machine ID, and waits until the clock has passed all that its last holder can have
   * minted.
   *
   * @param options such as {@code "datacenter=3 machine=9"}: see sleet-options(7)
   */
  public static Generator open(String options) {
    return VirtualThreads.call(() -> new Generator(options));
  }

  /** Returns an ID above all that any caller has had from this method. It is stream 0's. */
  public long nextId() {
    return first.nextId();
  }

  /** Returns an ID, or -1 where {@link #nextId} would wait for the clock. */
  public long tryNextId() {
    return first.tryNextId();
  }

  /** Fills the array with rising IDs of stream 0. */
  public void nextIds(long[] ids) {
    first.nextIds(ids);
  }

  /**
   * Returns an ID above all that this thread has had from this method. Threads do not contend, and
   * their IDs are ordered only by tick. A virtual thread gets {@link #nextId}, since it may move to
   * another carrier.
   */
  public long nextIdPerThread() {
    if (VirtualThreads.onOne()) {
      return nextId();
    }
    long id = Native.next(gen);
    Reference.reachabilityFence(this);
    return check(id);
  }

  /** Returns stream {@code key % streams}, taking the key as unsigned. It allocates nothing. */
  public IdStream stream(long key) {
    // Long.remainderUnsigned allocates for a negative key before Java 16.
    long count = streams.length;
    return streams[(int) (((key >>> 1) % count * 2 + (key & 1)) % count)];
  }

  /** Returns the layout of this generator's IDs. It can be used after {@link #close} too. */
  public Layout layout() {
    return layout;
  }

  /** Returns the generator's health. */
  public Statistics statistics() {
    long[] numbers = new long[Statistics.NUMBERS];
    byte[] lastError = Native.newText();
    byte[] keeperHost = Native.newText();
    int status = Native.stats(gen, numbers, lastError, keeperHost);
    Reference.reachabilityFence(this);
    check(status);
    return new Statistics(numbers, Native.fromC(lastError), Native.fromC(keeperHost));
  }

  /** Returns the statistics in Prometheus text format. */
  public String metrics() {
    byte[] page = new byte[0];
    while (true) {
      int length = Native.metrics(gen, page);
      Reference.reachabilityFence(this);
      if (check(length) < page.length) {
        return Native.fromC(page);
      }
      page = new byte[2 * length];
    }
  }

  /**
   * Frees the machine ID. Threads that still mint get {@code ECLOSED}. The memory is freed later,
   * once the generator and its streams are unreachable. Closing again does nothing.
   */
  @Override
  public void close() {
    VirtualThreads.call(
        () -> {
          Native.shutdown(gen);
          Reference.reachabilityFence(this);
          return null;
        });
  }

  /** Returns the result, unless it is an error code. */
  long check(long result) {
    if (result < 0) {
      throw failure((int) result);
    }
    return result;
  }

  private SleetException failure(int code) {
    byte[] message = Native.newText();
    Native.explain(gen, code, message);
    Reference.reachabilityFence(this);
    return new SleetException(code, Native.fromC(message));
  }
}
