"""Writes the data files that the manual's examples use, into the current folder.

All of the data is synthetic: it comes from the formulas below, with a fixed seed, and describes no
real house or measurement. The script needs only NumPy.

    houses.csv        2,000 house sales, with text, dates and missing values. The target is `price`.
    houses-test.csv   500 further sales, to score a model on.
    houses-new.csv    5 houses with no price, to predict.
    signals.csv       20,000 rows of four numbers. The target is `state`, a noisy "on" or "off".
    signals-test.csv  2,000 further rows.
    signals.svm       The first 2,000 rows of signals.csv in LIBSVM's format.
"""

import csv
from pathlib import Path

import numpy as np

PRICE_PER_M2 = {"Ashby": 2400, "Brook": 3100, "Cliff": 4300, "Dale": 1900}
PREMIUM = {"flat": 0.9, "terrace": 1.0, "detached": 1.2}


def houses(rng, count):
    town = rng.choice(list(PRICE_PER_M2), count)
    kind = rng.choice(list(PREMIUM), count)
    area = np.round(rng.lognormal(4.5, 0.3, count))
    built = rng.integers(1900, 2020, count)
    station = np.round(rng.uniform(0.1, 8, count), 1)
    day = rng.integers(0, 4 * 365, count)
    price = (
        area
        * [PRICE_PER_M2[name] for name in town]
        * [PREMIUM[name] for name in kind]
        * (1 + 0.2 * ((built - 1960) / 60) ** 2)  # Old and new houses cost the most.
        * (1 + 0.3 * np.exp(-station / 2))
        * 1.04 ** (day / 365)
        * rng.lognormal(0, 0.05, count)  # Noise of 5%, which no model can predict.
    )
    return {
        "id": np.arange(1, count + 1),
        "sold": np.datetime64("2021-01-01") + day,
        "town": town,
        "kind": kind,
        "area": area.astype(int),
        "built": np.where(rng.random(count) < 0.05, "", built.astype(str)),
        "station_km": station,
        "door": rng.choice(["red", "green", "black"], count),  # It has no effect on the price.
        "price": np.round(price, -2).astype(int),
    }


def signals(rng, count):
    a, b, c, d = np.round(rng.uniform(-1, 1, (4, count)), 4)
    is_on = np.sin(3 * a) + b * c + 0.3 * rng.normal(size=count) > 0
    return {"a": a, "b": b, "c": c, "d": d, "state": np.where(is_on, "on", "off")}


def write_csv(name, table, start, stop):
    with open(name, "w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(table)
        writer.writerows(zip(*(column[start:stop] for column in table.values()), strict=True))


def write_libsvm(name, table, stop):
    rows = zip(*(column[:stop] for column in table.values()), strict=True)
    lines = (f"{int(state == 'on')} 1:{a} 2:{b} 3:{c} 4:{d}\n" for a, b, c, d, state in rows)
    Path(name).write_text("".join(lines))


def main():
    rng = np.random.default_rng(0)
    table = houses(rng, 2505)
    write_csv("houses.csv", table, 0, 2000)
    write_csv("houses-test.csv", table, 2000, 2500)
    del table["price"]
    write_csv("houses-new.csv", table, 2500, 2505)

    table = signals(rng, 22_000)
    write_csv("signals.csv", table, 0, 20_000)
    write_csv("signals-test.csv", table, 20_000, 22_000)
    write_libsvm("signals.svm", table, 2000)


if __name__ == "__main__":
    main()
