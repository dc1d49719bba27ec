package sleet;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Frees native memory once the object that owns it is unreachable. Whoever allocates next does that
 * work. A {@code Cleaner} has a thread for it, which would keep a web application's class loader
 * alive after a redeployment.
 */
final class Owner extends PhantomReference<Object> {
  private static final ReferenceQueue<Object> UNREACHABLE = new ReferenceQueue<>();
  private static final Set<Owner> ALL = ConcurrentHashMap.newKeySet();

  private final Runnable free;

  private Owner(Object owner, Runnable free) {
    super(owner, UNREACHABLE);
    this.free = free;
  }

  static void register(Object owner, Runnable free) {
    ALL.add(new Owner(owner, free));
  }

  static void freeUnreachable() {
    for (Reference<?> gone = UNREACHABLE.poll(); gone != null; gone = UNREACHABLE.poll()) {
      ALL.remove(gone);
      ((Owner) gone).free.run();
    }
  }
}
