/// Results as people read them. A tuning, a frontier, a diagnosis and the lab each describe
/// themselves as one Page, from which the terminal's text, the HTML and Python's plots all come.
///
/// Every string is plain text, and is escaped wherever it is written.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mercer {

struct Chart {
  struct Axis {
    std::string label{};
    bool is_logarithmic = false;  ///< Then values up to 0 are not drawn.
  };

  struct Series {
    enum class Style {
      line,       ///< Measurements, joined, and marked if they are few.
      points,     ///< Measurements, not joined.
      reference,  ///< A dashed line: a bound or a control.
      chosen,     ///< A ring round each point: what was chosen or is recommended.
      squares,    ///< These four are the marks of a map, the largest first. They are coloured by
      discs,      ///< `shades`, or are grey without them.
      crosses,
      dots,
    };

    std::string name{};
    std::vector<double> x{};
    std::vector<double> y{};     ///< NaN where it is unknown.
    std::vector<double> low{};   ///< An interval around each y, or empty.
    std::vector<double> high{};  ///< As long as `low`.
    Style style = Style::line;
    std::vector<double> shades{};  ///< For each point, its value on the chart's Shading. Or empty.
  };

  /// A scale of colours. Values beyond an end have that end's.
  struct Shading {
    std::string label{};
    double low = 0;
    double high = 1;
  };

  std::string title{};
  Axis x{};
  Axis y{};
  std::vector<Series> series{};  ///< Within a page, those of one name have one colour.
  std::string note{};            ///< How to read it, such as what its bars are.
  std::optional<Shading> shading{};
};

struct Page {
  struct Table {
    std::vector<std::string> columns{};  ///< Empty if each row is a name and a value.
    std::vector<std::vector<std::string>> rows{};
    bool is_detail = false;  ///< Too long for a terminal, and folded away in HTML.
  };

  struct Section {
    std::string heading{};
    std::vector<std::string> paragraphs{};
    std::vector<Chart> charts{};
    std::vector<Table> tables{};
  };

  std::string title{};
  std::vector<Section> sections{};
};

/// One document that needs no other file and no network. Throws std::invalid_argument if the
/// members of a series differ in length.
[[nodiscard]] std::string to_html(const Page& page);
/// Writes that atomically: on any failure it throws FileError and leaves `path` as it was.
void save_html(const Page& page, const std::filesystem::path& path);
/// For a terminal: all but the charts and the details.
[[nodiscard]] std::string to_text(const Page& page);
/// One table, with its columns lined up.
[[nodiscard]] std::string to_text(const Page::Table& table);

/// For a program that draws the page itself. Each series also has a "look", the number of its
/// colour and marker, and numbers that JSON lacks are the strings "nan", "inf" and "-inf".
[[nodiscard]] std::string to_json(const Page& page);
/// Throws std::invalid_argument unless `json` came from that.
[[nodiscard]] Page page_from_json(std::string_view json);

}  // namespace mercer
