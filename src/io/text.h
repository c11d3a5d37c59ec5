/// Text from users' files: made valid, compared loosely, and shown safely. None of it depends on
/// the locale.
#pragma once

#include <mercer/matrix.h>
#include <mercer/text.h>

#include <span>
#include <string>
#include <string_view>

namespace mercer::io {

[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
[[nodiscard]] constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\0'; }

/// Without the spaces, tabs and NUL padding at its ends.
[[nodiscard]] constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Removes the next run of non-blank characters from `text` and returns it; empty at the end.
[[nodiscard]] constexpr std::string_view take_word(std::string_view& text) {
  std::size_t begin = 0;
  while (begin < text.size() && is_blank(text[begin])) ++begin;
  std::size_t end = begin;
  while (end < text.size() && !is_blank(text[end])) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return word;
}

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

[[nodiscard]] bool is_ascii(std::string_view text);
[[nodiscard]] bool is_utf8(std::string_view text);
/// The bytes of the currency sign, such as $ or ₹, with which `text` starts, or 0.
[[nodiscard]] std::size_t currency_sign_at_start(std::string_view text);
[[nodiscard]] std::string ascii_lowercase(std::string_view text);

/// The one spelling under which a name, category or label is stored: trimmed, with plain spaces,
/// and in Unicode's form NFC.
[[nodiscard]] std::string clean_text(std::string_view text);

/// Clean, case-folded and in the form NFKC, which narrows full-width letters.
[[nodiscard]] std::string fold_case(std::string_view text);

/// Equal for names that differ only in letter case, spaces and punctuation.
[[nodiscard]] std::string name_key(std::string_view name);

/// The first few of `texts`, quoted, and how many more there are.
[[nodiscard]] std::string quote_list(std::span<const std::string> texts);

}  // namespace mercer::io
