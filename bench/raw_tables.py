"""The tables on which accuracy is compared, as they come: with text and missing values."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import data_sets

TABLES = (
    *("pol", "houses", "beijing", "keggdirected", "cpu_act", "california"),
    *("magic", "churn", "credit", "adult"),
)


@dataclass
class Table:
    X: pd.DataFrame
    y: Any
    X_test: pd.DataFrame
    y_test: Any
    classifies: bool

    @property
    def text_columns(self) -> list[str]:
        return list(self.X.select_dtypes(exclude=["number", "bool"]))

    def error(self, predictions: Any) -> float:
        """Percent wrong, or RMSE."""
        predictions = np.ravel(predictions)
        if self.classifies:
            return 100 * float(np.mean(predictions != self.y_test))
        return float(np.sqrt(np.mean((predictions - self.y_test) ** 2)))


def load(name: str, folder: Path) -> Table:
    """A target of two values becomes 0 and 1, and makes it a classification."""
    train, test = data_sets.frames(name, folder, na_values="?")
    y, y_test = (frame.iloc[:, -1].to_numpy() for frame in (train, test))
    labels = np.unique(y)
    if is_binary := len(labels) == 2:
        y, y_test = (y == labels[1]).astype(int), (y_test == labels[1]).astype(int)
    return Table(train.iloc[:, :-1], y, test.iloc[:, :-1], y_test, is_binary)
