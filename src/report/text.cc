// Pages for a terminal.
#include "io/text.h"

#include <mercer/page.h>

#include <algorithm>
#include <utility>

namespace mercer {
namespace {

/// Characters, not bytes: UTF-8's continuation bytes take no room.
std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

/// A word that is longer than a line stays whole.
std::string wrapped(std::string_view paragraph) {
  constexpr std::size_t line_width = 80;
  const std::string shown = io::printable(paragraph);
  std::string_view rest = shown;
  std::string text;
  std::size_t used = 0;
  for (std::string_view word; !(word = io::take_word(rest)).empty();) {
    if (used > 0) {
      const bool fits = used + 1 + width_of(word) <= line_width;
      text += fits ? ' ' : '\n';
      used = fits ? used + 1 : 0;
    }
    text += word;
    used += width_of(word);
  }
  return text + '\n';
}

std::string underlined(std::string_view heading, char rule) {
  if (heading.empty()) return {};
  const std::string shown = io::printable(heading);
  return shown + '\n' + std::string(std::min<std::size_t>(width_of(shown), 80), rule) + '\n';
}

/// Adds a block of lines, after an empty one.
void add_block(std::string& text, std::string_view block) {
  if (!text.empty() && !block.empty()) text += '\n';
  text += block;
}

}  // namespace

std::string to_text(const Page::Table& table) {
  auto rows = table.rows;
  if (!table.columns.empty()) rows.insert(rows.begin(), table.columns);
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], width_of(io::printable(row[i])));
  }
  std::string text;
  for (const auto& row : rows) {
    std::size_t padding = 0;  // It is written only before a cell, so that no line ends in spaces.
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = io::printable(row[i]);
      if (!cell.empty()) text.append(std::exchange(padding, 0), ' ').append(cell);
      padding += widths[i] + 2 - width_of(cell);
    }
    text += '\n';
  }
  return text;
}

std::string to_text(const Page& page) {
  std::string text = underlined(page.title, '=');
  for (const Page::Section& section : page.sections) {
    std::string body;
    for (const std::string& paragraph : section.paragraphs) add_block(body, wrapped(paragraph));
    for (const Page::Table& table : section.tables) {
      if (!table.is_detail && !table.rows.empty()) add_block(body, to_text(table));
    }
    if (!body.empty()) add_block(text, underlined(section.heading, '-') + body);
  }
  return text;
}

}  // namespace mercer
