/// The processes that share a job: its ranks. One process alone is a communicator too, for which
/// every collective does nothing.
///
/// All the ranks call the same collectives in the same order, so whatever steers them must be a
/// result of one. An exception would break that order, and `together` mends it.
#pragma once

#include <mercer/communicator.h>
#include <mercer/matrix.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace mercer {

/// Copies are the same communicator.
class Comm {
 public:
  Comm() = default;
  /// It borrows the communicator, which may be null.
  explicit Comm(Communicator* communicator);

  [[nodiscard]] Index size() const;
  [[nodiscard]] Index rank() const;
  [[nodiscard]] bool is_alone() const { return state_ == nullptr; }
  [[nodiscard]] bool leads() const { return rank() == 0; }

  /// Runs `work`. If that throws on any rank it throws on all: the others' next collective does,
  /// or else this call as it ends. So a `try` around collectives must also be around one of these.
  void together(const std::function<void()>& work) const;

  void add_up(std::span<double> values) const;
  /// Integers are exact up to 2⁵³.
  template <class Number>
  [[nodiscard]] Number sum(Number own) const {
    auto value = static_cast<double>(own);
    add_up({&value, 1});
    return static_cast<Number>(value);
  }
  [[nodiscard]] bool any(bool own) const { return sum(own ? 1 : 0) > 0; }
  /// Each rank's value.
  [[nodiscard]] std::vector<double> each(double own) const;
  template <class Number>
  [[nodiscard]] Number least(Number own) const {
    if (is_alone()) return own;
    return static_cast<Number>(std::ranges::min(each(static_cast<double>(own))));
  }
  template <class Number>
  [[nodiscard]] Number most(Number own) const {
    return -least(-own);
  }

  void broadcast(std::string& bytes, Index from = 0) const;
  /// Replaces plain values by the leader's, or by those of that rank.
  template <class... Values>
  void follow(Values&... values) const {
    follow_rank(0, values...);
  }
  template <class... Values>
  void follow_rank(Index from, Values&... values) const;
  /// As in Communicator.
  [[nodiscard]] std::vector<std::string> exchange(std::vector<std::string> parcels) const;
  /// Each rank's bytes, for the leader alone, and for all.
  [[nodiscard]] std::vector<std::string> to_leader(std::string own) const;
  [[nodiscard]] std::vector<std::string> to_all(const std::string& own) const;

  /// All the ranks' values, one shard after another. `gather` gives them to the leader alone.
  template <class T>
  [[nodiscard]] std::vector<T> gather(std::span<const T> own) const {
    return joined<T>(to_leader(bytes_of(own)));
  }
  template <class T>
  [[nodiscard]] std::vector<T> gather_all(std::span<const T> own) const {
    return joined<T>(to_all(bytes_of(own)));
  }

  /// What this rank has put into the collectives so far, and their number.
  [[nodiscard]] Index bytes_sent() const;
  [[nodiscard]] Index collectives() const;

 private:
  template <class T>
  [[nodiscard]] static std::string bytes_of(std::span<const T> values) {
    static_assert(std::is_trivially_copyable_v<T>);
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
  }
  template <class T>
  [[nodiscard]] static std::vector<T> joined(std::vector<std::string> parcels) {
    std::vector<T> all;
    for (std::string& parcel : parcels) {
      if (parcel.empty()) continue;
      const std::size_t first = all.size();
      all.resize(first + parcel.size() / sizeof(T));
      std::memcpy(&all[first], parcel.data(), parcel.size());
      std::string().swap(parcel);
    }
    return all;
  }

  struct State;
  std::shared_ptr<State> state_;
};

/// Appends the bytes of plain values to a parcel, after their number.
template <class T>
void put_values(std::string& parcel, std::span<const T> values) {
  static_assert(std::is_trivially_copyable_v<T>);
  const Index count = std::ssize(values);
  parcel.append(reinterpret_cast<const char*>(&count), sizeof count);
  if (count > 0) parcel.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

/// Takes those from the front of one.
template <class T>
[[nodiscard]] std::vector<T> take_values(std::string_view& parcel) {
  Index count = 0;
  std::memcpy(&count, parcel.data(), sizeof count);
  std::vector<T> values(count);
  if (count > 0) std::memcpy(values.data(), parcel.data() + sizeof count, count * sizeof(T));
  parcel.remove_prefix(sizeof count + count * sizeof(T));
  return values;
}

template <class... Values>
void Comm::follow_rank(Index from, Values&... values) const {
  if (is_alone()) return;
  std::string parcel;
  (parcel.append(bytes_of<Values>({&values, 1})), ...);
  broadcast(parcel, from);
  const char* next = parcel.data();
  ((std::memcpy(&values, next, sizeof values), next += sizeof values), ...);
}

}  // namespace mercer
