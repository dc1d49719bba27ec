package sleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the native libraries from the jar. The system loads only files, so it makes copies. */
final class Loader {
  private static final String PLATFORM = "linux-" + System.getProperty("os.arch");

  private Loader() {}

  static void load() {
    String system = System.getProperty("os.name");
    if (!system.equals("Linux")) {
      throw new UnsatisfiedLinkError("sleet needs Linux, and this is " + system);
    }
    try (InputStream names = resource("files")) {
      loadCopies(new String(names.readAllBytes(), UTF_8).split("\n"));
    } catch (IOException e) {
      throw new UnsatisfiedLinkError(
          "cannot unpack sleet's native libraries: set java.io.tmpdir to a writable directory: "
              + e);
    }
  }

  private static InputStream resource(String name) {
    InputStream content = Loader.class.getResourceAsStream(PLATFORM + "/" + name);
    if (content == null) {
      throw new UnsatisfiedLinkError(
          "sleet's jar was not built for " + PLATFORM + ": build it on such a host");
    }
    return content;
  }

  private static void loadCopies(String[] names) throws IOException {
    // It is private to this user, and stays: a registry's module is loaded from it at first use.
    Path directory = Files.createTempDirectory("sleet-").toAbsolutePath();
    directory.toFile().deleteOnExit();
    for (String name : names) {
      directory.resolve(name).toFile().deleteOnExit();
      try (InputStream content = resource(name)) {
        Files.copy(content, directory.resolve(name));
      }
    }
    try {
      System.load(directory.resolve("libsleet-jni.so").toString());
    } catch (UnsatisfiedLinkError e) {
      throw new UnsatisfiedLinkError(
          "cannot load sleet. java.io.tmpdir must not be mounted noexec, and the jar must be built"
              + " with this host's C library, or an older release of it. The system says: "
              + e.getMessage());
    }
  }
}
