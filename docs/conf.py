"""Sphinx's settings. `make docs` builds the site from the repository's root folder."""

import sys
from pathlib import Path

import mercer

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS))

project = "Mercer"
release = mercer.__version__
root_doc = "docs/index"
include_patterns = ["docs/**", "ARCHITECTURE.md", "CHANGELOG.md", "CONTRIBUTING.md"]
extensions = [
    "breathe",
    "matplotlib.sphinxext.plot_directive",
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "generated_pages",
]

myst_heading_anchors = 3
smartquotes = False  # They would turn the two hyphens of a flag into a dash.
default_role = "literal"

autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries = False

breathe_projects = {"mercer": str(DOCS / "reference" / "api" / "xml")}
breathe_default_project = "mercer"
suppress_warnings = ["duplicate_declaration.cpp"]  # Every header opens the same namespace.

plot_formats = [("png", 130)]
plot_include_source = True
plot_html_show_formats = plot_html_show_source_link = False

html_theme = "furo"
html_title = f"Mercer {release}"
html_extra_path = ["site-root"]
html_copy_source = html_show_copyright = False
