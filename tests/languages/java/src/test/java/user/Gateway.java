package user;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import org.agrona.concurrent.SnowflakeIdGenerator;
import sleet.Generator;

/**
 * The gateway benchmark: a thread polls the clock, and mints 20,000 times a second with 512 KiB
 * read between calls. Each call is timed, less the time of timing nothing. The subjects take turns.
 * It prints lines of "measure|subject|ns".
 */
final class Gateway {
  private static final String[] SUBJECTS = {"nothing", "Agrona", "nextId()", "nextIdAt(time)"};
  private static final int CALLS = 4000;
  private static final int WARMING_TURNS = 8;
  private static final int TURNS = 11;
  private static final long GAP_NANOS = 50_000;
  private static final long[] BOOK = new long[512 * 1024 / Long.BYTES];
  private static final SnowflakeIdGenerator AGRONA = new SnowflakeIdGenerator(1);
  private static final Generator IDS = Generator.open("machine=1");

  private static long sink;

  private Gateway() {}

  /** Each subject has a call site of its own, into which the compiler can inline it. */
  private static long time(int subject, long unixNanos) {
    long start;
    long id = 0;
    if (subject == 0) {
      start = System.nanoTime();
    } else if (subject == 1) {
      start = System.nanoTime();
      id = AGRONA.nextId();
    } else if (subject == 2) {
      start = System.nanoTime();
      id = IDS.nextId();
    } else {
      start = System.nanoTime();
      id = IDS.nextIdAt(unixNanos);
    }
    long nanos = System.nanoTime() - start;
    sink += id;
    return nanos;
  }

  private static long readBook() {
    long sum = 0;
    for (int i = 0; i < BOOK.length; i += 8) {
      sum += BOOK[i];
    }
    return sum;
  }

  /** Returns the sorted times of one turn. */
  private static long[] turn(int subject, long gapNanos) {
    long[] nanos = new long[CALLS];
    long toUnix = Duration.between(Instant.EPOCH, Instant.now()).toNanos() - System.nanoTime();
    long now = System.nanoTime();
    for (int call = 0; call < CALLS; call++) {
      long due = now + gapNanos;
      long arrived = now + toUnix;
      sink += readBook();
      do {
        now = System.nanoTime();
      } while (now < due);
      nanos[call] = time(subject, arrived);
    }
    Arrays.sort(nanos);
    return nanos;
  }

  /** The mean around a quantile, since the clock may count in steps of 10 ns. */
  private static double around(long[] sorted, double quantile, double reach) {
    int from = (int) ((quantile - reach) * CALLS);
    return Arrays.stream(sorted, from, from + (int) (2 * reach * CALLS)).average().orElseThrow();
  }

  public static void main(String[] arguments) {
    Arrays.setAll(BOOK, i -> i);
    String title = "Java " + Runtime.version().feature() + ", gateway, ";
    for (int turn = -WARMING_TURNS; turn < TURNS; turn++) {
      long gap = turn < 0 ? 0 : GAP_NANOS;
      double overhead = around(turn(0, gap), 0.5, 0.25);
      for (int subject = 1; subject < SUBJECTS.length; subject++) {
        long[] nanos = turn(subject, gap);
        if (turn >= 0) {
          String name = SUBJECTS[subject];
          System.out.println(title + "p50|" + name + "|" + (around(nanos, 0.5, 0.25) - overhead));
          System.out.println(title + "p99|" + name + "|" + (around(nanos, 0.99, 0.002) - overhead));
        }
      }
    }
    IDS.close();
  }
}
