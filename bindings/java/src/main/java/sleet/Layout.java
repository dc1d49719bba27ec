package sleet;

import java.lang.ref.Reference;
import java.time.Instant;

/** Says what an ID's bits mean. It needs no generator, and any thread may use it. */
public final class Layout {
  private final long layout;

  private Layout(long layout) {
    this.layout = layout;
    Owner.register(this, () -> Native.layoutClose(layout));
  }

  /**
   * Reads the options {@code layout}, {@code epoch} and {@code tick}. An empty string gives
   * Twitter's layout.
   */
  public static Layout of(String options) {
    Owner.freeUnreachable();
    byte[] message = Native.newText();
    long layout = Native.layoutOpen(Native.optionsToC(options), message);
    return new Layout(Native.check(layout, message));
  }

  /** Takes an ID apart. */
  public Parts decode(long id) {
    long[] fields = new long[4];
    int status = Native.decode(layout, id, fields);
    Reference.reachabilityFence(this);
    if (status < 0) {
      throw new SleetException(status, id + " is negative, or has more bits than the layout");
    }
    return new Parts(fields);
  }

  /** Returns the IDs whose time is at or after {@code from}, and before {@code to}. */
  public Range range(Instant from, Instant to) {
    long[] ends = new long[2];
    byte[] message = Native.newText();
    int status = Native.range(layout, ceilingMillis(from), ceilingMillis(to), ends, message);
    Reference.reachabilityFence(this);
    Native.check(status, message);
    return new Range(ends);
  }

  /**
   * IDs bear whole milliseconds. A time too far off for a long is cut to one that is far enough.
   */
  private static long ceilingMillis(Instant time) {
    long limit = Long.MAX_VALUE / 1000 - 1;
    long seconds = Math.max(-limit, Math.min(time.getEpochSecond(), limit));
    return seconds * 1000 + (time.getNano() + 999_999) / 1_000_000;
  }

  /** The fields of an ID. One that the layout lacks is 0. */
  public static final class Parts {
    /** The start of the ID's tick. */
    public final Instant time;

    public final long datacenter;
    public final long machine;
    public final long sequence;

    private Parts(long[] fields) {
      time = Instant.ofEpochMilli(fields[0]);
      datacenter = fields[1];
      machine = fields[2];
      sequence = fields[3];
    }

    @Override
    public String toString() {
      return time + " datacenter=" + datacenter + " machine=" + machine + " sequence=" + sequence;
    }
  }

  /** Both ends belong to the range, as SQL's {@code BETWEEN} expects. */
  public static final class Range {
    public final long lowest;
    public final long highest;

    private Range(long[] ends) {
      lowest = ends[0];
      highest = ends[1];
    }

    /** Returns whether the ID lies in the range. */
    public boolean contains(long id) {
      return lowest <= id && id <= highest;
    }

    @Override
    public String toString() {
      return lowest + " to " + highest;
    }
  }
}
