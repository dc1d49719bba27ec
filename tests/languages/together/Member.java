import java.util.Scanner;
import sleet.Generator;

/** Java's part in judge.py, which describes the requests. */
final class Member {
  private Member() {}

  public static void main(String[] arguments) {
    try (Generator ids = Generator.open(arguments[0]);
        Scanner requests = new Scanner(System.in)) {
      while (requests.hasNext()) {
        int key = requests.nextInt();
        StringBuilder reply = new StringBuilder();
        for (int count = requests.nextInt(); count > 0; count--) {
          long id =
              key < 0 ? ids.nextIdPerThread() : key == 0 ? ids.nextId() : ids.stream(key).nextId();
          reply.append(id).append(' ');
        }
        System.out.println(reply);
      }
    }
  }
}
