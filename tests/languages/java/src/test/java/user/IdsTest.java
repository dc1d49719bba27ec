package user;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static sleet.SleetException.EINVAL;
import static user.Fixture.assertFails;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sleet.Form;
import sleet.Ids;
import sleet.Layout;

class IdsTest {
  private static final long ID = 890399407000784896L;

  @Test
  void decode() {
    Layout layout = Layout.of("layout=discord");
    assertEquals(
        "2016-04-30T11:18:25.796Z datacenter=1 machine=0 sequence=7",
        layout.decode(175928847299117063L).toString());
    assertFails(EINVAL, "-5 is negative", () -> layout.decode(-5));
    assertFails(EINVAL, "layout=flickr", () -> Layout.of("layout=flickr"));
  }

  @Test
  void range() {
    Layout layout = Layout.of("");
    Instant day = Instant.parse("2024-04-30T00:00:00Z");
    assertEquals(
        "1785096727557046272 to 1785459115422646271",
        layout.range(day, day.plusSeconds(86_400)).toString());
    assertEquals(
        "1785096727557046272 to 1785096727561240575",
        layout.range(day.minusNanos(999_000), day.plusNanos(1)).toString());
    assertEquals("0 to " + Long.MAX_VALUE, layout.range(Instant.MIN, Instant.MAX).toString());
    assertFails(EINVAL, "", () -> layout.range(day, day));
  }

  @ParameterizedTest
  @CsvSource({
    "DECIMAL, 890399407000784896",
    "PADDED, 0890399407000784896",
    "HEX, 0c5b558b0a801000",
    "BASE32, 0RPTNHC580400",
    "BASE58, 34SPuz68Ly9",
    "BASE62, 13m2OsZ9vzk",
    "ZBASE32, as4itcfeyryy"
  })
  void text(Form form, String text) {
    assertEquals(text, Ids.format(ID, form));
    int length = text.length();
    for (ByteBuffer whole : List.of(ByteBuffer.allocate(32), ByteBuffer.allocateDirect(32))) {
      ByteBuffer part = whole.position(3).slice().position(2).limit(1 + length);
      assertThrows(IndexOutOfBoundsException.class, () -> Ids.format(ID, form, part));
      assertEquals(length, Ids.format(ID, form, part.limit(2 + length)));
      assertEquals(0, part.remaining());
      String written = US_ASCII.decode(whole.position(4).limit(6 + length)).toString();
      assertEquals("\0" + text + "\0", written);
    }
    assertEquals(ID, Ids.parse(text, form));
    assertFails(EINVAL, "-1 is negative", () -> Ids.format(-1, form));
    for (String wrong : new String[] {"", text + "\0", "１２"}) {
      assertFails(EINVAL, "", () -> Ids.parse(wrong, form));
    }
  }

  @Test
  void shards() {
    assertEquals(651, Ids.shard(ID, 1000));
    assertFails(EINVAL, "0 shards", () -> Ids.shard(ID, 0));
  }
}
