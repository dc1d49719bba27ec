package user;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.hibernate.SessionFactory;
import org.hibernate.annotations.IdGeneratorType;
import org.hibernate.cfg.Configuration;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.id.IdentifierGenerator;
import org.junit.jupiter.api.Test;

class HibernateTest {
  public static class SleetKeys implements IdentifierGenerator {
    @Override
    public Object generate(SharedSessionContractImplementor session, Object entity) {
      return App.IDS.nextId();
    }
  }

  @IdGeneratorType(SleetKeys.class)
  @Retention(RetentionPolicy.RUNTIME)
  public @interface SleetId {}

  @Entity(name = "Purchase")
  public static class Purchase {
    @Id @SleetId Long id;
  }

  @Test
  void keysComeFromSleet() {
    Configuration configuration =
        new Configuration()
            .addAnnotatedClass(Purchase.class)
            .setProperty("jakarta.persistence.jdbc.url", "jdbc:h2:mem:hibernate")
            .setProperty("hibernate.hbm2ddl.auto", "create");
    try (SessionFactory database = configuration.buildSessionFactory()) {
      long before = App.IDS.nextId();
      database.inTransaction(session -> session.persist(new Purchase()));
      long key =
          database.fromSession(
              session ->
                  session.createQuery("select id from Purchase", Long.class).getSingleResult());
      assertTrue(before < key && key < App.IDS.nextId());
      assertEquals(9, App.IDS.layout().decode(key).machine);
    }
  }
}
