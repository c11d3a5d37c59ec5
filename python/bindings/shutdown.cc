#include "shutdown.h"

#include <pthread.h>

#include <chrono>
#include <optional>
#include <thread>

namespace mercer::python {
namespace {

// The GIL guards these.
int open_calls = 0;
bool is_exiting = false;
std::optional<std::thread::id> closer;

/// The wait has a limit, as a user's kernel may never return.
void close_calls(void* /*unused*/) noexcept {
  if (!is_exiting) return;  // The handlers were only cleared.
  closer = std::this_thread::get_id();
  for (int waits = 0; open_calls > 0 && waits < 500; ++waits) {
    const nanobind::gil_scoped_release released;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

OpenCall::OpenCall() { ++open_calls; }

OpenCall::~OpenCall() {
  --open_calls;
  if (!is_abandoned()) return;
  PyEval_SaveThread();
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

bool OpenCall::is_abandoned() { return closer && closer != std::this_thread::get_id(); }

/// Other handlers may still wait for a thread's fit. Python lets go of their arguments only when
/// all have run, so that is when the calls are closed.
void close_calls_at_exit() {
  pthread_atfork(nullptr, nullptr, [] { open_calls = 0; });  // Their threads stay behind.
  nanobind::module_::import_("atexit").attr("register")(
      nanobind::cpp_function([](nanobind::handle) { is_exiting = true; }),
      nanobind::capsule(&closer, close_calls));
}

}  // namespace mercer::python
