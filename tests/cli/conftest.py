import signal

import pytest
from command_line import rings, run, write

# A background job ignores Ctrl-C, and the commands that it starts would too.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(_in_an_empty_folder):
    """A classifier trained on train.csv, beside test.csv."""
    write("test.csv", rings(200, seed=1))
    run("train", write("train.csv", rings(600)), "-o", "model.mercer")
    return "model.mercer"
