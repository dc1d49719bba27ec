package shop;

import com.fasterxml.jackson.annotation.JsonFormat;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityListeners;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import jakarta.persistence.PrePersist;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import sleet.Generator;

/** The service of docs/java.md. */
@SpringBootApplication
public class Shop {
  public static void main(String[] arguments) {
    SpringApplication.run(Shop.class, arguments);
  }

  @Bean
  Generator ids() {
    return Generator.open("machine=auto");
  }

  @Entity(name = "Purchase")
  @EntityListeners(Keys.class)
  static class Purchase {
    @Id
    @JsonFormat(shape = JsonFormat.Shape.STRING) // JavaScript would round the number
    public Long id;
  }

  record Keys(Generator ids) {
    @PrePersist
    void assign(Purchase purchase) {
      purchase.id = ids.nextId();
    }
  }

  @RestController
  static class Purchases {
    private final EntityManager database;

    Purchases(EntityManager database) {
      this.database = database;
    }

    @PostMapping("/purchases")
    @Transactional
    public Purchase buy() {
      Purchase purchase = new Purchase();
      database.persist(purchase);
      return purchase;
    }
  }
}
