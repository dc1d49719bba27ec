package user;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.MybatisSqlSessionFactoryBuilder;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.core.toolkit.GlobalConfigUtils;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import sleet.Generator;

class MyBatisPlusTest extends Fixture {
  public static class Purchase {
    @TableId(type = IdType.ASSIGN_ID)
    Long id;
  }

  interface Purchases extends BaseMapper<Purchase> {}

  @Test
  void keysComeFromSleet() throws Exception {
    final Generator ids = open("datacenter=3 machine=9");
    JdbcDataSource database = new JdbcDataSource();
    database.setURL("jdbc:h2:mem:mybatis;INIT=create table purchase (id bigint primary key)");
    MybatisConfiguration configuration =
        new MybatisConfiguration(new Environment("test", new JdbcTransactionFactory(), database));

    IdentifierGenerator keys = entity -> ids.nextId();
    GlobalConfigUtils.getGlobalConfig(configuration).setIdentifierGenerator(keys);

    configuration.addMapper(Purchases.class);
    try (SqlSession session =
        new MybatisSqlSessionFactoryBuilder().build(configuration).openSession()) {
      Purchases purchases = session.getMapper(Purchases.class);
      long before = ids.nextId();
      purchases.insert(new Purchase());
      for (long key : new long[] {purchases.selectList(null).get(0).id, IdWorker.getId()}) {
        assertTrue(before < key && key < ids.nextId());
        assertEquals(3 << 5 | 9, key >> 12 & 1023);
      }
    }
  }
}
