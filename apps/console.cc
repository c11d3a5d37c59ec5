#include "console.h"

#include <mercer/communicator.h>
#include <mercer/errors.h>
#include <mercer/text.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <system_error>

#include "progress_bar.h"

namespace mercer::cli {
namespace {

bool output_may_go_unread = false;

/// Returns false, with errno set, on a failure.
bool put_text(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

/// The same, but a pipe whose reader has gone is no failure, and does not end the process.
bool offer_text(std::FILE* stream, std::string_view text) {
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  const bool is_done = put_text(stream, text) || errno == EPIPE;
  std::signal(SIGPIPE, handler);
  return is_done;
}

}  // namespace

void let_output_go_unread() { output_may_go_unread = true; }

void print(std::string_view text) {
  clear_progress();
  if (text.empty()) return;
  if (!(output_may_go_unread ? offer_text : put_text)(stdout, text)) {
    throw FileError("cannot write standard output: " + std::generic_category().message(errno));
  }
}

void print_aside(std::string_view line) {
  clear_progress();
  offer_text(stderr, io::printable(line) + "\n");
}

std::string json_text(const nlohmann::json& json) {
  constexpr bool only_ascii = true;
  return json.dump(-1, ' ', only_ascii, nlohmann::json::error_handler_t::replace);
}

Console::Console(bool json, bool quiet, std::vector<std::string> words, Communicator* ranks)
    : json_(json),
      is_silent_(ranks != nullptr && ranks->rank() > 0),
      quiet_(quiet || is_silent_),
      ranks_(ranks),
      words_(std::move(words)),
      progress_(quiet_ ? ProgressCallback() : make_progress_bar()) {}

Share Console::share() const {
  return ranks_ == nullptr ? Share{} : Share{ranks_->rank(), ranks_->size()};
}

void Console::note(std::string_view sentence) {
  notes_.emplace_back(sentence);
  if (!quiet_ && !json_) print_aside(sentence);
}

void Console::warn(std::string_view sentence) {
  warnings_.emplace_back(sentence);
  if (!is_silent_) print_aside("Warning: " + warnings_.back());
}

void Console::tell(std::span<const std::string> notes, std::span<const std::string> warnings) {
  for (const std::string& sentence : notes) note(sentence);
  for (const std::string& sentence : warnings) warn(sentence);
}

void Console::finish(nlohmann::json object, std::string_view text,
                     std::span<const LongList> lists) const {
  if (is_silent_) return;
  if (!json_) return print(text);
  object["notes"] = notes_;
  object["warnings"] = warnings_;
  std::string members = json_text(object);
  members.pop_back();
  for (const auto& [key, entries] : lists) {
    print(members.append(",\"").append(key).append("\":["));
    print(entries);
    members = "]";
  }
  print(members + "}\n");
}

void Console::finish_result(std::string_view json, std::string_view text) {
  if (!json_) return print(text);
  nlohmann::json object = nlohmann::json::parse(json);
  const auto keep = [&](const char* key, std::vector<std::string>& sentences) {
    for (const std::string& sentence : object.value(key, std::vector<std::string>())) {
      if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(sentence);
    }
  };
  keep("notes", notes_);
  keep("warnings", warnings_);
  finish(std::move(object), text);
}

}  // namespace mercer::cli
