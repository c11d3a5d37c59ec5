"""Training reads an ordinary table as it was meant, or names what it needs to be told."""

import random
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import failure, lines, report, run, write
from sklearn.metrics import r2_score

import mercer


def table(*rows):
    return write("data", "\n".join(rows).replace(" / ", "\n") + "\n")


def found(data, *flags):
    return report("inspect", "--encoding-only", data, *flags)


def kinds(data, *flags):
    return [column["kind"] for column in found(data, *flags)["schema"]["columns"]]


def refusal(data, *flags):
    return failure("inspect", "--encoding-only", data, *flags)


def first_column(data, *flags):
    return found(data, *flags)["schema"]["columns"][0]


def test_a_header_may_be_numbers():
    data = table("400,410,class / 0.1,0.2,a / 0.2,0.1,a / 0.8,0.9,b / 0.9,0.7,b")
    assert found(data)["classes"] == ["a", "b"]
    data = table("7,3,class / 5,2,a / 8,1,a / 6,9,b / 9,7,b")
    assert found(data, "--target", "class")["schema"]["layout"] == ["7", "3", "class"]


def test_a_header_of_numbers_need_not_stand_out_by_their_size():
    assert found(table("1,2,class / 0.1,0.2,a / 0.2,0.1,a / 0.8,0.9,b / 0.9,0.7,b"))["rows"] == 4
    cells = np.random.default_rng(0).integers(100, 3000, (16, 3))
    rows = (f"land {i},{a},{b},{c}" for i, (a, b, c) in enumerate(cells))
    assert found(table("country,2019,2020,2021", *rows))["target"] == "2021"
    rows = (f"{a},{b},{'pq'[c % 2]}" for a, b, c in cells)
    assert "--header" in refusal(table("400,410,class", *rows))


def test_short_dashes_under_a_header_are_a_rule_unless_they_recur():
    assert found(table("x1 x2 y / -- -- - / 1 2 a / 3 4 b / 5 6 b"))["classes"] == ["a", "b"]
    assert found(table("u,y / --,- / ++,+ / --,- / ++,+"))["rows"] == 4
    run("train", "data", "-o", "m")
    assert lines("predict", "m", table("u / --")) == ["-"]


def test_copies_of_a_first_row_of_data_are_data():
    rng = random.Random(0)
    rows = [
        f"{rng.choice('pq')},{rng.choice('rst')},{rng.choice(['no', 'yes'])}" for _ in range(90)
    ]
    assert found(table(*rows))["rows"] == 90


def test_labels_that_are_codes_stay_as_spelt():
    data = table("x,y / 1,1.1 / 2,1.10 / 3,007")
    assert found(data)["classes"] == ["007", "1.1", "1.10"]
    run("train", data, "-o", "m", "-C", 100)
    assert lines("predict", "m", data) == ["1.1", "1.10", "007"]
    assert found(table("x,y / 1,1 / 2,+1 / 3,1.0 / 4,2"))["classes"] == [1, 2]
    assert found(table("x,y / 1,1 / 2,+1 / 3,1.0 / 4,02"))["classes"] == ["02", "1"]


def test_codes_that_would_pass_for_a_quantity_need_a_task():
    data = table("x,y", *(f"{i % 7},1.{i % 12}" for i in range(60)))
    assert "--task classify or --task regress" in refusal(data)
    assert len(found(data, "--task", "classify")["classes"]) == 12
    assert (
        found(table("x,y", *(f"{i % 7},{i % 12 / 4:.2f}" for i in range(60))))["task"] == "regress"
    )


def test_a_label_may_be_spelt_like_a_missing_value():
    data = table("x,y / 1,EU / 2,NA / 3,APAC / 4,")
    assert "--not-missing NA or --missing NA" in refusal(data)
    assert found(data, "--missing", "NA")["classes"] == ["APAC", "EU"]
    run("train", data, "-o", "m", "-C", 100, "--not-missing", "NA")
    result = report("predict", "m", data)
    assert (result["predictions"][:3], result["scored_rows"]) == (["EU", "NA", "APAC"], 3)
    words = found(table("x,y / 1,yes / 2,NA / 3,no"))
    assert words["classes"] == ["no", "yes"]
    assert "--not-missing" in words["warnings"][0]


