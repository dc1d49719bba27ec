package sleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.Objects;

/** Text forms and shards. They are the same for every layout. */
public final class Ids {
  /** No form is longer than this many bytes. */
  public static final int MAX_LENGTH = 19;

  private Ids() {}

  /** Writes an ID as text. */
  public static String format(long id, Form form) {
    byte[] text = new byte[MAX_LENGTH];
    return new String(text, 0, format(id, form, text, 0), UTF_8);
  }

  /**
   * Writes an ID as ASCII from {@code offset} on, and returns its length. It allocates nothing.
   *
   * @throws IndexOutOfBoundsException if the text does not fit; nothing is written then
   */
  public static int format(long id, Form form, byte[] text, int offset) {
    Objects.checkFromToIndex(offset, text.length, text.length);
    return write(id, form, text, null, offset, text.length - offset);
  }

  /** The same at the buffer's position, which moves past the text. */
  public static int format(long id, Form form, ByteBuffer text) {
    if (text.isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
    int start = text.position();
    int length =
        text.isDirect()
            ? write(id, form, null, text, start, text.limit() - start)
            : write(id, form, text.array(), null, text.arrayOffset() + start, text.remaining());
    text.position(start + length);
    return length;
  }

  private static int write(
      long id, Form form, byte[] array, ByteBuffer direct, int start, int room) {
    int length = Native.format(id, form.ordinal(), array, direct, start, room);
    if (length < 0) {
      throw new SleetException(SleetException.EINVAL, id + " is negative, and so is no ID");
    }
    if (length > room) {
      throw new IndexOutOfBoundsException(
          "the ID takes " + length + " bytes; " + room + " are left");
    }
    return length;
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
