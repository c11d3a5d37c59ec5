"""Sphinx's settings. `make docs` builds the site from the repository's root folder."""

import sys
from pathlib import Path

import matplotlib

import mercer

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS))
matplotlib.use("agg")

project = "Mercer"
release = mercer.__version__
root_doc = "docs/index"
include_patterns = ["docs/**", "ARCHITECTURE.md", "CHANGELOG.md", "CONTRIBUTING.md"]
extensions = [
    "breathe",
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "generated_pages",
]

myst_heading_anchors = 3
smartquotes = False  # They would turn the two hyphens of a flag into a dash.
default_role = "literal"

add_module_names = False
autodoc_typehints = "none"
strip_signature_backslash = True  # Keeps the underscore at the end of a fitted attribute's name.
napoleon_attr_annotations = False
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_param = napoleon_use_rtype = False
toc_object_entries = False

breathe_projects = {"mercer": str(DOCS / "reference" / "api" / "xml")}
breathe_default_project = "mercer"
breathe_show_include = False
suppress_warnings = ["duplicate_declaration.cpp"]  # Every header opens the same namespace.

html_theme = "furo"
html_title = f"Mercer {release}"
html_extra_path = ["site-root"]
html_copy_source = html_show_copyright = False
