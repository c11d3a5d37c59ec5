/// Calls that let go of the GIL, and what becomes of them when Python exits.
///
/// Python ends a daemon thread that asks for the GIL too late by unwinding its stack, which would
/// abort the process from inside C++. So just before that, such calls are cancelled and awaited,
/// and their threads sleep until the process has gone.
#pragma once

#include <nanobind/nanobind.h>

namespace mercer::python {

/// Made and destroyed with the GIL, around all of such a call.
class OpenCall {
 public:
  OpenCall();
  OpenCall(const OpenCall&) = delete;
  OpenCall& operator=(const OpenCall&) = delete;
  ~OpenCall();

  /// Whether another thread is waiting to exit. It needs the GIL.
  [[nodiscard]] static bool is_abandoned();
};

/// A short call, which holds no GIL at all.
struct Unlocked {
  OpenCall call;
  nanobind::gil_scoped_release released;
};

void close_calls_at_exit();

}  // namespace mercer::python
