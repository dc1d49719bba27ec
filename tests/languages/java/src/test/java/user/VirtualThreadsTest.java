package user;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import sleet.Generator;
import sleet.SleetException;

/** The script allows one carrier thread, so a call that kept it would stop all the others. */
@EnabledForJreRange(min = JRE.JAVA_21)
class VirtualThreadsTest extends Fixture {
  private Executor virtual;

  @BeforeEach
  void findVirtualThreads() throws Exception {
    virtual = (Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
  }

  @Test
  void thousandsWaitOnOneHelper() throws Exception {
    Generator ids = openExhausted("timeout=2h");
    Runnable[] calls = {
      ids::nextId,
      () -> ids.nextIds(new long[2]),
      () -> ids.nextIdAt(System.currentTimeMillis() * 1_000_000),
      () -> ids.nextIdAfter(1)
    };
    final int before = Thread.getAllStackTraces().size();
    CountDownLatch started = new CountDownLatch(3000);
    CompletableFuture<Void> waiters =
        together(
            virtual,
            3000,
            index -> {
              started.countDown();
              assertClosed(calls[index % calls.length]::run);
            });
    started.await();
    assertFalse(waiters.isDone());
    assertTrue(Thread.getAllStackTraces().size() < before + 10);
    together(virtual, 1, index -> ids.close()).join();
    waiters.join();
  }

  /** On a busy host the opening may be over before the other thread runs, so this tries again. */
  @Test
  void openingThatWaitsLetsOthersRun() throws Exception {
    open("").close();
    eventually(
        () -> {
          long after = (System.currentTimeMillis() + 300 - 1288834974657L) << 22;
          CompletableFuture<Boolean> otherRan = new CompletableFuture<>();
          together(
                  virtual,
                  1,
                  index -> {
                    virtual.execute(() -> otherRan.complete(true));
                    try (Generator ids = open("after=" + after)) {
                      otherRan.complete(false);
                      assertTrue(ids.nextId() > after);
                    }
                  })
              .join();
          return otherRan.get();
        });
  }

  @Test
  void crowdGetsItsIdsThroughFullTicks() {
    Generator ids = open("layout=time:41,machine:2,sequence:8");
    Set<Long> all = ConcurrentHashMap.newKeySet();
    together(
            virtual,
            200,
            index -> {
              long last = 0;
              for (int i = 0; i < 200; i++) {
                long id = ids.nextIdPerThread();
                assertTrue(id > last && all.add(id));
                last = id;
              }
            })
        .join();
    assertEquals(200 * 200, all.size());
  }

  /** Nobody renews this claim, so each call waits out its timeout. In turn, that takes minutes. */
  @Test
  void crowdEndsInTime() throws Exception {
    Generator ids = open("keeper=manual window=10ms timeout=500ms share=" + segments);
    eventually(() -> ids.statistics().fence.isZero());
    together(virtual, 1, index -> assertFails(SleetException.ELEASE, "", ids::nextId)).join();
    together(virtual, 1000, index -> assertThrows(SleetException.class, ids::nextId)).join();
  }
}
