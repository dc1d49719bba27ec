// sleet for C++17. Each call is its namesake in sleet.h, which says who may call it and how it
// fails: a minting call returns an ID or a negative SLEET_E code, and neither throws nor allocates.
//
// Only the constructors without a sleet_error throw, and -fno-exceptions leaves those out.
#ifndef SLEET_HPP
#define SLEET_HPP

#include <sleet.h>

#include <charconv>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace sleetxx
{

// The same type as C++20's std::chrono::sys_time.
template <class Duration>
using sys_time = std::chrono::time_point<std::chrono::system_clock, Duration>;

// ---- Errors -------------------------------------------------------------------------------------

// The library's sentence for a call's negative result.
[[nodiscard]] inline const char *message(std::int64_t result) noexcept
{
    return sleet_strerror(result < 0 ? static_cast<int>(result) : 0);
}

class error : public std::runtime_error
{
  public:
    explicit error(const sleet_error &cause) : std::runtime_error(cause.message), code_(cause.code)
    {
    }

    // A SLEET_E code.
    [[nodiscard]] int code() const noexcept
    {
        return code_;
    }

  private:
    int code_;
};

namespace detail
{

struct closer {
    void operator()(sleet *gen) const noexcept
    {
        sleet_close(gen);
    }
    void operator()(sleet_layout *layout) const noexcept
    {
        sleet_layout_close(layout);
    }
};

template <class Handle> using owner = std::unique_ptr<Handle, closer>;

#ifdef __cpp_exceptions
template <class Handle>
Handle *open_or_throw(Handle *(*open)(const char *, sleet_error *), const char *options)
{
    sleet_error cause;
    if (Handle *handle = open(options, &cause))
        return handle;
    throw error(cause);
}
#endif

} // namespace detail

// ---- Reading IDs --------------------------------------------------------------------------------

struct parts {
    sys_time<std::chrono::milliseconds> time; // the start of the ID's tick
    std::int64_t datacenter;
    std::int64_t machine;
    std::int64_t sequence;
};

struct id_range {
    std::int64_t lowest;
    std::int64_t highest; // belongs to the range
};

namespace detail
{

// What a layout and a generator both do, with the layout that Owner::native_layout() gives.
template <class Owner> class reader
{
  public:
    // Nothing for a negative ID, or one with bits above the layout's.
    [[nodiscard]] std::optional<parts> decode(std::int64_t id) const noexcept
    {
        sleet_parts found;
        if (sleet_decode(handle(), id, &found) != 0)
            return std::nullopt;
        return parts{decltype(parts::time)(std::chrono::milliseconds(found.unix_ms)),
                     found.datacenter, found.machine, found.sequence};
    }

    // The IDs whose time is from <= t < to; nothing if there are none.
    template <class From, class To>
    [[nodiscard]] std::optional<id_range> range(sys_time<From> from, sys_time<To> to) const noexcept
    {
        // Ticks start on whole milliseconds, so rounding both ends up selects the same ones.
        using std::chrono::ceil, std::chrono::milliseconds;
        id_range found;
        if (sleet_range(handle(), ceil<milliseconds>(from.time_since_epoch()).count(),
                        ceil<milliseconds>(to.time_since_epoch()).count(), &found.lowest,
                        &found.highest, nullptr) != 0)
            return std::nullopt;
        return found;
    }

  private:
    [[nodiscard]] const sleet_layout *handle() const noexcept
    {
        return static_cast<const Owner *>(this)->native_layout();
    }
};

} // namespace detail

// Reads IDs with no generator and no registry. Movable.
class layout : public detail::reader<layout>
{
  public:
#ifdef __cpp_exceptions
    explicit layout(const char *options = "")
        : handle_(detail::open_or_throw(sleet_layout_open, options))
    {
    }
    explicit layout(const std::string &options) : layout(options.c_str())
    {
    }
#endif

    // Empty on failure.
    layout(const char *options, sleet_error &cause) noexcept
        : handle_(sleet_layout_open(options, &cause))
    {
    }
    layout(const std::string &options, sleet_error &cause) noexcept : layout(options.c_str(), cause)
    {
    }

    explicit operator bool() const noexcept
    {
        return handle_ != nullptr;
    }

    [[nodiscard]] const sleet_layout *native_layout() const noexcept
    {
        return handle_.get();
    }

  private:
    detail::owner<sleet_layout> handle_;
};

[[nodiscard]] inline std::int32_t shard(std::int64_t id, std::int32_t shards) noexcept
{
    return sleet_shard(id, shards);
}

// ---- Minting ------------------------------------------------------------------------------------

// IDs that rise, whichever thread asks. It is cheap to copy, and lasts as long as its generator,
// also when that is moved. An empty one gives SLEET_EINVAL.
class stream
{
  public:
    stream() noexcept = default;
    stream(sleet *gen, std::uint64_t key) noexcept : gen_(gen), handle_(sleet_stream_for(gen, key))
    {
    }

    explicit operator bool() const noexcept
    {
        return handle_ != nullptr;
    }

    [[nodiscard, gnu::always_inline]] std::int64_t next() const noexcept
    {
        return sleet_stream_next(gen_, handle_);
    }

    [[nodiscard, gnu::always_inline]] std::int64_t try_next() const noexcept
    {
        return sleet_stream_try_next(gen_, handle_);
    }

    [[nodiscard]] std::int64_t next_after(std::int64_t id) const noexcept
    {
        return sleet_stream_next_after(gen_, handle_, id);
    }

    [[nodiscard, gnu::always_inline]] std::int64_t
    next_at(sys_time<std::chrono::nanoseconds> time) const noexcept
    {
        return sleet_stream_next_at(gen_, handle_, time.time_since_epoch().count());
    }

    // As the generator's calls of these names.
    [[nodiscard]] std::int64_t next_batch(std::int64_t *ids, std::size_t count) const noexcept
    {
        return sleet_stream_next_batch(gen_, handle_, ids, count);
    }
    template <class Contiguous>
    [[nodiscard]] std::int64_t next_batch(Contiguous &&ids) const noexcept
    {
        return next_batch(std::data(ids), std::size(ids));
    }

    [[nodiscard]] std::int64_t try_next_batch(std::int64_t *ids, std::size_t count) const noexcept
    {
        return sleet_stream_try_next_batch(gen_, handle_, ids, count);
    }
    template <class Contiguous>
    [[nodiscard]] std::int64_t try_next_batch(Contiguous &&ids) const noexcept
    {
        return try_next_batch(std::data(ids), std::size(ids));
    }

    [[nodiscard]] sleet_stream *native_handle() const noexcept
    {
        return handle_;
    }

  private:
    sleet *gen_ = nullptr;
    sleet_stream *handle_ = nullptr;
};

// Movable. An empty one, such as one that was moved from, gives SLEET_EINVAL.
class generator : public detail::reader<generator>
{
  public:
    generator() noexcept = default;

#ifdef __cpp_exceptions
    explicit generator(const char *options) : handle_(detail::open_or_throw(sleet_open, options))
    {
    }
    explicit generator(const std::string &options) : generator(options.c_str())
    {
    }
#endif

    // Empty on failure.
    generator(const char *options, sleet_error &cause) noexcept
        : handle_(sleet_open(options, &cause))
    {
    }
    generator(const std::string &options, sleet_error &cause) noexcept
        : generator(options.c_str(), cause)
    {
    }

    explicit operator bool() const noexcept
    {
        return handle_ != nullptr;
    }

    [[nodiscard, gnu::always_inline]] std::int64_t next() noexcept
    {
        return sleet_next(native_handle());
    }

    [[nodiscard, gnu::always_inline]] std::int64_t try_next() noexcept
    {
        return sleet_try_next(native_handle());
    }

    [[nodiscard]] std::int64_t next_after(std::int64_t id) noexcept
    {
        return sleet_next_after(native_handle(), id);
    }

    [[nodiscard, gnu::always_inline]] std::int64_t
    next_at(sys_time<std::chrono::nanoseconds> time) noexcept
    {
        return sleet_next_at(native_handle(), time.time_since_epoch().count());
    }

    [[nodiscard, gnu::always_inline]] std::int64_t
    try_next_at(sys_time<std::chrono::nanoseconds> time) noexcept
    {
        return sleet_try_next_at(native_handle(), time.time_since_epoch().count());
    }

    // How many IDs were written, or a negative code if none.
    [[nodiscard]] std::int64_t next_batch(std::int64_t *ids, std::size_t count) noexcept
    {
        return sleet_next_batch(native_handle(), ids, count);
    }

    // The same into an array, a vector or a span, up to its present size.
    template <class Contiguous> [[nodiscard]] std::int64_t next_batch(Contiguous &&ids) noexcept
    {
        return next_batch(std::data(ids), std::size(ids));
    }

    [[nodiscard]] std::int64_t try_next_batch(std::int64_t *ids, std::size_t count) noexcept
    {
        return sleet_try_next_batch(native_handle(), ids, count);
    }
    template <class Contiguous> [[nodiscard]] std::int64_t try_next_batch(Contiguous &&ids) noexcept
    {
        return try_next_batch(std::data(ids), std::size(ids));
    }

    // Empty on failure. Keep it, rather than look it up for each ID.
    [[nodiscard]] sleetxx::stream stream(std::uint64_t key) noexcept
    {
        return {native_handle(), key};
    }

    [[nodiscard]] int set_time(sys_time<std::chrono::nanoseconds> time) noexcept
    {
        return sleet_set_time(native_handle(), time.time_since_epoch().count());
    }

    int warm() noexcept
    {
        return sleet_warm(native_handle());
    }

    int pin(unsigned cpu) noexcept
    {
        return sleet_pin(native_handle(), cpu);
    }

    // How long until the keeper's work is next due. A negative count is a code.
    std::chrono::nanoseconds maintain() noexcept
    {
        return std::chrono::nanoseconds(sleet_maintain(native_handle()));
    }

    // Other threads may still be minting; they get SLEET_ECLOSED.
    void shutdown() noexcept
    {
        sleet_shutdown(native_handle());
    }

    // For the rest of sleet.h, such as sleet_stats. The generator still owns it.
    [[nodiscard]] sleet *native_handle() const noexcept
    {
        return handle_.get();
    }

    [[nodiscard]] const sleet_layout *native_layout() const noexcept
    {
        return sleet_layout_of(native_handle());
    }

  private:
    detail::owner<sleet> handle_;
};

// ---- Text ---------------------------------------------------------------------------------------

enum class form {
    decimal = SLEET_FORM_DECIMAL,
    padded = SLEET_FORM_PADDED, // 19 characters
    hex = SLEET_FORM_HEX,       // 16
    base32 = SLEET_FORM_BASE32, // 13
    base58 = SLEET_FORM_BASE58,
    base62 = SLEET_FORM_BASE62, // 11
    zbase32 = SLEET_FORM_ZBASE32
};

// As std::to_chars: no NUL, and errc::value_too_large if the text does not fit. A negative ID, and
// so a failed call's result, gives errc::invalid_argument. A failure writes nothing.
[[nodiscard]] inline std::to_chars_result to_chars(char *first, char *last, std::int64_t id,
                                                   form as = form::decimal) noexcept
{
    char text[SLEET_ID_TEXT_SIZE];
    const int length = sleet_format(id, static_cast<sleet_form>(as), text, sizeof text);
    if (length < 0)
        return {last, std::errc::invalid_argument};
    if (length > last - first)
        return {last, std::errc::value_too_large};
    std::memcpy(first, text, static_cast<std::size_t>(length));
    return {first + length, std::errc()};
}

// The ID that the whole text spells, or a negative code.
[[nodiscard]] inline std::int64_t parse(std::string_view text, form as = form::decimal,
                                        sleet_error *cause = nullptr) noexcept
{
    return sleet_parse(text.data(), text.size(), static_cast<sleet_form>(as), cause);
}

} // namespace sleetxx

#endif
