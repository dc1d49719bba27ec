package sleet;

/** A way to write an ID as text. The order is that of {@code sleet_form} in {@code sleet.h}. */
public enum Form {
  DECIMAL,
  /** 19 decimal digits. */
  PADDED,
  HEX,
  /** Crockford's, in 13 characters. */
  BASE32,
  /** With Flickr's alphabet. */
  BASE58,
  /** With the digits 0-9A-Za-z. */
  BASE62,
  /** z-base-32, which bwmarrin/snowflake calls Base32. */
  ZBASE32
}
