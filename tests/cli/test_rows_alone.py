"""A row's prediction depends on the model and that row alone, and each row gets one line."""

import csv
import io
import random
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import failure, lines, report, run, write
from sklearn.datasets import dump_svmlight_file

import mercer


def train(rows, *flags):
    run("train", write("train.csv", rows.replace(" / ", "\n")), "-o", "m", *flags)


def predict(rows, *flags):
    return lines("predict", "m", write("new.csv", rows.replace(" / ", "\n")), *flags)


def refusal(rows, *flags):
    return failure("predict", "m", write("new.csv", rows.replace(" / ", "\n")), *flags)


def test_a_header_of_numbers_is_known_by_the_models_names():
    train("400,410,y / 0.1,0.2,1 / 0.2,0.1,1 / 0.8,0.9,2 / 0.9,0.7,2")
    assert predict("400,410 / 0.9,0.8") == ["2"]
    assert predict("410,400 / 0.8,0.9 / 0.1,0.1") == ["2", "1"]
    assert predict("0.9,0.8") == ["2"]


def test_a_cache_that_took_the_models_names_for_a_row_is_refused():
    train("400,410,y / 0.1,0.2,1 / 0.2,0.1,1 / 0.8,0.9,2 / 0.9,0.7,2")
    run("cache", write("new.csv", "400,410\n0.9,0.8\n"), "-o", "c")
    assert "--header" in failure("predict", "m", "c")
    run("cache", "new.csv", "-o", "c", "--header")
    assert lines("predict", "m", "c") == ["2"]


def test_a_first_row_of_known_categories_is_data():
    train("u,v,a / u,z,a / w,z,b / w,v,b")
    assert predict("u,v / w,z") == ["a", "b"]


def test_a_first_row_that_may_be_a_title_is_refused():
    train("u,1,a / u,2,a / w,3,b / w,4,b")
    assert "--header or --no-header" in refusal("Report,, / u,1,a")


def test_a_first_row_that_may_number_the_columns_is_refused():
    train("1,2,3,a / 2,2,1,a / 7,8,9,b / 9,8,9,b")
    assert predict("0,1,2") == ["a"]
    assert "--header or --no-header" in refusal("0,1,2 / 7.5,8,9")


def test_one_row_may_have_a_row_name():
    train("a y / 001 1 p / 002 2 p / 003 8 q / 004 9 q")
    assert predict("a y / 004 9 q") == ["q"]


def test_the_decimal_mark_is_trainings():
    train('w,y / "1,250",lo / "2,5",lo / "900,5",hi / 1100,hi', "-C", 100)
    assert predict('w,y / "1,250",lo') == ["lo"]
    assert "--decimal" in refusal('w,y / "1,250",lo / 2.5,lo')
    assert predict('w,y / "1,250",lo / 2.5,lo', "--decimal", "point") == ["hi", "lo"]


def test_in_another_dialect_neighbours_never_change_a_doubtful_numbers_value():
    train("w,y / 1.25,lo / 2.5,lo / 900.5,hi / 1100,hi", "-C", 100)
    assert predict("w;y / 1,250;lo / 2,5;lo") == ["lo", "lo"]
    assert predict("w;y / 1.250;lo") == ["lo"]
    for rows in ("w;y / 1,250;lo", "w;y / 1,250;lo / 2.5;lo", "w;y / 1.250;lo / 2,5;lo"):
        assert "--decimal" in refusal(rows)


def test_the_order_of_dates_is_trainings():
    train("day,y / 01/01/2020,early / 15/01/2020,early / 04/11/2020,late / 16/12/2020,late")
    assert predict("day / 02/12/2020") == predict("day / 2020-12-02") == ["late"]
    assert "--date-order" in refusal("day / 02/12/2020 / 02/13/2020")
    assert predict("day / 02/12/2020", "--date-order", "mdy") == ["early"]
    train("day,y / 2020-01-01,early / 2020-01-15,early / 2020-11-04,late / 2020-12-16,late")
    assert predict("day / 20/12/2020") == ["late"]
    assert "could be 2020-12-02 or 2020-02-12" in refusal("day / 20/12/2020 / 02/12/2020")


def test_the_spellings_of_missing_values_are_trainings():
    train("x,y / 1,1.5 / -999,2.5 / 3,3.5 / ND,2.4", "--missing", "-999", "--missing", "ND")
    assert len(set(predict("x / -999 / -999.0 / ND / NA / 2"))) == 1


def test_dashes_are_values_and_an_empty_row_is_named():
    train("a,b,y / +,+,yes / +,-,no / -,+,no / -,-,no", "-C", 100)
    assert report("inspect", "m")["training_rows"] == 4
    assert predict("a,b / -,- / +,+ / -,- / +,-") == ["no", "yes", "no", "no"]
    result = report("predict", "m", write("new.csv", "a,b\n-,-\n,\n+,+\n"))
    assert result["predictions"] == ["no", "yes"]
    assert any("line 3" in note for note in result["notes"])


def test_a_last_row_is_left_out_only_under_a_caption_that_is_no_category():
    train("kind,x,y / Part,1,1 / Part,2,2.5 / Total,7,3 / Part,3,9.5")
    assert len(predict("kind,x / Part,1 / Part,2 / Total,3")) == 3
    assert len(predict("kind,x / Part,1 / Part,2 / Sum,3")) == 2
    assert len(predict("kind,x / " + "Part,1 / " * 6 + ",6")) == 7


@pytest.fixture
def from_an_array():
    """Rows, and a model that was fitted on them and saved as m."""
    X = np.random.default_rng(0).normal(size=(40, 3))
    model = mercer.KernelRidge(kernel="rbf").fit(X, X @ [1, 2, 3])
    model.save("m")
    return X, model


