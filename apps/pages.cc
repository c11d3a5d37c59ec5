#include "pages.h"

#include <fmt/core.h>

#include "arguments.h"
#include "interrupt.h"
#include "outputs.h"

namespace mercer::cli {

void check_html(const std::optional<std::filesystem::path>& html,
                std::initializer_list<std::filesystem::path> inputs) {
  if (!html) return;
  if (*html == "-" || is_standard_output(*html)) {
    throw UsageError("--html: a page is written to a file, not to standard output");
  }
  check_output(*html, inputs);
}

void check_model_and_html(const std::filesystem::path& model,
                          const std::optional<std::filesystem::path>& html,
                          std::initializer_list<std::filesystem::path> inputs) {
  check_model_output(model, inputs);
  check_html(html, inputs);
  if (html && weakly_canonical(absolute(*html)) == weakly_canonical(absolute(model)))
    throw UsageError("--html and -o name the same file");
}

void present(const Page& page, std::string_view json,
             const std::optional<std::filesystem::path>& html, Console& console) {
  if (html) {
    try {
      write_output(*html, to_html(page));
    } catch (const FileError&) {
      console.finish_result(json, to_text(page));  // A full disk should not lose the result too.
      throw;
    }
    console.note(fmt::format("Wrote the page to {}.", html->native()));
  }
  console.finish_result(json, to_text(page));
}

}  // namespace mercer::cli
