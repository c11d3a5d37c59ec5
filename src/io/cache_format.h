/// The binary cache of a file: its batches, as blocks with checksums, and then an index.
/// docs/reference/formats.md gives the layout.
#pragma once

#include <cstdint>
#include <string_view>

namespace mercer::io::cache {

inline constexpr std::string_view magic = "\x89MCACHE\n";
inline constexpr std::uint64_t version = 2;

inline constexpr std::size_t word = sizeof(std::uint64_t);
inline constexpr std::size_t prefix_bytes = 2 * word;   ///< The magic and the version.
inline constexpr std::size_t trailer_bytes = 3 * word;  ///< The index's offset and checksum; magic.

/// In the place of the separator, for a Parquet or Arrow file.
inline constexpr std::uint64_t no_separator = 256;
/// The bits of a word that says what a column's file declared.
inline constexpr std::uint64_t nominal = 1, typed = 2;

enum class Kind : std::uint8_t { text, decimals, float64, int64, int32 };

/// A batch's directory has these words for each block: offset, size, kind and checksum.
inline constexpr std::size_t entry_bytes = 4 * word;

/// The blocks of a batch are its lines, its columns, and for a LIBSVM file three more.
enum class LibsvmBlock : std::uint8_t { values, indices, offsets };
inline constexpr std::size_t libsvm_blocks = 3;

}  // namespace mercer::io::cache
