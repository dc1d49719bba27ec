// A generator that closes itself. The argument is its options.
//
//     c++ -std=c++17 raii.cpp $(pkg-config --cflags --libs sleet)
#include <iostream>
#include <sleet.hpp>

int main(int argc, char **argv)
try {
    sleetxx::generator ids(argc > 1 ? argv[1] : "datacenter=3 machine=9");
    for (int i = 0; i < 5; i++) {
        const std::int64_t id = ids.next();
        if (id < 0) {
            std::cerr << sleetxx::message(id) << '\n';
            return 1;
        }
        std::cout << id << '\n';
    }
} catch (const sleetxx::error &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
