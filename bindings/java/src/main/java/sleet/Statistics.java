package sleet;

import java.time.Duration;

/** A generator's health at one moment. With {@code share}, the counts are those of all members. */
public final class Statistics {
  static final int NUMBERS = 14;

  /** The generator's time minus the wall clock's. */
  public final Duration clockOffset;

  /** How often the wall clock has stepped back. */
  public final long stepsBack;

  /** How often the wall clock has stepped forward. */
  public final long stepsForward;

  /** Calls that had to wait. */
  public final long waits;

  /** Spare blocks of IDs that were taken. */
  public final long borrows;

  /** How long minting could go on if the registry failed now. */
  public final Duration fence;

  /** Failed reads and writes of the registry. */
  public final long registryErrors;

  /** 1, plus one for each time that the machine ID was lost and claimed again. */
  public final long claims;

  /** The time until the layout's end, or the registry's cut-over to another layout. */
  public final Duration remaining;

  /** False while the kernel's clock stands in for the CPU's cycle counter. */
  public final boolean counterInUse;

  /** True while the option {@code max_skew} holds minting. */
  public final boolean stalled;

  /** True while this generator is the one that renews the claim. */
  public final boolean keeping;

  /** How often that work has passed to another member. */
  public final long takeovers;

  /** The process that renews the claim. */
  public final long keeperPid;

  /** The host of that process. */
  public final String keeperHost;

  /** The last failure's message, or an empty string. */
  public final String lastError;

  Statistics(long[] numbers, String lastError, String keeperHost) {
    clockOffset = Duration.ofNanos(numbers[0]);
    stepsBack = numbers[1];
    stepsForward = numbers[2];
    waits = numbers[3];
    borrows = numbers[4];
    fence = Duration.ofNanos(numbers[5]);
    registryErrors = numbers[6];
    claims = numbers[7];
    remaining = Duration.ofMillis(numbers[8]);
    counterInUse = numbers[9] != 0;
    stalled = numbers[10] != 0;
    keeping = numbers[11] != 0;
    takeovers = numbers[12];
    keeperPid = numbers[13];
    this.keeperHost = keeperHost;
    this.lastError = lastError;
  }
}
