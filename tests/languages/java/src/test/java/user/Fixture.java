package user;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;
import sleet.Generator;
import sleet.SleetException;

/** Gives each test a registry. The time limit is only there to end a test that has failed. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class Fixture {
  static final String WIDE = "layout=time:41,machine:2,sequence:20";
  static final Executor PLATFORM_THREADS = work -> new Thread(work).start();

  @TempDir Path directory;

  @TempDir(factory = OnTmpfs.class)
  Path segments;

  private final List<Generator> opened = new ArrayList<>();

  static class OnTmpfs implements TempDirFactory {
    @Override
    public Path createTempDirectory(AnnotatedElementContext field, ExtensionContext test)
        throws IOException {
      return Files.createTempDirectory(Path.of("/dev/shm"), "sleet-java-");
    }
  }

  Path registry() {
    return directory.resolve("registry");
  }

  String options(String more) {
    return "machine=1 timeout=1m open_timeout=1m registry='" + registry() + "' " + more;
  }

  Generator open(String more) {
    Generator ids = Generator.open(options(more));
    opened.add(ids);
    return ids;
  }

  /** Returns a generator whose next ID on stream 0 is most of an hour away. */
  Generator openExhausted(String more) {
    long epoch = System.currentTimeMillis() - 61 * 60_000;
    Generator ids =
        open("layout=time:30,machine:1,sequence:12 tick=1h epoch=" + epoch + " " + more);
    int count = 0;
    while (ids.tryNextId() != -1) {
      assertTrue(++count <= 4096);
    }
    assertTrue(count > 0);
    return ids;
  }

  @AfterEach
  void closeAll() {
    opened.forEach(Generator::close);
  }

  static CompletableFuture<Void> together(Executor threads, int count, IntConsumer work) {
    return CompletableFuture.allOf(
        IntStream.range(0, count)
            .mapToObj(index -> CompletableFuture.runAsync(() -> work.accept(index), threads))
            .toArray(CompletableFuture[]::new));
  }

  static void eventually(Callable<Boolean> holds) throws Exception {
    while (!holds.call()) {
      Thread.sleep(1);
    }
  }

  static void assertFails(int code, String text, Executable call) {
    SleetException failure = assertThrows(SleetException.class, call);
    assertEquals(code, failure.code(), failure.getMessage());
    assertTrue(failure.getMessage().contains(text), failure.getMessage());
  }

  static void assertClosed(Executable call) {
    assertFails(SleetException.ECLOSED, "", call);
  }
}
