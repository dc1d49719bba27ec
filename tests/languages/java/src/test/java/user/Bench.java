package user;

import org.agrona.concurrent.SnowflakeIdGenerator;
import org.agrona.concurrent.SystemEpochClock;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.ThreadParams;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import sleet.Generator;
import sleet.IdStream;

/** Prints Java's figures, as lines of "measure|subject|ns|bytes". The subjects take turns. */
@State(Scope.Benchmark)
public class Bench {
  @Param("")
  String options;

  private final SnowflakeIdGenerator peer =
      new SnowflakeIdGenerator(2, 20, 1, 0, SystemEpochClock.INSTANCE);
  private Generator ids;

  /** One thread's stream. */
  @State(Scope.Thread)
  public static class Own {
    IdStream stream;

    @Setup
    public void find(Bench bench, ThreadParams thread) {
      stream = bench.ids.stream(thread.getThreadIndex());
    }
  }

  @Setup
  public void open() {
    ids = Generator.open(options);
  }

  @TearDown
  public void close() {
    ids.close();
  }

  @Benchmark
  public long agrona() {
    return peer.nextId();
  }

  @Benchmark
  public long nextId() {
    return ids.nextId();
  }

  @Benchmark
  public long nextIdPerThread() {
    return ids.nextIdPerThread();
  }

  @Benchmark
  public long streamEach(Own own) {
    return own.stream.nextId();
  }

  private static void measure(String method, int threads, String options) throws RunnerException {
    RunResult result =
        new Runner(
                new OptionsBuilder()
                    .include("Bench." + method + "$")
                    .param("options", options)
                    .threads(threads)
                    .mode(Mode.Throughput)
                    .forks(1)
                    .warmupIterations(3)
                    .warmupTime(TimeValue.milliseconds(200))
                    .measurementIterations(3)
                    .measurementTime(TimeValue.milliseconds(200))
                    .addProfiler("gc")
                    .verbosity(VerboseMode.SILENT)
                    .shouldFailOnError(true)
                    .build())
            .runSingle();
    double ns = 1e9 / result.getPrimaryResult().getStatistics().getPercentile(50);
    double bytes = result.getSecondaryResults().get("gc.alloc.rate.norm").getScore();
    String measure = "Java " + Runtime.version().feature() + ", threads: " + threads;
    System.out.println(measure + "|" + method + "|" + ns + "|" + bytes);
  }

  /** The argument is the options, without a machine ID. */
  public static void main(String[] arguments) throws RunnerException {
    String options = arguments[0] + " machine=1";
    for (int turn = 0; turn < 5; turn++) {
      for (int threads = 1; threads <= 2; threads++) {
        measure("agrona", threads, options);
        measure("nextId", threads, options);
        measure("nextIdPerThread", threads, options);
      }
      measure("streamEach", 2, options + " streams=2");
    }
  }
}
