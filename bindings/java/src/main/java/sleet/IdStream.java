package sleet;

import java.lang.ref.Reference;

/**
 * A source of rising IDs. Each is above every ID that the stream returned before the call began,
 * whichever thread or process asked. Any thread may use it.
 */
public final class IdStream {
  private final Generator generator;
  private final long gen;
  private final long stream;
  private final VirtualThreads.Queue queue = new VirtualThreads.Queue();

  IdStream(Generator generator, long gen, long stream) {
    this.generator = generator;
    this.gen = gen;
    this.stream = stream;
  }

  /**
   * Returns an ID. It waits for at most the option {@code timeout}, and ignores interrupts.
   *
   * @throws SleetException if no ID can be minted, or the generator is closed
   */
  public long nextId() {
    long id = attempt();
    return id >= 0 ? id : generator.check(VirtualThreads.onOne() ? park() : block());
  }

  /** Returns an ID, or -1 where {@link #nextId} would wait for the clock. */
  public long tryNextId() {
    long id = attempt();
    return id == SleetException.EAGAIN ? -1 : generator.check(id);
  }

  /** Fills the array with rising IDs. The option {@code timeout} applies to each wait. */
  public void nextIds(long[] ids) {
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

  private long attempt() {
    long id = QuickCall.tryNext(gen, stream);
    Reference.reachabilityFence(generator);
    return id;
  }

  private long block() {
    long id = Native.streamNext(gen, stream);
    Reference.reachabilityFence(generator);
    return id;
  }

  private long park() {
    long id = queue.call(this::block, generator.timeoutNanos);
    return id == SleetException.EAGAIN ? attempt() : id;
  }
}
