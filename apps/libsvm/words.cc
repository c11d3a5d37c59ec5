#include "libsvm/words.h"

#include <fmt/core.h>

namespace mercer::cli::libsvm {
namespace {

/// A lone dash is a file: standard input or output.
bool is_flag(std::string_view word) { return word.size() > 1 && word[0] == '-'; }

}  // namespace

bool Words::next_flag() {
  if (unread_.empty() || !is_flag(unread_.front())) return false;
  flag_ = take();
  return true;
}

void Words::refuse_flag() const { throw UsageError("there is no option " + io::quote(flag_)); }

std::vector<std::filesystem::path> Words::files(std::initializer_list<std::string_view> required,
                                                std::size_t optional) {
  std::vector<std::filesystem::path> paths;
  while (!unread_.empty()) {
    const std::string word = take();
    if (is_flag(word)) {
      throw UsageError(fmt::format("the option {} must come before the files", io::quote(word)));
    }
    if (paths.size() == required.size() + optional) {
      throw UsageError(fmt::format("{} is one file too many", io::quote(word)));
    }
    paths.emplace_back(word);
  }
  if (paths.size() < required.size()) {
    throw UsageError(fmt::format("the {} file is not named", required.begin()[paths.size()]));
  }
  return paths;
}

std::string Words::take() {
  std::string word = unread_.front();
  unread_ = unread_.subspan(1);
  return word;
}

bool zero_or_one(Text text) { return choice<bool>(text, {{"0", false}, {"1", true}}); }

}  // namespace mercer::cli::libsvm
