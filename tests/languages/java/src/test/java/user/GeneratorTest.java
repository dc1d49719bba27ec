package user;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sleet.Form;
import sleet.Generator;
import sleet.Ids;
import sleet.SleetException;
import sleet.Statistics;

class GeneratorTest extends Fixture {
  private static final long OPENING_NANOS = 1714462200_000_000_000L;

  @ParameterizedTest
  @ValueSource(strings = {"", "streams=3", "streams=3 clock=kernel"})
  void streamsAndThreadsRiseAndNeverRepeat(String options) {
    Generator ids = open(options);
    AtomicLongArray latest = new AtomicLongArray(3);
    Set<Long> all = ConcurrentHashMap.newKeySet();
    together(
            PLATFORM_THREADS,
            4,
            index -> {
              long own = 0;
              for (int i = 0; i < 5000; i++) {
                long floor = latest.get(i % 3);
                long now = System.currentTimeMillis() * 1_000_000;
                long id = i % 2 == 0 ? ids.stream(i).nextId() : ids.stream(i).nextIdAt(now);
                long nextOwn = ids.nextIdPerThread();
                assertTrue(id > floor && nextOwn > own && all.add(id) && all.add(nextOwn));
                latest.set(i % 3, id);
                own = nextOwn;
              }
            })
        .join();
  }

  @Test
  void thePlainCallsAreStreamZeros() {
    Generator ids = open("streams=3");
    LongStream.Builder minted = LongStream.builder();
    for (int size : new int[] {0, 1, 7, 20_000}) {
      long[] batch = new long[size];
      ids.nextIds(batch);
      Arrays.stream(batch).forEach(minted);
      for (int i = 0; i < 100; i++) {
        minted.add(ids.nextId()).add(ids.stream(3).getAsLong());
        LongStream.of(ids.tryNextId()).filter(id -> id != -1).forEach(minted);
      }
    }
    long[] all = minted.build().toArray();
    assertArrayEquals(Arrays.stream(all).sorted().distinct().toArray(), all);
  }

  @Test
  void idBearsTheCallersTime() throws Exception {
    Generator ids = open("timeout=10s");
    for (long lead : new long[] {-10, 20}) {
      Thread.sleep(30);
      long millis = System.currentTimeMillis() + lead;
      long id = ids.nextIdAt(millis * 1_000_000);
      assertEquals(millis, ids.layout().decode(id).time.toEpochMilli());
      ids.warm();
      assertEquals(id + 1, ids.nextIdAt(OPENING_NANOS));
    }
    assertFails(SleetException.EINVAL, "nanoseconds", () -> ids.nextIdAt(OPENING_NANOS / 1000));
    assertFails(SleetException.ECLOCK, "ahead", () -> ids.nextIdAt(2 * OPENING_NANOS));
    ids.close();
    assertClosed(() -> ids.nextIdAt(OPENING_NANOS));
  }

  @Test
  void idComesAfterOneFromFasterClocks() {
    Generator ids = open("");
    long other = ids.nextId() + (50L << 22) + (7 << 12);
    assertTrue(ids.nextIdAfter(other) > other && ids.nextId() > other);
    assertFails(SleetException.ECLOCK, "ahead", () -> ids.nextIdAfter(2 * other));
    assertFails(SleetException.EINVAL, "", () -> ids.nextIdAfter(-1));
  }

  /** The number is that of docs/examples/fake_clock.c. */
  @Test
  void manualClockGivesTheSameIdsAsInC() {
    try (Generator ids = Generator.open("clock=manual machine=9")) {
      ids.setTime(OPENING_NANOS);
      assertEquals(1785209973765083136L, ids.nextId());
    }
    try (Generator ids = Generator.open("clock=manual machine=9 after=1785209973765083136")) {
      assertEquals(1785209973765083137L, ids.nextIdAt(OPENING_NANOS));
    }
    assertFails(SleetException.EINVAL, "clock=manual", () -> open("").setTime(OPENING_NANOS));
  }

