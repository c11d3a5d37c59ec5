#include "io/entry_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <mercer/errors.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "io/checksum.h"
#include "io/text.h"

namespace mercer::io {
namespace {

constexpr std::uint64_t entry_mark = 0x3153'5245'4352'454D;  // "MERCERS1"
constexpr Index heading_words = 5;

template <class T>
std::string_view chars_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

class FileLock {
 public:
  FileLock(const PosixFile& file, int kind) : descriptor_(file.descriptor()) {
    while (::flock(descriptor_, kind) != 0) {
      if (errno != EINTR) throw_system_error("lock", file.name());
    }
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() { ::flock(descriptor_, LOCK_UN); }

 private:
  int descriptor_;
};

}  // namespace

EntryFile::EntryFile(const std::filesystem::path& path)
    : file_(::open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666),
            printable(path.native()), "open"),
      end_(sizeof entry_mark) {
  const FileLock lock(file_, LOCK_EX);
  const std::string_view mark = chars_of<std::uint64_t>({&entry_mark, 1});
  if (file_.size() == 0) {
    file_.write(mark);
    return;
  }
  std::string start(mark.size(), '\0');
  if (!file_.size() || file_.read(start) != mark.size() || start != mark)
    throw FileError(fmt::format("{} is not a store of kernel entries; name a new file", name()));
}

Index EntryFile::scan() {
  const Index size = file_.size().value_or(0);
  if (size < end_) throw FileError(fmt::format("{} was cut short while it was in use", name()));
  if (mappings_.empty() || size > std::ssize(mappings_.back().view)) {
    const std::size_t length = 2 * size + (1 << 20);
    void* start = ::mmap(nullptr, length, PROT_READ, MAP_SHARED, file_.descriptor(), 0);
    if (start == MAP_FAILED) throw_system_error("map", name());
    mappings_.push_back(
        {{static_cast<const char*>(start), length},
         std::shared_ptr<void>(start, [length](void* own) { ::munmap(own, length); })});
  }
  for (;;) {
    const HeldBytes rest{mappings_.back().view.substr(end_, size - end_)};
    const std::span<const std::uint64_t> words = rest.as<std::uint64_t>();
    if (std::ssize(words) < heading_words) return size;
    const std::uint64_t rows = words[1];
    const std::uint64_t columns = words[2];
    if (checksum(chars_of(words.first(4))) != words[4] || (rows | columns) >> 31 != 0)
      throw FileError(fmt::format(
          "{} is damaged from byte {} on; truncate it there, or name a new file", name(), end_));
    const std::uint64_t count = rows * std::max<std::uint64_t>(columns, 1);
    if (words.size() - heading_words < rows + columns + count) return size;
    const auto body = words.subspan(heading_words, rows + columns + count);
    if (checksum(chars_of(body)) == words[3]) {
      unread_.push_back({words[0], body.first(rows), body.subspan(rows, columns),
                         HeldBytes{chars_of(body.last(count))}.as<double>()});
    }
    end_ += 8 * (heading_words + std::ssize(body));
  }
}

std::vector<EntryRecord> EntryFile::read_new() {
  const FileLock lock(file_, LOCK_SH);
  scan();
  return std::exchange(unread_, {});
}

void EntryFile::add(const EntryRecord& record) {
  std::string body(chars_of(record.rows));
  body.append(chars_of(record.columns)).append(chars_of(record.values));
  std::array<std::uint64_t, heading_words> heading{record.lineage, record.rows.size(),
                                                   record.columns.size(), checksum(body)};
  heading.back() = checksum(chars_of(std::span<const std::uint64_t>(heading).first(4)));
  const FileLock lock(file_, LOCK_EX);
  if (scan() > end_ && ::ftruncate(file_.descriptor(), end_) != 0)
    throw_system_error("write", name());
  file_.write(chars_of<std::uint64_t>(heading));
  file_.write(body);
}

}  // namespace mercer::io
