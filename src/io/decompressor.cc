#include "io/decompressor.h"

#include <archive.h>
#include <fmt/core.h>
#include <mercer/errors.h>

#include <algorithm>
#include <exception>
#include <limits>
#include <memory>
#include <new>

#define ZLIB_CONST
#include <zlib.h>

#include "io/text.h"

namespace mercer::io {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 16;

[[noreturn]] void refuse_damage(std::string_view source, const char* cause) {
  throw FileError(fmt::format("{}: the compressed data is damaged or cut short{}", source,
                              cause == nullptr ? "" : fmt::format(" ({})", printable(cause))));
}

/// gzip goes to zlib itself, since libarchive does not verify that format's checksum.
class GzipStream {
 public:
  GzipStream(Chunks input, std::string source)
      : input_(std::move(input)), source_(std::move(source)) {
    constexpr int gzip_framing = 16;
    if (inflateInit2(&stream_, gzip_framing + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream() { inflateEnd(&stream_); }

  [[nodiscard]] std::string_view next() {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
    stream_.avail_out = buffer_.size();
    while (stream_.avail_out > 0 && has_input()) inflate_unread();
    if (finished_ && in_member_) refuse_damage(source_, nullptr);
    return {buffer_.data(), buffer_.size() - stream_.avail_out};
  }

 private:
  [[nodiscard]] bool has_input() {
    if (unread_.empty() && !finished_) unread_ = input_();
    finished_ = unread_.empty();
    return !finished_;
  }

  /// A file is any number of members end to end, and may be padded with zeros.
  void inflate_unread() {
    if (!in_member_) {
      unread_.remove_prefix(std::min(unread_.find_first_not_of('\0'), unread_.size()));
      if (unread_.empty()) return;
      inflateReset(&stream_);
    }
    const uInt offered = std::min<std::size_t>(unread_.size(), std::numeric_limits<uInt>::max());
    stream_.next_in = reinterpret_cast<const Bytef*>(unread_.data());
    stream_.avail_in = offered;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) refuse_damage(source_, stream_.msg);
    unread_.remove_prefix(offered - stream_.avail_in);
    in_member_ = status == Z_OK;
  }

  Chunks input_;
  std::string source_;
  std::string buffer_ = std::string(piece_bytes, '\0');
  std::string_view unread_;
  z_stream stream_{};
  bool in_member_ = false;
  bool finished_ = false;
};

/// The other formats, and bytes that are not compressed.
class ArchiveStream {
 public:
  ArchiveStream(Chunks input, std::string source)
      : input_(std::move(input)), source_(std::move(source)) {
    if (!archive_) throw std::bad_alloc();
    archive_read_support_filter_bzip2(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_filter_zstd(archive_.get());
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    if (archive_read_open(archive_.get(), this, nullptr, read, nullptr) < ARCHIVE_WARN) fail();
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status < ARCHIVE_WARN || input_error_) fail();
    if (status == ARCHIVE_EOF) finish();
  }
  ArchiveStream(const ArchiveStream&) = delete;
  ArchiveStream& operator=(const ArchiveStream&) = delete;
  ~ArchiveStream() = default;

  [[nodiscard]] std::string_view next() {
    if (finished_) return {};
    const la_ssize_t count = archive_read_data(archive_.get(), buffer_.data(), buffer_.size());
    if (count < 0 || input_error_) fail();
    if (count == 0) finish();
    return {buffer_.data(), static_cast<std::size_t>(count)};
  }

 private:
  static la_ssize_t read(archive* /*reader*/, void* context, const void** bytes) {
    auto& self = *static_cast<ArchiveStream*>(context);
    try {
      const std::string_view chunk = self.pull();
      *bytes = chunk.data();
      return std::ssize(chunk);
    } catch (...) {
      self.input_error_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  std::string_view pull() {
    const std::string_view chunk = input_ended_ ? std::string_view() : input_();
    const std::size_t last = chunk.find_last_not_of('\0');
    if (last != std::string_view::npos) unpadded_ = pulled_ + static_cast<la_int64_t>(last) + 1;
    pulled_ += std::ssize(chunk);
    input_ended_ = chunk.empty();
    return chunk;
  }

  /// libarchive ends in silence where it does not recognise a further stream, as when that is cut
  /// short. So only zeros may follow what it has consumed.
  void finish() {
    constexpr int outermost = -1;
    const la_int64_t consumed = archive_filter_bytes(archive_.get(), outermost);
    while (unpadded_ <= consumed && !pull().empty()) {
    }
    if (unpadded_ > consumed) refuse_damage(source_, nullptr);
    finished_ = true;
  }

  [[noreturn]] void fail() const {
    if (input_error_) std::rethrow_exception(input_error_);
    refuse_damage(source_, archive_error_string(archive_.get()));
  }

  Chunks input_;
  std::string source_;
  std::string buffer_ = std::string(piece_bytes, '\0');
  std::exception_ptr input_error_;  // An exception may not pass through libarchive's C frames.
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  la_int64_t pulled_ = 0;
  la_int64_t unpadded_ = 0;  // The same count, without the zeros at the end.
  bool input_ended_ = false;
  bool finished_ = false;
};

template <class Stream>
Chunks chunks_of(Chunks input, const std::string& source) {
  return [stream = std::make_shared<Stream>(std::move(input), source)] { return stream->next(); };
}

}  // namespace

Chunks decompress(Chunks input, const std::string& source) {
  const bool gzip = peek(input).starts_with("\x1F\x8B");
  return gzip ? chunks_of<GzipStream>(std::move(input), source)
              : chunks_of<ArchiveStream>(std::move(input), source);
}

}  // namespace mercer::io
