#include "comm/comm.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "compute/meter.h"

namespace mercer {
namespace {

/// An exception travels as its kind's letter and its message. The gravest kind is last.
enum Failure : char {
  interrupted = 'a',
  cancelled,
  bad_argument,
  overflow,
  memory_limit,
  bad_file,
  out_of_memory,
  other_failure
};

std::string account_of(const std::exception_ptr& error) {
  const auto of = [](Failure kind, std::string_view text) {
    return static_cast<char>(kind) + std::string(text);
  };
  try {
    std::rethrow_exception(error);
  } catch (const Interrupted& stop) {
    return of(interrupted, name(stop.reason));
  } catch (const Cancelled&) {
    return of(cancelled, "");
  } catch (const std::invalid_argument& cause) {
    return of(bad_argument, cause.what());
  } catch (const std::overflow_error& cause) {
    return of(overflow, cause.what());
  } catch (const MemoryLimitError& cause) {
    return of(memory_limit, cause.what());
  } catch (const FileError& cause) {
    return of(bad_file, cause.what());
  } catch (const std::bad_alloc&) {
    return of(out_of_memory, "out of memory");
  } catch (const std::exception& cause) {
    return of(other_failure, cause.what());
  } catch (...) {
    return of(other_failure, "an unknown failure");
  }
}

std::exception_ptr failure_of(const std::string& account, Index rank) {
  const std::string text = account.substr(1);
  const std::string message =
      text.starts_with("on rank") ? text : fmt::format("on rank {}: {}", rank, text);
  switch (account.front()) {
    case interrupted:
      return std::make_exception_ptr(Interrupted(make_stop_reason(text)));
    case cancelled:
      return std::make_exception_ptr(Cancelled());
    case bad_argument:
      return std::make_exception_ptr(std::invalid_argument(message));
    case overflow:
      return std::make_exception_ptr(std::overflow_error(message));
    case memory_limit:
      return std::make_exception_ptr(MemoryLimitError(message));
    case bad_file:
      return std::make_exception_ptr(FileError(message));
    default:
      return std::make_exception_ptr(std::runtime_error(message));
  }
}

}  // namespace

struct Comm::State {
  /// A small sum rides in the roll call.
  static constexpr std::size_t room = 6;
  enum Step { ends = 1, broadcasts, exchanges, sums };

  Communicator& communicator;
  Index size = communicator.size();
  Index rank = communicator.rank();
  std::exception_ptr agreed{};  ///< The last one that all the ranks threw.
  Index bytes_sent = 0;
  Index collectives = 0;

  /// Starts every collective. A rank that has failed answers it in the place of whichever one the
  /// others have reached.
  void call_roll(Index step, std::span<double> values, const std::exception_ptr& failure = {}) {
    const auto code = static_cast<double>(step % 65521);
    std::array<double, 3 + room> roll{failure ? 1.0 : 0.0, code, code * code};
    std::ranges::copy(values, roll.begin() + 3);
    communicator.sum(roll);
    ++collectives;
    bytes_sent += sizeof roll;
    if (roll[0] > 0) std::rethrow_exception(agreed = settle(failure));
    if (roll[1] * roll[1] != static_cast<double>(size) * roll[2]) {
      std::rethrow_exception(agreed = std::make_exception_ptr(std::runtime_error(
                                 "the ranks are out of step; they must all make the same call")));
    }
    std::copy_n(roll.begin() + 3, values.size(), values.begin());
  }

  /// The gravest failure, from the first rank that has it.
  std::exception_ptr settle(const std::exception_ptr& own) {
    const std::string account = own ? account_of(own) : "";
    const std::vector<std::string> all = communicator.exchange(std::vector(size, account));
    if (std::ranges::count(all, account) == size) return own;
    const auto gravest =
        std::ranges::max_element(all, {}, [](const std::string& one) { return one.c_str()[0]; });
    // A caller may know the type of what its own callback threw.
    if (account == *gravest && account.front() == other_failure) return own;
    return failure_of(*gravest, gravest - all.begin());
  }
};

Comm::Comm(Communicator* communicator) {
  if (communicator != nullptr && communicator->size() > 1) {
    state_ = std::make_shared<State>(State{*communicator});
  }
}

Index Comm::size() const { return state_ ? state_->size : 1; }
Index Comm::rank() const { return state_ ? state_->rank : 0; }
Index Comm::bytes_sent() const { return state_ ? state_->bytes_sent : 0; }
Index Comm::collectives() const { return state_ ? state_->collectives : 0; }

void Comm::together(const std::function<void()>& work) const {
  if (is_alone()) return work();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
    if (failure == state_->agreed) throw;
  }
  state_->call_roll(State::ends, {}, failure);
}

void Comm::add_up(std::span<double> values) const {
  if (is_alone()) return;
  const bool rides = values.size() <= State::room;
  state_->call_roll(State::sums + std::ssize(values), rides ? values : std::span<double>());
  if (rides) return;
  state_->communicator.sum(values);
  state_->bytes_sent += static_cast<Index>(values.size_bytes());
}

std::vector<double> Comm::each(double own) const {
  std::vector<double> values(size());
  values[rank()] = own;
  add_up(values);
  return values;
}

void Comm::broadcast(std::string& bytes, Index from) const {
  if (is_alone()) return;
  state_->call_roll(State::broadcasts, {});
  state_->communicator.broadcast(bytes, static_cast<int>(from));
  if (from == rank()) state_->bytes_sent += std::ssize(bytes);
}

std::vector<std::string> Comm::exchange(std::vector<std::string> parcels) const {
  if (is_alone()) return parcels;
  state_->call_roll(State::exchanges, {});
  for (Index k = 0; k < size(); ++k) state_->bytes_sent += k == rank() ? 0 : std::ssize(parcels[k]);
  return state_->communicator.exchange(std::move(parcels));
}

std::vector<std::string> Comm::to_leader(std::string own) const {
  std::vector<std::string> parcels(size());
  parcels.front() = std::move(own);
  return exchange(std::move(parcels));
}

std::vector<std::string> Comm::to_all(const std::string& own) const {
  return exchange(std::vector(size(), own));
}

}  // namespace mercer
