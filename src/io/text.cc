#include "io/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

namespace mercer::io {
namespace {

/// Removes the first character of `text`. Where it is not UTF-8, removes one byte and gives
/// nothing.
std::optional<char32_t> take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  const std::size_t more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
  if (lead < 0xC0 || lead > 0xF4 || text.size() < more) return {};
  char32_t code = lead & (0x3FU >> more);
  for (const unsigned char byte : text.substr(0, more)) {
    if ((byte & 0xC0) != 0x80) return {};
    code = (code << 6) | (byte & 0x3FU);
  }
  constexpr std::array<char32_t, 4> least = {0, 0x80, 0x800, 0x10000};  // Below it: overlong.
  if (code < least[more] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return {};
  text.remove_prefix(more);
  return code;
}

/// Windows-1252 is Latin-1 with printing characters in place of the controls 0x80 to 0x9F.
char32_t from_windows_1252(unsigned char byte) {
  constexpr std::u32string_view upper = U"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";
  static_assert(upper.size() == 32);
  return byte >= 0x80 && byte < 0xA0 ? upper[byte - 0x80] : byte;
}

/// The single character for `letter` followed by the combining `accent`, as in Unicode's form NFC.
std::optional<char32_t> compose(char32_t letter, char32_t accent) {
  struct Accent {
    char32_t mark;
    std::u32string_view letters, composed;
  };
  static constexpr std::array<Accent, 12> accents = {{
      {0x300, U"AEIOUaeiou", U"ÀÈÌÒÙàèìòù"},
      {0x301, U"ACEILNORSUYZaceilnorsuyz", U"ÁĆÉÍĹŃÓŔŚÚÝŹáćéíĺńóŕśúýź"},
      {0x302, U"AEIOUaeiou", U"ÂÊÎÔÛâêîôû"},
      {0x303, U"ANOano", U"ÃÑÕãñõ"},
      {0x304, U"AEIOUaeiou", U"ĀĒĪŌŪāēīōū"},
      {0x306, U"AGag", U"ĂĞăğ"},
      {0x307, U"EIZez", U"ĖİŻėż"},
      {0x308, U"AEIOUYaeiouy", U"ÄËÏÖÜŸäëïöüÿ"},
      {0x30A, U"AUau", U"ÅŮåů"},
      {0x30C, U"CDENRSTZcdenrstz", U"ČĎĚŇŘŠŤŽčďěňřšťž"},
      {0x327, U"CSTcst", U"ÇŞŢçşţ"},
      {0x328, U"AEIUaeiu", U"ĄĘĮŲąęįų"},
  }};
  for (const auto& [mark, letters, composed] : accents) {
    if (mark != accent) continue;
    if (const std::size_t at = letters.find(letter); at != letters.npos) return composed[at];
  }
  return {};
}

bool is_no_break_space(char32_t code) { return code == 0xA0 || code == 0x2009 || code == 0x202F; }

/// C1 controls, line separators, and the marks that reverse the direction of writing.
bool steers_terminal(char32_t code) {
  return (code >= 0x80 && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

/// For the Latin, Greek and Cyrillic letters of European languages.
char32_t to_lowercase(char32_t code) {
  const auto within = [&](char32_t first, char32_t last) { return code >= first && code <= last; };
  if (within(U'A', U'Z') || (within(U'À', U'Þ') && code != U'×') || within(U'Α', U'Ϋ') ||
      within(U'А', U'Я')) {
    return code + 0x20;
  }
  if (within(U'Ѐ', U'Џ')) return code + 0x50;
  // In these runs each capital stands just before its small letter.
  if (within(U'Ā', U'į') || within(U'Ŋ', U'ŷ') || within(U'Ș', U'ț')) return code | 1U;
  if (within(U'Ĺ', U'ň') || within(U'Ź', U'ž')) return code + code % 2;
  return code == U'ς' ? U'σ' : code;
}

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

}  // namespace

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text)) return false;
  }
  return true;
}

void append_utf8(std::string& text, char32_t code) {
  constexpr std::array<char32_t, 4> lead = {0x00, 0xC0, 0xE0, 0xF0};
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(lead[more] | (code >> (6 * more)));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

std::string ascii_lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string lowercase(std::string_view text) {
  std::string lower;
  while (!text.empty()) append_utf8(lower, to_lowercase(take_character(text).value_or(U'\uFFFD')));
  return lower;
}

std::string clean_text(std::string_view text) {
  if (std::ranges::all_of(text, is_ascii)) return std::string(trim(text));
  const bool utf8 = is_utf8(text);
  std::string clean;
  char32_t previous = 0;
  while (!text.empty()) {
    char32_t code = from_windows_1252(text.front());
    if (utf8) {
      code = take_character(text).value_or(code);
    } else {
      text.remove_prefix(1);
    }
    if (const auto joined = compose(previous, code)) {
      clean.pop_back();  // The letter was ASCII: one byte.
      code = *joined;
    }
    if (code != 0xFEFF) append_utf8(clean, is_no_break_space(code) ? U' ' : code);
    previous = code;
  }
  return std::string(trim(clean));
}

std::string narrow_letters(std::string_view text) {
  std::string narrow;
  while (!text.empty()) {
    const char32_t code = take_character(text).value_or(U'\uFFFD');
    append_utf8(narrow, code >= U'！' && code <= U'～' ? code - U'！' + U'!' : code);
  }
  return narrow;
}

std::string name_key(std::string_view name) {
  std::string key = lowercase(clean_text(name));
  std::erase_if(key,
                [](char c) { return std::string_view(" \t\n_-.").find(c) != std::string::npos; });
  return key;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const std::optional<char32_t> code = take_character(text);
    if (!code || byte < 0x20 || byte == 0x7F) {
      shown += byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : fmt::format("\\x{:02x}", byte);
    } else if (steers_terminal(*code)) {
      shown += fmt::format("\\u{:04x}", static_cast<unsigned>(*code));
    } else {
      append_utf8(shown, *code);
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
