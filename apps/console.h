/// Where a command's words go. Results go to standard output, as text or as one JSON object; notes,
/// warnings and progress go to standard error. Users' text is made printable on the way.
#pragma once

#include <mercer/large_data.h>
#include <mercer/options.h>

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mercer::cli {

/// Writes `text` as it is. Throws FileError if standard output will not take it.
void print(std::string_view text);
/// Writes one line to standard error, if anything still reads it.
void print_aside(std::string_view line);
/// For a command whose work goes to a file. From now on `print` drops what a closed pipe will not
/// take, where SIGPIPE would end the process.
void let_output_go_unread();

[[nodiscard]] std::string json_text(const nlohmann::json& json);

class Console {
 public:
  Console(bool json, bool quiet, std::vector<std::string> words = {},
          Communicator* ranks = nullptr);

  /// What was typed after the program's name.
  [[nodiscard]] const std::vector<std::string>& words() const { return words_; }
  /// Null unless the command runs on MPI. All but the first rank's consoles are silent.
  [[nodiscard]] Communicator* ranks() const { return ranks_; }
  /// Which of the rows are this rank's.
  [[nodiscard]] Share share() const;
  [[nodiscard]] bool wants_json() const { return json_; }
  [[nodiscard]] const ProgressCallback& progress() const { return progress_; }

  void note(std::string_view sentence);
  void warn(std::string_view sentence);
  void tell(std::span<const std::string> notes, std::span<const std::string> warnings = {});

  /// A member of a result that may be too long to hold in memory: a list's entries, in JSON.
  struct LongList {
    std::string_view key, entries;
  };
  /// Prints `text`, or `object` together with `lists` and all the notes and warnings.
  void finish(nlohmann::json object, std::string_view text,
              std::span<const LongList> lists = {}) const;
  /// The same for an object in JSON, whose own notes and warnings are kept.
  void finish_result(std::string_view json, std::string_view text);

 private:
  bool json_;
  bool is_silent_;
  bool quiet_;
  Communicator* ranks_;
  std::vector<std::string> words_;
  ProgressCallback progress_;
  std::vector<std::string> notes_, warnings_;
};

}  // namespace mercer::cli
