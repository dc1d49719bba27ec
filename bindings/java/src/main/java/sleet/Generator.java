package sleet;

import java.lang.ref.Reference;
import java.time.Duration;
import java.util.Arrays;

/**
 * Mints Snowflake IDs that never repeat. One generator serves all threads. It is also its own
 * stream 0, whose IDs rise whichever thread asks.
 *
 * <pre>{@code
 * try (Generator ids = Generator.open("machine=auto")) {
 *   long order = ids.nextId();
 * }
 * }</pre>
 *
 * <p>Every failure is a {@link SleetException}.
 */
public final class Generator extends IdStream implements AutoCloseable {
  private final Layout layout;
  private final IdStream[] streams;

  private Generator(Layout layout, long gen, long[] addresses, long[] description) {
    super(null, gen, addresses[0], description);
    this.layout = layout;
    streams = new IdStream[addresses.length];
    Arrays.setAll(
        streams, key -> key == 0 ? this : new IdStream(this, gen, addresses[key], description));
    Owner.register(this, () -> Native.close(gen));
  }

  /**
   * Claims a machine ID, and waits until the clock has passed all that its last holder can have
   * minted.
   *
   * @param options such as {@code "datacenter=3 machine=9"}: see sleet-options(7)
   */
  public static Generator open(String options) {
    return VirtualThreads.call(() -> claim(options));
  }

  private static Generator claim(String options) {
    Layout layout = Layout.of(options);
    byte[] message = Native.newText();
    long gen = Native.check(Native.open(Native.optionsToC(options), message), message);
    try {
      long[] description = new long[Native.DESCRIPTION_LENGTH];
      Native.checkMinting(gen, Native.describe(gen, description), Native.NOW, 0);
      // Finding a stream may wait or fail, so it is done here and not in stream().
      long[] addresses = new long[(int) Math.max(description[Native.STREAMS], 1)];
      Arrays.setAll(
          addresses, key -> Native.checkMinting(gen, Native.streamFind(gen, key), Native.NOW, 0));
      return new Generator(layout, gen, addresses, description);
    } catch (SleetException e) {
      Native.close(gen);
      throw e;
    }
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

  /** With {@code clock=manual}: raises the time, in nanoseconds since 1970. It never goes back. */
  public void setTime(long unixNanos) {
    int status = Native.setTime(gen, unixNanos);
    Reference.reachabilityFence(this);
    if (status == SleetException.EINVAL) {
      throw new SleetException(
          status, "setTime needs clock=manual, and nanoseconds since 1970 that are past the epoch");
    }
    check(status);
  }

  /**
   * With {@code keeper=manual}: does the work of the generator's thread, which may wait for the
   * registry.
   *
   * @return how soon it must be called again
   */
  public Duration maintain() {
    long nanos = VirtualThreads.call(() -> Native.maintain(gen));
    Reference.reachabilityFence(this);
    return Duration.ofNanos(check(nanos));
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
   * Frees the machine ID. Threads that still mint get {@code ECLOSED}. The memory is freed by a
   * later {@link #open}, once the generator and its streams are unreachable. Closing again does
   * nothing.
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
}