def test_a_model_from_an_array_takes_any_dialect(from_an_array):
    expected = predict("0.5,1.5,2.5")
    for rows in (
        "a;b;c / 0,5;1,5;2,5",
        "0,5\t1,5\t2,5",
        "# a b c / 0.5 1.5 2.5",
        "# a b c / 0.5,1.5,2.5",
    ):
        assert predict(rows) == expected


def test_pandas_numbering_is_never_taken_for_values(from_an_array):
    frame = pd.DataFrame(from_an_array[0])
    assert "--header or --no-header" in refusal("0,1,2 / 3,4,5")
    for rows in (frame[:1], frame.iloc[[30, 7, 22]]):
        assert "--keep" in refusal(rows.to_csv(header=False))


def test_pandas_index_is_no_feature(from_an_array):
    X, model = from_an_array
    for rows in (X, X[:1], X[:2].round()):
        for frame in (pd.DataFrame(rows), pd.DataFrame(rows).assign(y=1.5)):
            predicted = predict(frame.to_csv())
            assert [*map(float, predicted)] == pytest.approx(model.predict(rows), abs=1e-4)
    frame = pd.DataFrame(X)
    for rows, index in ((frame.to_csv(header=False), 1), (frame.to_csv(index_label="id"), "id")):
        assert "--keep" in refusal(rows)
        kept = np.loadtxt(predict(rows, "--keep", index), delimiter=",")
        assert kept == pytest.approx(np.c_[np.arange(40), model.predict(X)], abs=1e-4)


@pytest.mark.parametrize(("first", "flag"), [(0, "--zero-based"), (1, "--one-based")])
def test_sparse_rows_that_do_not_show_their_first_index_are_refused(from_an_array, first, flag):
    X, model = from_an_array
    for rows, flags in ((X, []), (X * [0, 1, 0], [flag])):
        dump_svmlight_file(rows, np.ones(40), "rows", zero_based=first == 0)
        predicted = lines("predict", "m", "rows", *flags)
        assert [*map(float, predicted)] == pytest.approx(model.predict(rows), abs=1e-4)
    assert flag in failure("predict", "m", "rows")


class RandomTable:
    """Typed columns, and one way of saving them."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.separator = rng.choice(",;\t|")
        self.mark = rng.choice(".,")
        self.has_header = rng.random() < 0.7
        self.missing = rng.choice(["", "NA", "?"])
        self.quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        self.line_end = rng.choice(["\n", "\r\n"])
        self.encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
        self.date_format = rng.choice(["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p"])
        makers = [self.fraction, self.count, self.word, self.sign, self.moment, self.truth]
        self.makers = [self.fraction, *rng.choices(makers, k=rng.randrange(4))]
        rng.shuffle(self.makers)
        numbered = rng.random() < 0.3
        self.names = [str(400 + 10 * j) if numbered else f"c {j}" for j in range(len(self.makers))]
        self.classifies = rng.random() < 0.5

    def fraction(self):
        """Most, such as 1,250, could be in thousands."""
        return self.rng.randrange(1000, 9000) / 1000 if self.rng.random() < 0.7 else 0.5

    def count(self):
        return self.rng.randrange(4)

    def word(self):
        return self.rng.choice(["c 0", "Zürich", "a, b", "x;y", 'say "hi"'])

    def sign(self):
        return self.rng.choice("+-")

    def moment(self):
        return datetime(2020, 1, 1) + timedelta(minutes=self.rng.randrange(700 * 1440))

    def truth(self):
        return self.rng.random() < 0.5

    def row(self):
        """With one value at least, as an empty row is no data."""
        kept = self.rng.randrange(len(self.makers))
        return [
            make() if j == kept or self.rng.random() < 0.9 else None
            for j, make in enumerate(self.makers)
        ]

    def target(self):
        return self.rng.choice(["1.10", "1.1", "007"]) if self.classifies else self.fraction()

    def spell(self, value):
        if isinstance(value, float):
            return f"{value:.3f}".replace(".", self.mark)
        if isinstance(value, datetime):
            return value.strftime(self.date_format)
        return self.missing if value is None else str(value)

    def save(self, path, rows, more_names=()):
        text = io.StringIO()
        dialect = {"quoting": self.quoting, "lineterminator": self.line_end}
        writer = csv.writer(text, delimiter=self.separator, **dialect)
        if self.has_header:
            writer.writerow([*self.names, *more_names])
        writer.writerows([*map(self.spell, row)] for row in rows)
        Path(path).write_bytes(text.getvalue().encode(self.encoding))
        return path


@pytest.mark.parametrize("seed", range(40))
def test_each_row_predicts_the_same_alone_in_any_batch_and_in_a_frame(seed):
    table = RandomTable(seed)
    table.save("train", [[*table.row(), table.target()] for _ in range(120)], ["y"])
    flags = ["--target", "y"] if table.has_header else []
    run("train", "train", "-o", "m", "-C", 30, *flags)
    assert report("inspect", "m")["training_rows"] == 120

    def predicted(rows):
        texts = lines("predict", "m", table.save("new", rows))
        return texts if table.classifies else pytest.approx([*map(float, texts)], abs=1e-4)

    rows = [table.row() for _ in range(30)]
    # The frame holds the values themselves, so it also shows that each was read rightly.
    frame = pd.DataFrame(rows, columns=table.names if table.has_header else None)
    expected = mercer.load("m").predict(frame).tolist()
    assert predicted(rows) == expected
    for size in (1, 1, 1, 1, 2, 3, 10, 30):
        chosen = table.rng.choices(range(30), k=size)
        own = predicted([rows[i] for i in chosen])
        assert own == [expected[i] for i in chosen]
        assert own == mercer.load("m").predict(frame.iloc[chosen]).tolist()
