package sleet;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;

/**
 * The cheapest way that this JVM has to ask a stream for an ID without waiting.
 *
 * <p>JNI changes the thread's state around each call, which costs half as much as the ID. A
 * critical downcall does not. It holds up the garbage collector instead, so it serves only this
 * call, which never waits. Reflection keeps one jar that builds and runs on Java 11.
 */
final class QuickCall {
  private static final MethodHandle TRY_NEXT = link();

  private QuickCall() {}

  /** Does what {@link Native#streamTryNext} does. */
  static long tryNext(long gen, long stream, long unixNanos) {
    try {
      return (long) TRY_NEXT.invokeExact(gen, stream, unixNanos);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable checked) {
      throw new AssertionError(checked);
    }
  }

  private static MethodHandle link() {
    try {
      // From 24 on, one permission covers both kinds of call. Before, downcalls need their own.
      return Runtime.version().feature() >= 24
          ? criticalDowncall()
          : MethodHandles.lookup()
              .findStatic(
                  Native.class,
                  "streamTryNext",
                  methodType(long.class, long.class, long.class, long.class));
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  /**
   * {@code nativeLinker().downcallHandle(address, of(LONG, LONG, LONG, LONG), critical(false))}.
   */
  private static MethodHandle criticalDowncall() throws ReflectiveOperationException {
    Class<?> segment = foreign("MemorySegment");
    Object address =
        segment.getMethod("ofAddress", long.class).invoke(null, Native.streamTryNextAddress());

    Class<?> layout = foreign("MemoryLayout");
    Class<?> descriptor = foreign("FunctionDescriptor");
    Object word = foreign("ValueLayout").getField("JAVA_LONG").get(null);
    Object words = arrayOf(layout, word, word, word);
    Object signature =
        descriptor.getMethod("of", layout, words.getClass()).invoke(null, word, words);

    Class<?> option = foreign("Linker$Option");
    Object options =
        arrayOf(option, option.getMethod("critical", boolean.class).invoke(null, false));

    Class<?> linker = foreign("Linker");
    return (MethodHandle)
        linker
            .getMethod("downcallHandle", segment, descriptor, options.getClass())
            .invoke(linker.getMethod("nativeLinker").invoke(null), address, signature, options);
  }

  private static Class<?> foreign(String name) throws ClassNotFoundException {
    return Class.forName("java.lang.foreign." + name);
  }

  private static Object arrayOf(Class<?> type, Object... elements) {
    Object array = Array.newInstance(type, elements.length);
    System.arraycopy(elements, 0, array, 0, elements.length);
    return array;
  }
}
