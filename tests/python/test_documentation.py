"""Every code block of the manual runs, page by page, and the tutorials end as they say."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import matplotlib
import pandas as pd
import pytest

import mercer

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```", re.MULTILINE)

# A shell block with a line that starts like one of these is not run here.
NOT_RUN = {
    r"make\b": "make runs these tests, and .ci/run its other stages",
    r"(pip|cmake)\b": "they download or compile, and tests/package does what they do",
    r"#SBATCH": "it needs a cluster, and tests/cli/test_ranks.py runs the command under mpirun",
}
# `text` is output, and tests/package builds a project from the same lines as the `cmake` block's.
LANGUAGES = {"python", "sh", "cpp", "text", "cmake"}

# More ranks than cores must share them, and none needs a network.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


class Block(NamedTuple):
    language: str
    code: str
    line: int


def blocks_of(page):
    text = (ROOT / page).read_text()
    return [
        Block(found[2], found[3], text.count("\n", 0, found.start(3)) + 1)
        for found in FENCE.finditer(text)
    ]


PAGES = [str(path.relative_to(ROOT)) for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"))]
TUTORIALS = ["docs/tutorial-python.md", "docs/tutorial-command.md"]
EXPLANATION = "docs/budgets-and-certificates.md"


def run(*command):
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode == 0, f"{command[-1]}\n{result.stdout}{result.stderr}"
    return result.stdout


def run_cpp(blocks):
    """The blocks follow one another in `main`, against an installed library."""
    lines = "".join(block.code for block in blocks).splitlines()
    includes = [line for line in lines if line.startswith("#include")]
    body = [line for line in lines if line not in includes]
    Path("page.cc").write_text("\n".join([*includes, "int main() {", *body, "}"]))
    prefix = Path("prefix").resolve()
    build = os.environ.get("MERCER_BUILD_DIR", ROOT / "build" / "wheel")
    run("cmake", "--install", build, "--prefix", prefix)
    (library,) = prefix.glob("lib*/**/libmercer.so")
    flags = ["-std=c++20", f"-I{prefix / 'include'}", f"-Wl,-rpath,{library.parent}"]
    run("c++", *flags, "page.cc", library, "-o", "page")
    run("./page")


@pytest.fixture(scope="module")
def sample_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample-data")
    subprocess.run([sys.executable, ROOT / "examples" / "make_data.py"], cwd=folder, check=True)
    return folder


@pytest.fixture
def follow(sample_data, tmp_path, monkeypatch):
    """Does what a page says in an empty folder, and returns the Python names that it made."""
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name, value in OPEN_MPI.items():
        monkeypatch.setenv(name, value)
    Path("examples").symlink_to(ROOT / "examples")

    def follow_page(page):
        if "#get-the-data" in (ROOT / page).read_text():  # It sends the reader for these files.
            shutil.copytree(sample_data, tmp_path, dirs_exist_ok=True)
        blocks, names = blocks_of(page), {}
        for language, code, line in blocks:
            assert language in LANGUAGES, f"{page}:{line}"
            if language == "python":
                exec(compile("\n" * (line - 1) + code, ROOT / page, "exec"), names)
            elif language == "sh" and not any(re.search(f"(?m)^{x}", code) for x in NOT_RUN):
                run("bash", "-euo", "pipefail", "-c", code)
        if cpp := [block for block in blocks if block.language == "cpp"]:
            run_cpp(cpp)
        return names

    return follow_page


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "page", sorted(page for page in {*PAGES} - {*TUTORIALS, EXPLANATION} if blocks_of(page))
)
def test_the_examples_run(page, follow):
    follow(page)


def check_the_house_model(quotes):
    """The figures that both tutorials quote."""
    model, test = mercer.load("houses.mercer"), pd.read_csv("houses-test.csv")
    assert model.report_.validation.error == pytest.approx(23_000, rel=0.1)
    assert model.score(test, test["price"]) == pytest.approx(0.98, abs=0.01)
    # Three standard errors of a share of 500 rows.
    coverage = test["price"].between(*model.predict_interval(test, 0.9).T).mean()
    assert coverage == pytest.approx(0.9, abs=0.04)
    _, price, low, high = quotes.iloc[0]
    assert price == pytest.approx(490_000, rel=0.03)
    assert (high - low) / 2 == pytest.approx(45_000, rel=0.2)


@pytest.mark.filterwarnings("error")
def test_the_python_tutorial_ends_with_good_intervals(follow):
    check_the_house_model(follow(TUTORIALS[0])["quotes"])


def test_the_command_tutorial_ends_with_good_intervals(follow):
    follow(TUTORIALS[1])
    check_the_house_model(pd.read_csv("quotes.csv"))
    scored = json.loads(run("mercer", "predict", "houses.mercer", "houses-test.csv", "--json"))
    assert scored["rmse"] == pytest.approx(21_000, rel=0.1)


@pytest.mark.filterwarnings("error")
def test_the_explanation_has_the_figures_that_it_draws(follow):
    names = follow(EXPLANATION)
    report, certificate = names["report"], names["certificate"]
    assert (report.lower_bound, report.objective) == pytest.approx((0.1816, 0.2073), abs=0.005)
    assert certificate.gap < 0.02 * certificate.objective


@pytest.mark.parametrize("module", [mercer, mercer.kernels, mercer.lab], ids=lambda m: m.__name__)
def test_each_public_class_describes_its_parameters(module):
    for name in {*module.__all__} - {"Oracle", "Summary"}:  # Only Mercer constructs those.
        cls = getattr(module, name)
        if inspect.isclass(cls) and not issubclass(cls, Exception):
            described = re.findall(r"^(\*?\w.*) : .*\n +\S", inspect.getdoc(cls), re.MULTILINE)
            wanted = {one for one in inspect.signature(cls).parameters if not one.startswith("_")}
            assert wanted <= set(re.findall(r"\w+", " ".join(described))), name
