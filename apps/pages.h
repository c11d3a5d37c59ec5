/// How a command shows a result that is a Page.
#pragma once

#include <mercer/page.h>

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "console.h"

namespace mercer::cli {

/// Call it before the work. It is `check_output` for a page, if there is to be one.
void check_html(const std::optional<std::filesystem::path>& html,
                std::initializer_list<std::filesystem::path> inputs);

/// The same for a command that writes a model too.
void check_model_and_html(const std::filesystem::path& model,
                          const std::optional<std::filesystem::path>& html,
                          std::initializer_list<std::filesystem::path> inputs);

/// Writes the page to `html`, and prints it as text or prints `json`, which is one object.
void present(const Page& page, std::string_view json,
             const std::optional<std::filesystem::path>& html, Console& console);

}  // namespace mercer::cli
