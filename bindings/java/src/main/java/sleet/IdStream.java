package sleet;

import java.lang.ref.Reference;
import java.util.function.LongSupplier;

/**
 * A source of rising IDs. Each is above every ID that the stream returned before the call began,
 * whichever thread or process asked. Any thread may use it. Code that only needs IDs can take it as
 * a {@link LongSupplier}, and be tested with a counter.
 */
public class IdStream implements LongSupplier {
  private static final long NO_TIME = -1;

  final long gen;

  private final long stream;
  private final long epochNanos;
  private final Generator generator;
  private final VirtualThreads.Queue queue;

  /** With no generator, this is one. */
  IdStream(Generator generator, long gen, long stream, long[] description) {
    this.generator = generator == null ? (Generator) this : generator;
    this.gen = gen;
    this.stream = stream;
    epochNanos = description[Native.EPOCH_NANOS];
    queue = new VirtualThreads.Queue(description[Native.TIMEOUT_NANOS]);
  }

  /**
   * Returns an ID. It waits for at most the option {@code timeout}, and ignores interrupts.
   *
   * @throws SleetException if no ID can be minted, or the generator is closed
   */
  public final long nextId() {
    long id = attempt(NO_TIME);
    return id >= 0 ? id : check(mayWait(Native.NOW, 0));
  }

  /** Returns {@link #nextId}. */
  @Override
  public final long getAsLong() {
    return nextId();
  }

  /** Returns an ID, or -1 where {@link #nextId} would wait for the clock. */
  public final long tryNextId() {
    long id = attempt(NO_TIME);
    return id == SleetException.EAGAIN ? -1 : check(id);
  }

  /**
   * Returns an ID for an event that already has a time. The ID bears that time's tick, or a later
   * one if the stream has passed it. A time ahead of the clock is waited for, up to {@code
   * timeout}.
   *
   * @param unixNanos nanoseconds since 1970
   */
  public final long nextIdAt(long unixNanos) {
    if (unixNanos < epochNanos) {
      throw new SleetException(
          SleetException.EINVAL,
          unixNanos + " is before the layout's epoch: expected nanoseconds since 1970");
    }
    long id = attempt(unixNanos);
    return id >= 0 ? id : check(mayWait(Native.AT, unixNanos), Native.AT, unixNanos);
  }

  /**
   * Returns an ID above {@code other} too, which may come from any generator with this layout. If
   * that generator's clock is ahead, the call waits, up to {@code timeout}.
   */
  public final long nextIdAfter(long other) {
    // Most are older, and then a virtual thread needs no helper.
    long id = other >= 0 && VirtualThreads.onOne() ? attempt(NO_TIME) : other;
    return id > other ? id : check(mayWait(Native.AFTER, other), Native.AFTER, other);
  }

  /** Fills the array with rising IDs. The option {@code timeout} applies to each wait. */
  public final void nextIds(long[] ids) {
    int done = 0;
    while (done < ids.length) {
      int count = Native.streamTryNextBatch(gen, stream, ids, done);
      Reference.reachabilityFence(generator);
      if (count > 0) {
        done += count;
      } else {
        ids[done++] = nextId();
      }
    }
  }

  /** Brings what the next call will touch into the CPU's cache, and uses no ID. */
  public final void warm() {
    QuickCall.tryNext(0, 0, NO_TIME);
    int status = Native.warm(gen, stream);
    Reference.reachabilityFence(generator);
    check(status);
  }

  private long attempt(long unixNanos) {
    long id = QuickCall.tryNext(gen, stream, unixNanos);
    Reference.reachabilityFence(generator);
    return id;
  }

  private long mayWait(int kind, long argument) {
    if (!VirtualThreads.onOne()) {
      return block(kind, argument);
    }
    long id = queue.call(() -> block(kind, argument));
    return id == SleetException.EAGAIN && kind == Native.NOW ? attempt(NO_TIME) : id;
  }

  private long block(int kind, long argument) {
    long id = Native.streamNext(gen, stream, kind, argument);
    Reference.reachabilityFence(generator);
    return id;
  }

  /** Returns the result, unless it is an error code. */
  final long check(long result) {
    return check(result, Native.NOW, 0);
  }

  private long check(long result, int kind, long argument) {
    try {
      return Native.checkMinting(gen, result, kind, argument);
    } finally {
      Reference.reachabilityFence(generator);
    }
  }
}
