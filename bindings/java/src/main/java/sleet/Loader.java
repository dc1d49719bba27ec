package sleet;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the JNI library from the jar. The system loads only files, so it makes a brief copy. */
final class Loader {
  private Loader() {}

  static void load() {
    String platform = "linux-" + System.getProperty("os.arch");
    try (InputStream library = Loader.class.getResourceAsStream(platform + "/libsleet-jni.so")) {
      if (library == null) {
        throw new UnsatisfiedLinkError(
            "sleet's jar was not built for " + platform + ": build it on such a host");
      }
      loadCopyOf(library);
    } catch (IOException e) {
      throw new UnsatisfiedLinkError(
          "cannot unpack sleet's JNI library: set java.io.tmpdir to a writable directory: " + e);
    }
  }

  private static void loadCopyOf(InputStream library) throws IOException {
    // Written in place, so that it stays the private file that was created.
    Path copy = Files.createTempFile("libsleet-jni", ".so").toAbsolutePath();
    try {
      try (OutputStream out = Files.newOutputStream(copy)) {
        library.transferTo(out);
      }
      System.load(copy.toString());
    } catch (UnsatisfiedLinkError e) {
      throw new UnsatisfiedLinkError(
          "cannot load sleet. Install libsleet 0.3 or later, and run ldconfig or set"
              + " LD_LIBRARY_PATH. java.io.tmpdir must not be mounted noexec. The system says: "
              + e.getMessage());
    } finally {
      Files.deleteIfExists(copy);
    }
  }
}
