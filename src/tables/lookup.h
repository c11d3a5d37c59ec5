/// Finds a name or a value in a list, forgiving small differences where that leaves no doubt.
#pragma once

#include <mercer/matrix.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace mercer::io {

/// Whether a number's spelling says more than its value does, as with "007" and "1.10".
[[nodiscard]] bool is_code(std::string_view text, char decimal_mark);

/// The shortest spelling of a number that is no code. Any other text stays as it is.
[[nodiscard]] std::string plain_number(std::string_view text, char decimal_mark);

/// Equal for values that differ only in letter case, the width of their letters or a final full
/// stop, and for spellings of one number, among which true is 1 and false is 0.
[[nodiscard]] std::string value_key(std::string_view value);

/// The same, but that codes differ from the numbers that they look like.
[[nodiscard]] std::string variant_key(std::string_view value);

class Lookup {
 public:
  [[nodiscard]] static Lookup of_names(std::span<const std::string> names);
  [[nodiscard]] static Lookup of_levels(std::span<const std::string> levels);

  /// The position of `text`, or failing that of the only text that is much like it.
  [[nodiscard]] std::optional<Index> find(std::string_view text) const;
  [[nodiscard]] std::optional<Index> find_exactly(std::string_view text) const;
  /// The same for a cell, which may be a number in any format.
  [[nodiscard]] std::optional<Index> find_cell(std::string_view text, char decimal_mark) const;

 private:
  using Key = std::string (*)(std::string_view);
  struct Tier {
    Key key;
    std::unordered_map<std::string, std::optional<Index>> places;  // Empty where texts share a key.
  };

  Lookup(std::span<const std::string> texts, std::initializer_list<Key> keys);

  std::unordered_map<std::string, Index> exact_;
  std::vector<Tier> tiers_;  ///< From the strictest on.
};

}  // namespace mercer::io
