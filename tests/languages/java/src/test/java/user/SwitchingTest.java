package user;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cn.hutool.core.lang.Snowflake;
import cn.hutool.core.util.IdUtil;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.function.LongSupplier;
import org.agrona.concurrent.SnowflakeIdGenerator;
import org.junit.jupiter.api.Test;
import sleet.Generator;
import sleet.Layout;

/** The recipes of docs/switching.md, against the real libraries. */
class SwitchingTest extends Fixture {
  /** Both libraries' IDs must read as this node's, of now, and go on rising. Returns sleet's. */
  private long takeOver(LongSupplier old, String options, long datacenter, long machine) {
    long last = 0;
    for (int i = 0; i < 10_000; i++) {
      last = old.getAsLong();
    }
    Generator ids = open(options + " after=" + last);
    long first = ids.nextId();
    assertTrue(first > last);
    for (long id : new long[] {last, first}) {
      Layout.Parts parts = ids.layout().decode(id);
      assertEquals(datacenter, parts.datacenter);
      assertEquals(machine, parts.machine);
      assertEquals(0, Duration.between(parts.time, Instant.now()).toMinutes(), parts.toString());
    }
    return first;
  }

  @Test
  void hutool() {
    Snowflake old = IdUtil.getSnowflake(5, 1);
    String options = "datacenter=1 machine=5";
    long id = takeOver(old::nextId, options, 1, 5);
    assertEquals(5, old.getWorkerId(id));
    assertEquals(1, old.getDataCenterId(id));
    assertEquals(Layout.of("").decode(id).time.toEpochMilli(), old.getGenerateDateTime(id));
  }

  @Test
  void hutoolWithAnEpoch() {
    Snowflake old = new Snowflake(new Date(1704067200000L), 5, 1, false);
    takeOver(old::nextId, "epoch=1704067200000 datacenter=1 machine=5", 1, 5);
  }

  @Test
  void myBatisPlus() {
    DefaultIdentifierGenerator old = new DefaultIdentifierGenerator(5, 1);
    String options = "datacenter=1 machine=5";
    takeOver(() -> old.nextId(null), options, 1, 5);
  }

  @Test
  void agrona() {
    SnowflakeIdGenerator old = new SnowflakeIdGenerator(37);
    String options = "layout=time:41,node:10,sequence:12 epoch=0 machine=37";
    takeOver(old::nextId, options, 0, 37);
    assertEquals(
        "2039-09-07T15:47:35.551Z", Layout.of(options).decode(Long.MAX_VALUE).time.toString());
  }

  @Test
  void agronaWithOtherBits() {
    SnowflakeIdGenerator old =
        new SnowflakeIdGenerator(6, 14, 37, 1704067200000L, System::currentTimeMillis);
    String options = "layout=time:43,node:6,sequence:14 epoch=1704067200000 machine=37";
    takeOver(old::nextId, options, 0, 37);
  }
}
