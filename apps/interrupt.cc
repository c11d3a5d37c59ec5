#include "interrupt.h"

#include <mercer/files.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "progress_bar.h"

namespace mercer::cli {
namespace {

std::atomic<bool> finishing = false;
std::atomic<bool> was_interrupted = false;

extern "C" void on_interrupt(int signal) {
  was_interrupted = true;
  if (finishing.exchange(false)) return;
  clear_progress();
  constexpr std::string_view message = "mercer: interrupted\n";
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, message.data(), message.size());
  ::_exit(128 + signal);
}

}  // namespace

void exit_on_interrupt() {
  struct sigaction action {};
  action.sa_handler = on_interrupt;
  action.sa_flags = SA_RESTART;
  // A shell has its background jobs ignore Ctrl-C, which is meant for the one in front.
  struct sigaction inherited {};
  ::sigaction(SIGINT, nullptr, &inherited);
  if (inherited.sa_handler != SIG_IGN) ::sigaction(SIGINT, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // A file-size limit then fails the write, which cleans up.
}

const std::atomic<bool>* flag_on_interrupt() {
  let_interrupt_pass();
  return &was_interrupted;
}

void let_interrupt_pass() { finishing = true; }

void write_output(const std::filesystem::path& path, std::string_view bytes) {
  clear_progress();
  let_interrupt_pass();
  io::write_atomically(path, bytes);
}

}  // namespace mercer::cli
