package user;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sleet.Generator;
import sleet.IdStream;
import sleet.SleetException;

class ClosingTest extends Fixture {
  /** More rounds than a process may have generators, all of which stay reachable. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void underRunningThreads(boolean shared) throws Exception {
    String options = WIDE + " streams=2 window=20ms share=" + (shared ? segments : "off");
    AtomicLong latest = new AtomicLong();
    for (int round = 0; round < 35; round++) {
      Generator ids = open(options);
      assertTrue(ids.nextId() > latest.get());
      long[] batch = new long[100];
      LongSupplier[] calls = {
        () -> {
          ids.nextIds(batch);
          latest.set(batch[99]);
          return 0;
        },
        ids.stream(1)::nextId,
        ids::nextIdPerThread
      };
      CountDownLatch running = new CountDownLatch(calls.length);
      final CompletableFuture<Void> minters =
          together(
              PLATFORM_THREADS,
              calls.length,
              index -> {
                calls[index].getAsLong();
                running.countDown();
                assertClosed(() -> LongStream.generate(calls[index]).sum());
              });
      running.await();
      together(PLATFORM_THREADS, 2, index -> ids.close()).join();
      assertClosed(ids::tryNextId);
      minters.join();
    }
  }

  @Test
  void waitingCallLetsTheCollectorRunAndEndsWithTheGenerator() throws Exception {
    Generator ids = openExhausted("timeout=2h");
    CompletableFuture<Void> waiters =
        together(
            PLATFORM_THREADS,
            2,
            index -> assertClosed(index == 0 ? ids::nextId : () -> ids.nextIds(new long[9])));
    eventually(() -> ids.statistics().waits >= 2);
    System.gc();
    assertFalse(waiters.isDone());
    ids.close();
    waiters.join();
  }

  /** More often than a process has room for copies of the library's thread-local storage. */
  @Test
  void redeployedApplicationLeavesNoClassLoaderBehind() throws Exception {
    for (int round = 0; round < 20; round++) {
      Reference<ClassLoader> loader = deploy();
      eventually(
          () -> {
            System.gc();
            return loader.get() == null;
          });
    }
  }

  /** An application whose class keeps its generator, as a static field does, even once closed. */
  public static class Application {
    private static Generator ids;

    /** Starts and stops it. */
    public static void run(String options) {
      ids = Generator.open(options);
      ids.nextIdPerThread();
      ids.close();
    }
  }

  private Reference<ClassLoader> deploy() throws Exception {
    URL[] paths = {
      Generator.class.getProtectionDomain().getCodeSource().getLocation(),
      Application.class.getProtectionDomain().getCodeSource().getLocation()
    };
    try (URLClassLoader loader = new URLClassLoader(paths, null)) {
      Class<?> application = loader.loadClass(Application.class.getName());
      application.getMethod("run", String.class).invoke(null, options("window=20ms"));
      return new WeakReference<>(loader);
    }
  }

  @Test
  void generatorLivesJustAsLongAsItsStreams() throws Exception {
    IdStream[] stream = {Generator.open(options("streams=2")).stream(1)};
    for (int i = 0; i < 5; i++) {
      System.gc();
      Thread.sleep(5);
      assertTrue(stream[0].nextId() > 0);
    }
    assertFails(SleetException.EBUSY, "", () -> open(""));
    stream[0] = null;
    eventually(
        () -> {
          System.gc();
          try {
            return open("") != null;
          } catch (SleetException stillHeld) {
            return false;
          }
        });
  }
}
