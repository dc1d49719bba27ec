/** Snowflake IDs, minted inside the JVM. */
module sleet {
  exports sleet;
}
