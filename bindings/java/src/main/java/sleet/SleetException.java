package sleet;

/** A failure, with libsleet's code and message. The codes are those of {@code sleet.h}. */
public final class SleetException extends RuntimeException {
  /** A wrong option or argument. */
  public static final int EINVAL = -1;

  /** No ID became available within the option {@code timeout}. */
  public static final int EAGAIN = -2;

  /** The machine ID is held or reserved, or none is free. */
  public static final int EBUSY = -3;

  /** The clock is behind, stands still or has stepped too far. */
  public static final int ECLOCK = -4;

  /** The registry cannot be written, or the machine ID was lost. Minting resumes by itself. */
  public static final int ELEASE = -5;

  /** The generator belongs to the parent process. */
  public static final int EFORKED = -6;

  /** The layout's time is used up. */
  public static final int EEXHAUSTED = -7;

  /** The registry or the system failed. */
  public static final int EIO = -8;

  /** The generator is closed. */
  public static final int ECLOSED = -9;

  private static final long serialVersionUID = 1;

  private final int code;

  SleetException(int code, String message) {
    super(message);
    this.code = code;
  }

  /** Returns one of this class's constants. */
  public int code() {
    return code;
  }
}
