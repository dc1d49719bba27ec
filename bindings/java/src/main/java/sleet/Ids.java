package sleet;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Text forms and shards. They are the same for every layout. */
public final class Ids {
  private Ids() {}

  /** Writes an ID as text. */
  public static String format(long id, Form form) {
    String text = Native.format(id, form.ordinal());
    if (text == null) {
      throw new SleetException(SleetException.EINVAL, id + " is negative, and so is no ID");
    }
    return text;
  }

  /** Returns the ID that exactly this text spells. */
  public static long parse(String text, Form form) {
    byte[] message = Native.newText();
    return Native.check(Native.parse(text.getBytes(UTF_8), form.ordinal(), message), message);
  }

  /** Returns a number from 0 to {@code shards - 1}, evenly spread at any rate of minting. */
  public static int shard(long id, int shards) {
    int shard = Native.shard(id, shards);
    if (shard < 0) {
      throw new SleetException(
          shard,
          "ID " + id + " in " + shards + " shards: expected an ID from 0, and 1 shard or more");
    }
    return shard;
  }
}
