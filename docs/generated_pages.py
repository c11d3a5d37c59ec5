"""A Sphinx extension that adds what plain Markdown cannot hold, so that the pages need no markup.

It writes the reference pages of the package, the headers and the command into reference/api, makes
the navigation from the pages' lists of links, and has the gallery's code draw its pictures.
"""

import dataclasses
import inspect
import re
import subprocess
import textwrap
from pathlib import Path

import mercer

ROOT = Path(__file__).resolve().parents[1]
API = ROOT / "docs" / "reference" / "api"
MODULES = (mercer, mercer.kernels, mercer.lab)
LISTED_PAGE = re.compile(r"^- \[[^]]+\]\(([^)#]+)\.md\)", re.MULTILINE)


def write_page(name, title, body):
    """Leaves an unchanged page alone, so that Sphinx does not read it again."""
    path, text = API / f"{name}.rst", f"{title}\n{'=' * len(title)}\n\n{body}\n"
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
    return f"api/{name}"


def toctree(pages, *options):
    return "\n".join(["", "```{toctree}", *options, "", *pages, "```", ""])


def python_pages():
    sections = ""
    for module in MODULES:
        pages = []
        for name in sorted(module.__all__, key=str.lower):
            member, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(member) and not issubclass(member, Exception):
                body = f".. autoclass:: {path}\n"
                if methods := own_methods(member):
                    body += f"   :members: {', '.join(methods)}\n   :inherited-members:\n"
            elif inspect.isclass(member) or not callable(member):
                continue
            else:
                body = f".. autofunction:: {path}\n"
            # Two names may differ only in case, which some file systems cannot tell apart.
            pages.append(write_page(path + "-class" * inspect.isclass(member), name, body))
        sections += f"\n## {module.__name__}\n" + toctree(pages, ":titlesonly:")
    return sections


def own_methods(cls):
    """Mercer's methods and properties, but for those that the docstring lists as attributes."""
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    return sorted(
        {
            name
            for base in cls.__mro__
            if base.__module__.startswith("mercer")
            for name, member in vars(base).items()
            if not name.startswith("_") and not name.endswith(("_", "_request"))
            if inspect.isroutine(member) or isinstance(member, property)
        }
        - {field.name for field in fields}
    )


def cpp_pages():
    subprocess.run(["doxygen", "docs/Doxyfile"], cwd=ROOT, check=True)
    headers = sorted(path.name for path in (ROOT / "include" / "mercer").glob("*.h"))
    pages = [write_page(name, name, f".. doxygenfile:: {name}") for name in headers]
    return "\n## Headers\n" + toctree(pages, ":titlesonly:")


def help_of(*words):
    command = ["mercer", *words, "--help"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def command_pages():
    pages = []
    for name in re.findall(r"^  ([a-z][a-z-]+)  ", help_of(), re.MULTILINE):
        body = ".. code-block:: text\n\n" + textwrap.indent(help_of(name), "   ")
        pages.append(write_page(f"mercer-{name}", f"mercer {name}", body))
    return "\n## Each command's flags\n" + toctree(pages, ":titlesonly:")


def navigation(page):
    """Each section's list of pages becomes a part of the sidebar."""
    sections = re.split(r"^## (.*)$", page, flags=re.MULTILINE)[1:]
    return "".join(
        toctree(pages, ":hidden:", f":caption: {heading}")
        for heading, text in zip(sections[::2], sections[1::2], strict=True)
        if (pages := LISTED_PAGE.findall(text))
    )


def with_pictures(page):
    def plot(block):
        code = textwrap.indent(block[1], "   ")
        return f"```{{eval-rst}}\n.. plot::\n   :context: close-figs\n\n{code}```"

    return re.sub(r"^```python\n(.*?)^```", plot, page, flags=re.MULTILINE | re.DOTALL)


def setup(app):
    API.mkdir(exist_ok=True)
    endings = {
        "docs/reference/python": python_pages(),
        "docs/reference/cpp": cpp_pages(),
        "docs/reference/command": command_pages(),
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
