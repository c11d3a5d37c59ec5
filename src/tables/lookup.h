/// Finds a name or a value in a list, forgiving small differences where that leaves no doubt.
#pragma once

#include <mercer/matrix.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

namespace mercer::io {

/// Equal for values that differ only in ASCII letter case, the width of their letters or a final
/// full stop, and for spellings of one number, among which true is 1 and false is 0.
[[nodiscard]] std::string value_key(std::string_view value);

class Lookup {
 public:
  using Key = std::string (*)(std::string_view);  ///< name_key or value_key.

  Lookup(std::span<const std::string> texts, Key key);

  /// The position of `text`, or failing that of the only text with the same key.
  [[nodiscard]] std::optional<Index> find(std::string_view text) const;
  [[nodiscard]] std::optional<Index> find_exactly(std::string_view text) const;

 private:
  Key key_;
  std::unordered_map<std::string, Index> exact_;
  std::unordered_map<std::string, std::optional<Index>> loose_;  // Empty where texts share a key.
};

/// Finds a category or a label. Failing all else, it takes `text` for a formatted number.
[[nodiscard]] std::optional<Index> find_level(const Lookup& levels, std::string_view text,
                                              char decimal_mark);

}  // namespace mercer::io
