package user;

import sleet.Generator;

/** The application of docs/java.md. It finds its registry in the environment. */
final class App {
  static final Generator IDS = Generator.open("datacenter=3 machine=9");

  private App() {}
}
