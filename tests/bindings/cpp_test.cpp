// sleet.hpp, built with and without exceptions.
#include <sleet.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <vector>

// cmocka's macros, such as fail(), would break the standard headers, so it comes last.
#include <csetjmp>
#include <cstdarg>
extern "C" {
#include <cmocka.h>
}

using namespace std::chrono_literals;
using sleetxx::form;
using sleetxx::generator;
using milliseconds = sleetxx::sys_time<std::chrono::milliseconds>;

static_assert(sizeof(generator) == sizeof(void *));
static_assert(!std::is_copy_constructible_v<generator> && !std::is_copy_assignable_v<generator>);
static_assert(std::is_nothrow_move_constructible_v<generator>);
static_assert(std::is_nothrow_move_assignable_v<generator>);
static_assert(noexcept(generator().next()));
static_assert(noexcept(generator().try_next()));
static_assert(noexcept(generator().next_after(0)));
static_assert(noexcept(generator().stream(0).next()));
static_assert(std::is_trivially_copyable_v<sleetxx::stream>);
static_assert(noexcept(generator().next_batch(nullptr, 0)));

namespace
{

constexpr std::int64_t published_id = 1785223470585921538;
constexpr milliseconds published_time(1714465417892ms);

sleet_error cause;

void mints_rising_ids_of_the_present(void **)
{
    const auto before = std::chrono::system_clock::now();
    generator ids("datacenter=3 machine=9 registry=none", cause);
    assert_true(static_cast<bool>(ids));
    assert_int_equal(ids.warm(), 0);

    std::array<std::int64_t, 3> array{};
    std::vector<std::int64_t> all(5000);
    assert_int_equal(ids.next_batch(all), 5000);
    assert_int_equal(ids.next_batch(array), 3);
    all.insert(all.end(), array.begin(), array.end());
    all.push_back(ids.next());
    std::int64_t id;
    while ((id = ids.try_next()) == SLEET_EAGAIN)
        ;
    all.push_back(id);
    const std::int64_t ahead = id + (std::int64_t{20} << 22);
    all.insert(all.end(), {ahead, ids.next_after(ahead)});
    assert_true(std::adjacent_find(all.begin(), all.end(), std::greater_equal<>()) == all.end());

    const sleetxx::parts parts = ids.decode(all[0]).value_or(sleetxx::parts{});
    assert_int_equal(parts.datacenter, 3);
    assert_int_equal(parts.machine, 9);
    assert_true(parts.time > before - 1s && parts.time < std::chrono::system_clock::now() + 1s);
}

void a_stream_rises_and_outlasts_a_move_of_its_generator(void **)
{
    generator first("machine=9 registry=none streams=2", cause);
    const sleetxx::stream odd = first.stream(1);
    generator ids(std::move(first));
    assert_true(odd.native_handle() == ids.stream(7).native_handle());
    assert_true(odd.native_handle() != ids.stream(0).native_handle());

    std::vector<std::int64_t> all(3);
    std::array<std::int64_t, 2> two{};
    assert_int_equal(odd.try_next_batch(all), 3);
    all.push_back(odd.try_next());
    all.push_back(ids.stream(7).next());
    assert_int_equal(odd.next_batch(two), 2);
    all.insert(all.end(), two.begin(), two.end());
    assert_true(std::adjacent_find(all.begin(), all.end(), std::greater_equal<>()) == all.end());

    ids.shutdown();
    assert_int_equal(odd.next(), SLEET_ECLOSED);
    assert_int_equal(odd.try_next(), SLEET_ECLOSED);
}

void some_calls_never_wait(void **)
{
    generator ids("machine=9 registry=none timeout=1h", cause);
    std::array<std::int64_t, 2> two{};
    assert_int_equal(ids.try_next_batch(two), 2);
    assert_true(ids.try_next_at(published_time) > two[1]);
    assert_int_equal(ids.try_next_at(std::chrono::system_clock::now() + 30min), SLEET_EAGAIN);
}

void takes_times_in_any_unit(void **)
{
    generator ids(std::string("machine=9 clock=manual"), cause);
    assert_int_equal(ids.next(), SLEET_ECLOCK);
    assert_int_equal(ids.set_time(published_time), 0);
    assert_true(ids.decode(ids.next())->time == published_time);
    assert_true(ids.decode(ids.next_at(published_time + 2999us))->time == published_time + 2ms);
    const auto minute = std::chrono::ceil<std::chrono::minutes>(published_time);
    assert_true(ids.decode(ids.next_at(minute))->time == minute);
}

void holds_its_machine_id_for_as_long_as_it_lives(void **)
{
    std::string directory = std::filesystem::temp_directory_path() / "sleet-cpp.XXXXXX";
    assert_non_null(mkdtemp(directory.data()));
    const std::string options = "machine=9 keeper=manual registry='" + directory + "'";
    {
        generator first(options, cause);
        assert_true(first.maintain() > 0ns);
        generator moved(std::move(first));
        assert_false(static_cast<bool>(generator(options, cause)));
        assert_int_equal(cause.code, SLEET_EBUSY);
        assert_true(moved.next() > 0);

        moved = generator();
        first = generator(options, cause);
        assert_true(first.next() > 0);
    }
    assert_true(generator(options, cause).next() > 0);
    std::filesystem::remove_all(directory);
}

void an_empty_generator_gives_errors(void **)
{
    generator ids("machine=99", cause);
    assert_false(static_cast<bool>(ids));
    assert_non_null(std::strstr(cause.message, "machine=99: expected a number from 0 to 31"));
    std::int64_t two[2];
    for (std::int64_t result :
         {ids.next(), ids.try_next(), ids.next_after(1), ids.next_at(published_time),
          ids.stream(0).next(), ids.stream(0).try_next(), sleetxx::stream().next_batch(two),
          ids.next_batch(two), std::int64_t{ids.set_time(published_time)}, std::int64_t{ids.warm()},
          std::int64_t{ids.pin(0)}, std::int64_t{ids.maintain().count()}})
        assert_int_equal(result, SLEET_EINVAL);
    assert_false(static_cast<bool>(ids.stream(0)));
    assert_false(ids.decode(published_id).has_value());
    assert_false(ids.range(published_time, published_time + 1s).has_value());
    assert_string_equal(sleetxx::message(ids.next()), sleet_strerror(SLEET_EINVAL));
    assert_string_equal(sleetxx::message(INT64_MAX), sleet_strerror(0));
}

#ifdef __cpp_exceptions
template <class Opened> void throws_the_librarys_message(void **)
{
    assert_true(static_cast<bool>(Opened("machine=9 registry=none")));
    int code = 0;
    try {
        const Opened opened(std::string("layout=nonesuch"));
    } catch (const sleetxx::error &error) {
        assert_non_null(std::strstr(error.what(), "layout=nonesuch"));
        code = error.code();
    }
    assert_int_equal(code, SLEET_EINVAL);
}
#endif

void decodes_and_bounds_ids(void **)
{
    const sleetxx::layout twitter("", cause);
    const sleetxx::parts parts = twitter.decode(published_id).value_or(sleetxx::parts{});
    assert_true(parts.time == published_time);
    assert_true(parts.datacenter == 27 && parts.machine == 12 && parts.sequence == 2);
    assert_false(twitter.decode(-1).has_value());

    const auto tick = twitter.range(published_time - 999us, published_time + 1ns);
    assert_int_equal(tick->lowest, published_id >> 22 << 22);
    assert_int_equal(tick->highest, published_id | ((1 << 22) - 1));
    assert_false(twitter.range(published_time + 1ns, published_time + 1ms).has_value());
    using clock_time = std::chrono::system_clock::time_point;
    assert_int_equal(twitter.range(clock_time::min(), clock_time::max())->highest, INT64_MAX);
    assert_int_equal(sleetxx::shard(published_id, 1000), sleet_shard(published_id, 1000));
}

void fills_a_field_exactly_and_writes_nothing_else(void **)
{
    constexpr std::int64_t id = 38390726480144748;
    char field[] = "<.............>";
    assert_true(sleetxx::to_chars(field + 1, field + 13, id, form::base32).ec ==
                std::errc::value_too_large);
    assert_true(sleetxx::to_chars(field + 1, field + 14, SLEET_EAGAIN).ec ==
                std::errc::invalid_argument);
    assert_string_equal(field, "<.............>");

    const auto [end, error] = sleetxx::to_chars(field + 1, field + 14, id, form::base32);
    assert_true(end == field + 14 && error == std::errc());
    assert_string_equal(field, "<0123456789ABC>");
    assert_int_equal(sleetxx::parse({field + 1, 13}, form::base32), id);

    for (form as :
         {form::decimal, form::padded, form::hex, form::base58, form::base62, form::zbase32}) {
        char text[19];
        const char *last = sleetxx::to_chars(text, std::end(text), INT64_MAX, as).ptr;
        assert_int_equal(sleetxx::parse({text, static_cast<std::size_t>(last - text)}, as),
                         INT64_MAX);
    }
    assert_int_equal(sleetxx::parse("12abc", form::decimal, &cause), SLEET_EINVAL);
    assert_non_null(std::strstr(cause.message, "12abc"));
    assert_int_equal(sleetxx::parse({}), SLEET_EINVAL);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(mints_rising_ids_of_the_present),
        cmocka_unit_test(a_stream_rises_and_outlasts_a_move_of_its_generator),
        cmocka_unit_test(some_calls_never_wait),
        cmocka_unit_test(takes_times_in_any_unit),
        cmocka_unit_test(holds_its_machine_id_for_as_long_as_it_lives),
        cmocka_unit_test(an_empty_generator_gives_errors),
#ifdef __cpp_exceptions
        cmocka_unit_test(throws_the_librarys_message<generator>),
        cmocka_unit_test(throws_the_librarys_message<sleetxx::layout>),
#endif
        cmocka_unit_test(decodes_and_bounds_ids),
        cmocka_unit_test(fills_a_field_exactly_and_writes_nothing_else),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