def test_letter_case_does_not_split_a_category_or_a_class():
    data = table("town,y / Oslo,Yes / OSLO,no / Oslo,yes. / Århus,no / århus,NO / Århus,Yes")
    assert first_column(data)["categories"] == ["Oslo", "Århus"]
    assert found(data)["classes"] == ["Yes", "no"]
    assert len(first_column(data, "--categorical", "town")["categories"]) == 4
    data = table("gene,y / Aa,a / AA,A / aa,b")
    assert "--categorical" in refusal(data)
    assert found(data, "--categorical", "y")["classes"] == ["A", "a", "b"]
    assert first_column(data, "--categorical", "y")["categories"] == ["AA", "Aa", "aa"]


@pytest.mark.parametrize("name", [None, "CustomerID", "customerid", "id_loan", "Sr. No.", "case"])
def test_a_column_that_counts_the_rows_of_a_sorted_file_is_left_out(name):
    noise = np.random.default_rng(0).normal(size=60)
    rows = [f"{i + 1},{x:.4f},{'ab'[i // 30]}" for i, x in enumerate(noise) if i != 7]
    data = table(*([f"{name},x,y"] if name else []), *rows)
    assert kinds(data) == ["ignored", "number"]
    assert any("numbers the rows" in note for note in found(data)["notes"])
    assert kinds(data, "--numeric", 1) == ["number", "number"]


def test_numbers_named_as_identifiers_are_never_quantities():
    rows = (f"{i % 7},{9000 + 13 * min(i, 57)},{i % 5},{i / 3}" for i in range(60))
    data = table(",id,store_id,y", *rows)
    assert kinds(data) == ["ignored", "ignored", "category"]
    assert kinds(data, "--numeric", "store_id")[2] == "number"


@pytest.mark.parametrize("spelling", ["{} kg", "{}kg"])
def test_numbers_with_a_unit_are_quantities(spelling):
    rows = [f"{spelling.format(1 + i % 20 / 8)};{2 + i % 2 * 2}WD;{i % 20}" for i in range(60)]
    for text in (rows, [row.replace(".", ",") for row in rows]):
        data = table("mass;drive;y", *text)
        flags = ["--decimal", "point"] if text is rows else []
        assert kinds(data, *flags) == ["number", "category"]
        assert first_column(data, *flags)["centre"] == pytest.approx(1 + 9.5 / 8)
    run("train", data, "-o", "m", "--task", "regress")
    assert len(set(lines("predict", "m", table("1,5 KG;2WD / 1,5;2WD")))) == 1
    assert '"3 lb" is not a number' in refusal(table("mass;drive;y", *rows, "3 lb;2WD;1"))


@pytest.mark.parametrize("values", [["1.6L", "2.0L", "2.0T"], [f"{d}-Jan" for d in range(1, 16)]])
def test_what_only_looks_like_a_unit_stays_a_category(values):
    assert kinds(table("a,y", *(f"{a},{i % 2}" for i, a in enumerate(values * 3)))) == ["category"]


def test_none_predicts_the_same_from_a_file_and_from_pandas():
    data = table("wall,y", *["None,0 / Brick,5.5 / Stone,9.25"] * 5, "NA,0")
    run("train", data, "-o", "m", "--task", "regress")
    predicted = [*map(float, lines("predict", "m", data))]
    assert predicted[0] < 1
    assert mercer.load("m").predict(pd.read_csv(data)) == pytest.approx(predicted, abs=1e-4)


def test_when_no_column_is_left_the_reason_is_given():
    data = table("code,y", *(f"c{i},{i / 2}" for i in range(30)))
    assert 'Left out column "code"' in refusal(data)


def test_excels_separator_line_needs_no_header():
    assert found(table("sep=, / 1,2,a / 3,5,b / 2,2,a"))["rows"] == 3


def test_a_run_with_another_name_is_a_quantity_or_is_refused():
    def run_from(start, name):
        return table(f"{name},z,y", *(f"{start + i},{i % 4},{i > 10}" for i in range(30)))

    for start, name in ((1990, "season"), (0, "x"), (1, "Day")):
        assert kinds(run_from(start, name)) == ["number", "number"]
    assert "--ignore" in refusal(run_from(1, "dose"))
    assert kinds("data", "--numeric", "dose") == ["number", "number"]


