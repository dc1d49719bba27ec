// A generator that closes itself and throws its errors. The argument is its options.
//
//     c++ -std=c++17 raii.cpp $(pkg-config --cflags --libs sleet)
#include <iostream>
#include <memory>
#include <sleet.h>
#include <stdexcept>
#include <vector>

class generator
{
  public:
    explicit generator(const char *options)
    {
        sleet_error error;
        handle.reset(sleet_open(options, &error));
        if (!handle)
            throw std::runtime_error(error.message);
    }

    int64_t next()
    {
        return checked(sleet_next(handle.get()));
    }

    std::vector<int64_t> next(size_t count)
    {
        std::vector<int64_t> ids(count);
        // A batch that is cut short is no error yet: the next call tells the cause.
        for (size_t done = 0; done < count;)
            done += static_cast<size_t>(
                checked(sleet_next_batch(handle.get(), &ids[done], count - done)));
        return ids;
    }

  private:
    static int64_t checked(int64_t result)
    {
        if (result < 0)
            throw std::runtime_error(sleet_strerror(static_cast<int>(result)));
        return result;
    }

    std::unique_ptr<sleet, decltype(&sleet_close)> handle{nullptr, sleet_close};
};

int main(int argc, char **argv)
{
    try {
        generator ids(argc > 1 ? argv[1] : "datacenter=3 machine=9");
        std::cout << ids.next() << '\n';
        for (int64_t id : ids.next(4))
            std::cout << id << '\n';
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
