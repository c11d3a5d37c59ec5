#include "io/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>

namespace mercer::io {
namespace {

const utf8proc_uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// Removes the first character of `text`. Where it is not UTF-8, removes one byte and gives
/// nothing.
std::optional<char32_t> take_character(std::string_view& text) {
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t length = utf8proc_iterate(as_bytes(text), std::ssize(text), &code);
  text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  return length > 0 ? std::optional<char32_t>(code) : std::nullopt;
}

utf8proc_int32_t with_plain_space(utf8proc_int32_t code, void* /*context*/) {
  return utf8proc_category(code) == UTF8PROC_CATEGORY_ZS || code == 0xFEFF ? ' ' : code;
}

/// Bytes that are not UTF-8 stay as they are.
std::string normalise(std::string_view text, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t length = utf8proc_map_custom(
      as_bytes(text), std::ssize(text), &bytes,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options),
      with_plain_space, nullptr);
  const std::unique_ptr<void, decltype(&std::free)> owner(bytes, &std::free);
  if (length >= 0) text = std::string_view(reinterpret_cast<const char*>(bytes), length);
  return std::string(trim(text));
}

/// C1 controls, line separators, and the marks that reverse the direction of writing.
bool steers_terminal(char32_t code) {
  return (code >= 0x80 && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;  // No branch, so that it is vectorised.
  for (const unsigned char byte : text) bits |= byte;
  return bits < 0x80;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text)) return false;
  }
  return true;
}

std::size_t currency_sign_at_start(std::string_view text) {
  std::string_view rest = text;
  const std::optional<char32_t> code = text.empty() ? std::nullopt : take_character(rest);
  const bool is_sign = code && utf8proc_category(*code) == UTF8PROC_CATEGORY_SC;
  return is_sign ? text.size() - rest.size() : 0;
}

std::string ascii_lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string clean_text(std::string_view text) {
  return is_ascii(text) ? std::string(trim(text)) : normalise(text, 0);
}

std::string fold_case(std::string_view text) {
  return is_ascii(text) ? ascii_lowercase(trim(text))
                        : normalise(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
}

std::string name_key(std::string_view name) {
  std::string key = fold_case(name);
  std::erase_if(key,
                [](char c) { return std::string_view(" \t\n_-.").find(c) != std::string::npos; });
  return key;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view from = text;
    const auto byte = static_cast<unsigned char>(text.front());
    const std::optional<char32_t> code = take_character(text);
    if (!code || byte < 0x20 || byte == 0x7F) {
      shown += byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : fmt::format("\\x{:02x}", byte);
    } else if (steers_terminal(*code)) {
      shown += fmt::format("\\u{:04x}", static_cast<unsigned>(*code));
    } else {
      shown += from.substr(0, from.size() - text.size());
    }
  }
  return shown;
}

std::string quote(std::string_view text) {
  std::string_view rest = text;
  for (int shown = 0; shown < 60 && !rest.empty(); ++shown) take_character(rest);
  text.remove_suffix(rest.size());
  return fmt::format("\"{}{}\"", printable(text), rest.empty() ? "" : "...");
}

std::string quote_list(std::span<const std::string> texts) {
  const std::size_t shown = std::min<std::size_t>(texts.size(), 8);
  std::string list;
  for (std::size_t i = 0; i < shown; ++i) list.append(i == 0 ? "" : ", ").append(quote(texts[i]));
  if (shown < texts.size()) list += fmt::format(" and {} more", texts.size() - shown);
  return list;
}

std::string with_commas(Index count) {
  std::string digits = std::to_string(count);
  for (Index at = std::ssize(digits) - 3; at > (count < 0 ? 1 : 0); at -= 3)
    digits.insert(at, 1, ',');
  return digits;
}

std::string count_of(Index count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", with_commas(count), noun)
                        : fmt::format("{} {}", with_commas(count), plural);
}

}  // namespace mercer::io
