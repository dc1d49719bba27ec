package sleet;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * A virtual thread that waits in native code keeps its carrier thread from all other virtual
 * threads. So a helper thread makes such a call, while the virtual thread parks.
 */
final class VirtualThreads {
  private static final MethodHandle IS_VIRTUAL = findIsVirtual();

  private VirtualThreads() {}

  private static MethodHandle findIsVirtual() {
    try {
      return MethodHandles.publicLookup()
          .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
    } catch (ReflectiveOperationException beforeJava19) {
      return MethodHandles.dropArguments(
          MethodHandles.constant(boolean.class, false), 0, Thread.class);
    }
  }

  static boolean onOne() {
    try {
      return (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable checked) {
      throw new AssertionError(checked);
    }
  }

  private static Thread newHelper(Runnable work) {
    Thread helper = new Thread(null, work, "sleet-wait", 0, false);
    helper.setDaemon(true);
    return helper;
  }

  /** Makes a rare call that may wait. */
  static <T> T call(Supplier<T> call) {
    if (!onOne()) {
      return call.get();
    }
    try {
      return CompletableFuture.supplyAsync(call, work -> newHelper(work).start()).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof SleetException ? (SleetException) e.getCause() : e;
    }
  }

  /** One helper serves a stream's waiting virtual threads in turn, however many they are. */
  static final class Queue {
    private final AtomicInteger length = new AtomicInteger();
    private final Executor helper =
        new ThreadPoolExecutor(
            0, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), VirtualThreads::newHelper);
    private final long timeoutNanos;

    Queue(long timeoutNanos) {
      this.timeoutNanos = timeoutNanos;
    }

    /** Returns the call's result, or EAGAIN if the calls before it have used up the time. */
    long call(LongSupplier call) {
      CompletableFuture<Long> result = new CompletableFuture<>();
      if (length.getAndIncrement() > 0) {
        result.completeOnTimeout((long) SleetException.EAGAIN, timeoutNanos, TimeUnit.NANOSECONDS);
      }
      helper.execute(
          () -> {
            long value = result.isDone() ? SleetException.EAGAIN : call.getAsLong();
            length.decrementAndGet();
            result.complete(value);
          });
      return result.join();
    }
  }
}
