#include "io/spool.h"

#include <mercer/files.h>

#include <fcntl.h>
#include <mercer/errors.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "compute/huge_pages.h"
#include "compute/scratch_folder.h"

namespace mercer::io {

Index allowance(std::optional<Index> memory_bytes) {
  constexpr Index not_worth_a_file = Index{1} << 18;
  return std::max(memory_bytes.value_or(std::numeric_limits<Index>::max()) / 16, not_worth_a_file);
}

void Spool::expect(Index bytes) {
  if (bytes > most_in_memory_) return;
  held_.reserve(bytes);
  advise_huge_pages(held_.data(), held_.capacity());
}

void Spool::append(std::string_view bytes) {
  if (!file_ && std::ssize(held_) + std::ssize(bytes) <= most_in_memory_) {
    held_.insert(held_.end(), bytes.begin(), bytes.end());
    return;
  }
  try {
    write_out(bytes);
  } catch (const FileError& error) {
    throw FileError(std::string(error.what()) + "; set TMPDIR to a folder with room");
  }
}

void Spool::write_out(std::string_view bytes) {
  if (!file_) {
    std::string path = scratch_folder() + "/mercer-XXXXXX";
    std::string name = "scratch in " + scratch_folder();
    file_ =
        std::make_unique<PosixFile>(::mkostemp(path.data(), O_CLOEXEC), std::move(name), "keep");
    ::unlink(path.c_str());
    const std::vector<char> earlier = std::exchange(held_, {});
    file_->write({earlier.data(), earlier.size()});
  }
  file_->write(bytes);
}

HeldBytes Spool::finish() && {
  if (file_) return map_file(*file_);
  const auto owner = std::make_shared<const std::vector<char>>(std::move(held_));
  return {{owner->data(), owner->size()}, owner};
}

HeldText::HeldText(std::optional<Index> memory_bytes)
    : spool_(std::make_unique<Spool>(allowance(memory_bytes))) {}

HeldText::~HeldText() = default;

void HeldText::append(std::string_view text) { spool_->append(text); }

std::string_view HeldText::finish() {
  HeldBytes held = std::move(*spool_).finish();
  owner_ = std::move(held.owner);
  return held.view;
}

}  // namespace mercer::io
