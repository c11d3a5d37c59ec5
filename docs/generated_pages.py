"""A Sphinx extension that adds what plain Markdown cannot hold, so that the pages need no markup.

It completes the reference from the package, the headers and the command, makes the navigation from
the pages' lists of links, and has the gallery's code draw its pictures.
"""

import dataclasses
import inspect
import re
import subprocess
from pathlib import Path

import mercer
from mercer import _diagnoses

ROOT = Path(__file__).resolve().parents[1]
API = ROOT / "docs" / "reference" / "api"
LISTED_PAGE = re.compile(r"^- \[[^]]+\]\(([^)#]+)\.md\)", re.MULTILINE)


def fenced(kind, *lines):
    return "\n".join(["", f"```{kind}", *lines, "```", ""])


def toctree(pages, *options):
    return fenced("{toctree}", *options, "", *pages)


def write_page(name, title, body, metadata=""):
    (API / f"{name}.rst").write_text(f"{metadata}\n\n{title}\n{'=' * len(title)}\n\n{body}")
    return f"api/{name}"


def python_reference():
    """A page for each estimator, one for the package's other names, and one for each module."""
    estimators = {name for name in mercer.__all__ if hasattr(getattr(mercer, name), "fit")}
    pages = [write_page(name, name, autodoc(mercer, name)) for name in sorted(estimators)]
    others = sections(mercer, {*mercer.__all__} - estimators)
    # The parts of a diagnosis have no public name, but a reader meets their fields.
    parts = {name for name, one in vars(_diagnoses).items() if dataclasses.is_dataclass(one)}
    others += sections(_diagnoses, parts - {*mercer.__all__})
    pages.append(write_page("others", "Functions and results", others))
    for module in (mercer.kernels, mercer.lab):
        pages.append(write_page(module.__name__, module.__name__, sections(module, module.__all__)))
    return "\n## Classes and functions\n" + toctree(pages, ":titlesonly:")


def sections(module, names):
    """Functions come first. The exceptions are in the page's own table."""
    bodies = {name: autodoc(module, name) for name in sorted(names, key=str.swapcase)}
    return "".join(
        f"{name}\n{'-' * len(name)}\n\n{body}\n" for name, body in bodies.items() if body
    )


def autodoc(module, name):
    member, path = getattr(module, name), f"{module.__name__}.{name}"
    if not inspect.isclass(member):
        return f".. autofunction:: {path}\n" if callable(member) else ""
    if issubclass(member, Exception):
        return ""
    methods = ", ".join(own_methods(member))
    return f".. autoclass:: {path}\n" + (f"   :members: {methods}\n" if methods else "")


def own_methods(cls):
    """Mercer's methods and properties, but for those that the docstring lists as attributes."""
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    names = {
        name
        for base in cls.__mro__
        if base.__module__.startswith("mercer")
        for name, member in vars(base).items()
        if not name.startswith("_") and not name.endswith(("_", "_request"))
        if inspect.isroutine(member) or isinstance(member, property)
    }
    return sorted(names - {field.name for field in fields} - {*getattr(cls, "_fields", ())})


def cpp_reference():
    subprocess.run(["doxygen", "docs/Doxyfile"], cwd=ROOT, check=True)
    headers = sorted(path.name for path in (ROOT / "include" / "mercer").glob("*.h"))
    # They stay out of the sidebar, which every page would have to draw.
    pages = [write_page(name, name, f".. doxygenfile:: {name}", ":orphan:") for name in headers]
    return "\n## Headers\n\n" + "".join(f"- [](./{page}.rst)\n" for page in pages)


def help_of(*words):
    command = ["mercer", *words, "--help"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def command_reference():
    names = re.findall(r"^  ([a-z][a-z-]+)  ", help_of(), re.MULTILINE)
    parts = (f"\n### mercer {name}\n" + fenced("text", help_of(name).rstrip()) for name in names)
    return "\n## Each command's flags\n" + "".join(parts)


def navigation(page):
    """Each section's list of pages becomes a part of the sidebar."""
    parts = re.split(r"^## (.*)$", page, flags=re.MULTILINE)[1:]
    return "".join(
        toctree(LISTED_PAGE.findall(text), ":hidden:", f":caption: {heading}")
        for heading, text in zip(parts[::2], parts[1::2], strict=True)
    )


def with_pictures(page):
    """Runs each block, and shows the `figure` that it makes above its code."""
    names = {}

    def illustrated(block):
        exec(block[1], names)
        picture = API / f"gallery-{block.start()}.png"
        names["figure"].savefig(picture, dpi=130)
        return f"![What the code below draws](reference/api/{picture.name})\n\n{block[0]}"

    return re.sub(r"^```python\n(.*?)^```", illustrated, page, flags=re.MULTILINE | re.DOTALL)


def setup(app):
    API.mkdir(exist_ok=True)
    endings = {
        "docs/reference/python": python_reference(),
        "docs/reference/cpp": cpp_reference(),
        "docs/reference/command": command_reference(),
    }

    def complete(_, name, source):
        if name == "docs/index":
            source[0] += navigation(source[0])
        elif name == "docs/reference/methods":
            source[0] += toctree(LISTED_PAGE.findall(source[0]), ":hidden:")
        elif name == "docs/gallery":
            source[0] = with_pictures(source[0])
        else:
            source[0] += endings.get(name, "")

    app.connect("source-read", complete)
