"""scripts/check-layers passes a sound tree, and fails on each kind of fault."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOUND = {
    "include/mercer/fit.h": "#include <vector>\n",
    "src/fit/plan.h": '#include <mercer/fit.h>\n#include "io/text.h"\n',
    "src/io/text.h": "#include <fmt/core.h>\n",
    "src/io/text.cc": '#include "io/text.h"\n',
    "apps/flags.h": "",
    "apps/entry/main.cc": '#include <mercer/fit.h>\n#include "flags.h"\n',
}


def check(root):
    command = [sys.executable, ROOT / "scripts" / "check-layers", root]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result.returncode, result.stdout.splitlines()


def tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def test_a_sound_tree_passes(tmp_path):
    assert check(tree(tmp_path, SOUND)) == (0, [])


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("src/io/a.cc", '\n#include "fit/plan.h"', "src/io/a.cc:2: io includes fit/plan.h"),
        ("src/io/a.cc", "#include <fit/plan.h>", "fit is above it"),
        ("src/io/deep/a.cc", '#include "../../fit/plan.h"', "fit is above it"),
        ("src/misc/a.cc", "", "src/misc: it is in no layer"),
        ("src/stray.h", "", "src/stray.h: it is in no layer"),
        ("apps/a.cc", '#include "io/text.h"', "a front end includes the private header"),
        ("python/bindings/a.cc", '#include "../../src/io/text.h"', "a front end includes"),
        ("include/mercer/a.h", '#include "io/text.h"', "a public header includes io/text.h"),
        ("include/mercer/a.h", "#include <fmt/core.h>", "a public header includes fmt/core.h"),
    ],
)
def test_a_fault_fails_and_is_named(tmp_path, file, text, message):
    status, lines = check(tree(tmp_path, SOUND | {file: text}))
    assert status == 1
    assert len(lines) == 1
    assert message in lines[0]