  @Test
  void manualKeeperCanBeMaintained() throws Exception {
    Generator ids = open("keeper=manual window=100ms timeout=10ms");
    eventually(() -> ids.statistics().fence.isZero());
    assertFails(SleetException.ELEASE, "", ids::nextId);
    eventually(() -> ids.maintain().toSeconds() == 0 && !ids.statistics().fence.isZero());
    assertFails(SleetException.EINVAL, "", open("machine=2")::maintain);
  }

  @Test
  void keysAreUnsignedAsInC() {
    Generator ids = open("streams=7");
    assertNotSame(ids.stream(0), ids.stream(1));
    for (long key : new long[] {8, -1, -2, Long.MIN_VALUE, Long.MAX_VALUE}) {
      assertSame(ids.stream(Long.remainderUnsigned(key, 7)), ids.stream(key));
    }
  }

  @Test
  void fullStreamLeavesTheOthersTheirIds() {
    Generator ids = openExhausted("streams=3");
    assertFails(SleetException.EAGAIN, "", ids::nextId);
    assertFails(SleetException.EAGAIN, "", () -> ids.nextIds(new long[2]));
    assertTrue(ids.stream(1).tryNextId() > 0 && ids.nextIdPerThread() > 0);
  }

  /** Twitter's layout makes some of these calls wait. The JVM's first rounds do allocate. */
  @Test
  void mintingAllocatesNothing() throws Exception {
    Generator ids = open("streams=2");
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long[] batch = new long[5000];
    byte[] text = new byte[Ids.MAX_LENGTH];
    ByteBuffer direct = ByteBuffer.allocateDirect(Ids.MAX_LENGTH);
    eventually(
        () -> {
          long thread = Thread.currentThread().getId();
          long before = threads.getThreadAllocatedBytes(thread);
          for (int key = -5000; key < 5000; key++) {
            ids.nextId();
            ids.tryNextId();
            ids.nextIdPerThread();
            ids.warm();
            Ids.format(ids.nextIdAfter(ids.stream(key).nextId()), Form.BASE32, text, 0);
            Ids.format(ids.nextIdAt(OPENING_NANOS), Form.DECIMAL, direct.clear());
          }
          ids.nextIds(batch);
          return threads.getThreadAllocatedBytes(thread) == before;
        });
  }

  @Test
  void openingGivesTheLibrarysCodeAndMessage() {
    assertFails(-1, "machine=99: expected a number from 0 to 31", () -> open("machine=99"));
    assertFails(SleetException.EINVAL, "NUL", () -> open("\0 machine=2"));
    open("label=订单😀");
    assertFails(SleetException.EBUSY, "订单😀", () -> open(""));
  }

  @Test
  void failureNamesItsCause() throws Exception {
    Generator ids = open("window=100ms timeout=50ms");
    // A file in the directory's place keeps the keeper from making it again.
    eventually(
        () ->
            registry().toFile().renameTo(directory.resolve("gone" + System.nanoTime()).toFile())
                && registry().toFile().createNewFile());
    eventually(
        () -> {
          try {
            return ids.nextId() < 0;
          } catch (SleetException e) {
            return e.code() == SleetException.ELEASE
                && e.getMessage().contains(registry().toString());
          }
        });
    assertTrue(ids.statistics().registryErrors > 0);
  }

  @Test
  void statisticsAndMetrics() throws Exception {
    Generator ids = open("datacenter=3 window=1h");
    Statistics now = ids.statistics();
    assertEquals(1, now.claims);
    assertEquals(0, now.takeovers + now.registryErrors + now.stepsBack + now.borrows);
    assertEquals(ProcessHandle.current().pid(), now.keeperPid);
    assertEquals(Files.readAllLines(Path.of("/proc/sys/kernel/hostname")).get(0), now.keeperHost);
    assertEquals("", now.lastError);
    assertTrue(now.keeping && now.fence.toMinutes() >= 30 && now.fence.toMinutes() <= 60);
    assertFalse(now.stalled);
    assertTrue(Instant.now().plus(now.remaining).toString().startsWith("2080-07-10"));

    String page = ids.metrics();
    assertTrue(page.contains("datacenter=\"3\",machine=\"1\"") && page.endsWith("\n"), page);
  }
}
