"""Runs the `mercer` that is on the PATH, and makes data for it."""

import json
import random
import subprocess
from pathlib import Path


def run(*words, status=0, **options):
    """The finished process, which must have exited with `status`."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(["mercer", *map(str, words)], timeout=120, check=False, **options)
    assert result.returncode == status, result.stderr
    return result


def lines(*words, **options):
    return run(*words, **options).stdout.decode().splitlines()


def report(*words):
    """What --json prints, which must be a single object in strict JSON."""

    def refuse(constant):
        raise ValueError(constant)

    return json.loads(run(*words, "--json").stdout, parse_constant=refuse)


def failure(*words, status=1, **options):
    """The message of a command that fails, and so prints no result."""
    result = run(*words, status=status, **options)
    assert not result.stdout
    return result.stderr.decode()


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def last_column(name):
    return [line.rsplit(",", 1)[1] for line in Path(name).read_text().splitlines()[1:]]


def rings(rows, seed=0):
    """A CSV table that needs scaling, one-hot encoding and a curved boundary."""
    rng = random.Random(seed)
    text = "east,north,soil,zone\n"
    for _ in range(rows):
        x, y, soil = rng.uniform(-1, 1), rng.uniform(-1, 1), rng.choice(["clay", "sand"])
        inside = x * x + y * y < (0.8 if soil == "clay" else 0.4)
        text += f"{5e5 + 1e4 * x:.1f},{y / 100:.6f},{soil},{'inner' if inside else 'outer'}\n"
    return text


def prices(rows, seed=0):
    """A CSV table whose target has mean 500,000 and a deviation of about 65,000."""
    rng = random.Random(seed)
    points = [(rng.uniform(-1, 1), rng.uniform(-1, 1)) for _ in range(rows)]
    return "a,b,price\n" + "".join(
        f"{a:.4f},{b:.4f},{5e5 + 1e5 * (a + b * b - 1 / 3):.2f}\n" for a, b in points
    )


def noise(rows):
    """A LIBSVM file with random labels, which is slow to fit."""
    rng = random.Random(0)
    return "".join(
        f"{rng.choice([-1, 1])} 1:{rng.random():.4f} 2:{rng.random():.4f} 3:{rng.random():.4f}\n"
        for _ in range(rows)
    )


def zstd_frame(data):
    """One raw block in a frame, as in RFC 8878."""
    header = b"\x28\xb5\x2f\xfd\xa0" + len(data).to_bytes(4, "little")
    return header + (len(data) << 3 | 1).to_bytes(3, "little") + data