def seasonal(days, seed):
    """A weekly pattern on a slow trend, five rows a day."""
    when = pd.Series(pd.date_range("2020-01-01", periods=days.stop)[days.start :].repeat(5))
    x = np.random.default_rng(seed).normal(size=len(when))
    trend = (when - when.dt.normalize().min().replace(month=1, day=1)).dt.days / 300
    return pd.DataFrame({"day": when, "x": x, "y": x + trend + np.cos(when.dt.dayofweek * 0.8976)})


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%d.%m.%Y",
        "%m/%d/%y",
        "%d %B %Y",
        "%b %d, %Y",
        "%Y/%m/%d 00:00:00",
        "%Y%m%d",
        "%d%b%Y:00:00:00",
    ],
)
def test_a_date_is_a_quantity_however_it_is_spelt_or_typed(spelling):
    past, future = seasonal(range(300), 0), seasonal(range(300, 330), 1)
    past.to_csv("past.csv", index=False, date_format=spelling)
    future.to_csv("future.csv", index=False, date_format=spelling)
    column = first_column("past.csv")
    days = (past["day"] - pd.Timestamp(0)).dt.days
    assert (column["centre"], column["scale"]) == pytest.approx((days.mean(), days.std(ddof=0)))
    assert column["cycles"] == ["week"]
    run("train", "past.csv", "-o", "m")
    predicted = [*map(float, lines("predict", "m", "future.csv"))]
    assert r2_score(future["y"], predicted) > 0.95
    model, day = mercer.load("m"), future["day"]
    for typed in (day, day.dt.date, day.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata")):
        assert model.predict(future.assign(day=typed)) == pytest.approx(predicted, abs=1e-4)


@pytest.mark.parametrize(
    ("step", "cycles"),
    [("h", ["day", "week"]), ("D", ["week", "year"]), ("MS", ["year"]), ("YS", []), ("s", [])],
)
def test_times_get_the_cycles_that_they_go_round(step, cycles):
    times = pd.date_range("1800-01-01", periods=400, freq=step)
    data = table("day,value", *(f"{time},{i / 3}" for i, time in enumerate(times)))
    assert first_column(data)["cycles"] == cycles
    assert found(data)["features"] == 1 + 2 * len(cycles)


def test_a_time_of_day_goes_round_midnight():
    start = datetime(2020, 1, 1)
    times = [start + timedelta(minutes=7 * i) for i in range(200)]
    run("train", table("at,y", *(f"{t:%H:%M},{not 3 <= t.hour < 21}" for t in times)), "-o", "m")
    assert lines("predict", "m", table("at / 11:59 PM / 00:01:30 / 12:00")) == [
        "True",
        "True",
        "False",
    ]


def test_dates_in_doubt_are_refused():
    data = table("day,y", *(f"01/{month:02}/2020,{month / 2}" for month in range(1, 13)))
    assert "--date-order" in refusal(data)
    for order, last in (("dmy", date(2020, 12, 1)), ("mdy", date(2020, 1, 12))):
        middle = ((date(2020, 1, 1) - date(1970, 1, 1)) + (last - date(1970, 1, 1))).days / 2
        assert first_column(data, "--date-order", order)["centre"] == pytest.approx(middle, abs=1)
    assert "--date-order" in refusal(
        table("day,y", *(f"20-01-{d:02},{d / 2}" for d in range(1, 29)))
    )
    assert "two digits" in refusal(table("born,y / 13/01/65,1 / 14/01/75,2"))
    data = table("day,y / 2020-01-01,1 / 2020-02-30,2 / 2020-03-01,1")
    assert 'line 3, column "day": "2020-02-30" is not a date' in refusal(data)
    assert found(data, "--missing", "2020-02-30")["gaps"] == 1


def test_an_unseen_category_is_warned_of_however_many_there_are():
    data = table("shop,y", *(f"s{i % 300},{i % 2}" for i in range(900)))
    assert report("train", data, "-o", "m")["warnings"] == []
    assert '"new" (line 2)' in report("predict", "m", table("shop / new"))["warnings"][0]


@pytest.mark.parametrize("numbers", [[1.5, 2.25, 3, 8, 13], [2, 3, 5, 8, 13]])
def test_numbers_below_a_limit_are_refused_even_where_they_prevail(numbers):
    data = table("dose,y", *["<1.0,a"] * 6, *(f"{x},b" for x in numbers))
    assert 'line 2, column "dose": "<1.0" is not a number' in refusal(data)
    assert kinds(data, "--missing", "<1.0") == ["number"]
    assert kinds(data, "--categorical", "dose") == ["category"]


def test_a_target_of_prices_is_a_quantity_or_is_refused():
    def prices(spelling):
        return table("x,price", *(f"{i % 9},{spelling.format(100 + i / 4)}" for i in range(300)))

    for spelling in ("₹{}", "{} ₺"):
        assert found(prices(spelling))["schema"]["target_centre"] == pytest.approx(137.375)
    for spelling in ("CHF {}", "Name {}"):
        message = refusal(prices(spelling))
        assert '"price"' in message
        assert "--target" in message
    assert len(found("data", "--task", "classify")["classes"]) == 300
    for spelling in ("CHF {:.2f}", "{:.0f} kg"):
        rows = (f"{i % 9},{spelling.format(i % 20 * 1.5)}" for i in range(300))
        assert "--target" in refusal(table("x,price", *rows))


@pytest.mark.parametrize("caption", ["", "Summe", "Total"])
def test_a_last_row_of_sums_is_left_out(caption):
    cells = np.random.default_rng(0).uniform(0, 100, (50, 3)).round(2)
    rows = [f"{'pq'[i % 2]},{a},{b},{c}" for i, (a, b, c) in enumerate(cells)]
    clean = found(table("kind,a,b,y", *rows))
    data = table("kind,a,b,y", *rows, ",".join([caption, *map(str, cells.sum(axis=0).round(1))]))
    assert found(data)["schema"] == clean["schema"]
    assert "Left out line 52, which holds the columns' totals." in found(data)["notes"]
    run("train", data, "-o", "m")
    assert report("certify", "m", data)["rows"] == 50
    assert found(write("data", Path(data).read_text() + "Source: a survey,,,\n"))["rows"] == 50


def test_a_last_row_that_is_a_sum_by_chance_stays():
    assert found(table("x,y / 1,2 / 2,4 / 3,6 / 6,12"))["rows"] == 4
    assert found(table("x,y", *["1,a", "2,b"] * 3, "9,a"))["rows"] == 7
    assert found(table("kind,y / p,1.5 / q,2 / Total,4"))["rows"] == 3


def test_ticket_numbers_are_identifiers():
    rows = (f"{'PC ' * (i % 4 == 0)}{17000 + i * 37 % 190},{i % 7},{i % 2}" for i in range(200))
    assert kinds(table("Ticket,Fare,Survived", *rows)) == ["ignored", "number"]
    data = table(
        "Ticket,Fare,y", *(f"{'PC ' * (i > 7000)}{i},{i % 7},{i % 2}" for i in range(9000))
    )
    assert report("train", data, "-o", "m", "--memory", "1G", "--budget", 1000)["features"] == 1


def test_arff_is_read_with_its_declared_kinds():
    text = """% A comment, with commas
@RELATION weather
@attribute 'wind speed' real
@attribute grade {1, 2, 3}
@attribute sky {'light rain', sun}
@attribute code {10, 20, 35}

@data
1.5, 1, 'light rain', 10
% Another
?, 2, sun, 20
3, 3, sun, 35
"""
    result = found(write("data", text))
    assert kinds("data") == ["number", "category", "category"]
    assert result["schema"]["columns"][2]["categories"] == ["light rain", "sun"]
    assert (result["classes"], result["gaps"]) == ([10, 20, 35], 1)
    run("train", "data", "-o", "m", "-C", 100)
    assert lines("predict", "m", "data") == ["10", "20", "35"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2 1:0.5\n3 2:1\n", "multi-label"),
        ("1 1:0.5\n-1 1:1 \ufeff1 2:1\n", "byte-order mark"),
        ("a,y\n1,2\n3,4\ufeffa,y\n5,6\n", "byte-order mark"),
        ("@relation r\n@attribute a real\n@attribute y real\n@data\n{0 1, 1 2}\n", "sparse"),
    ],
)
def test_what_is_not_read_is_named(text, cause):
    assert cause in refusal(write("data", text))


@pytest.mark.parametrize("encoding", ["windows-1252", "latin1", "cp850", "utf-16le"])
def test_text_that_is_not_utf8_needs_its_encoding(encoding):
    Path("data").write_bytes("x,y\n1,Zürich\n2,Oslo\n".encode(encoding))
    assert "--encoding" in refusal("data")
    assert found("data", "--encoding", encoding)["classes"] == ["Oslo", "Zürich"]
