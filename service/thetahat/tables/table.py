"""What every format offers: named columns, their cells, and where each cell stands in the file."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import polars as pl

from thetahat.core.arrays import Array
from thetahat.core.errors import quoted
from thetahat.tables.errors import TableError
from thetahat.tables.numbers import Notation
from thetahat.tables.spelling import folded

Form = Literal["numbers", "flags", "words", "numbers or words"]
"""What a column is expected to hold, which lets a reader parse it faster."""


class Table(ABC):
    """An opened file. Its rows are read once the columns that are needed are known."""

    names: list[str]
    """The columns' names as the file gives them, with an empty one for each that has none."""

    def __init__(self) -> None:
        self.sources: dict[tuple[str | int, ...], str] = {}
        """The column behind each library argument, by its place, such as `("covariates", "age")`."""
        self._first_row = 1
        self._kept: Array | None = None
        """Where there are blank rows: each row's distance from the first."""

    @property
    def columns(self) -> list[str]:
        return [name or f"column_{index + 1}" for index, name in enumerate(self.names)]

    @abstractmethod
    def sample(self, column: int) -> list[str]:
        """The first cells of a column, as text."""

    @abstractmethod
    def read(self, forms: Mapping[int, Form], notation: Notation) -> dict[int, pl.Series]:
        """The cells of these columns, from every row that is not blank."""

    def notation(self, decimal: str | None) -> Notation:
        return Notation(stated=decimal, usual=".")

    def expect(self, names: Sequence[str]) -> None:  # noqa: B027
        """Hear which columns are wanted, in case that shows which row is the header."""

    def describe(self) -> str:
        """The columns, for a user who named none or the wrong one."""
        more = f" and {len(self.names) - 50:,} more" if len(self.names) > 50 else ""
        return f"The columns are {', '.join(map(quoted, self.columns[:50]))}{more}."

    def find(self, name: str, field: str) -> int | None:
        """The column of that name. Case and spaces count only where they tell two columns apart."""
        matches = _matching(name, self.columns) or _matching(name, (f"column_{i + 1}" for i in range(len(self.names))))
        matches = [index for index in matches if self.names[index] == name.strip()] or matches
        if len(matches) > 1:
            choices = " or ".join(f"column_{index + 1}" for index in matches[:5])
            raise TableError(f"{len(matches)} columns are called {quoted(name)}. Ask for {choices}.", field)
        return matches[0] if matches else None

    def row_number(self, index: int) -> int:
        return self._first_row + int(index if self._kept is None else self._kept[index])

    def locate(self, place: Sequence[str | int]) -> tuple[int, str] | None:
        """The row and column of the value at a library error's `place`, if that is one cell."""
        position = next((i for i, part in enumerate(place) if not isinstance(part, str)), None)
        if position is None:
            return None
        field, index, within = tuple(place[:position]), place[position], tuple(place[position + 1 :])
        column = self.sources.get(field + within, self.sources.get(field))
        return None if column is None else (self.row_number(int(index)), column)


def _matching(name: str, names: Iterable[str]) -> list[int]:
    wanted = folded(name)
    return [index for index, other in enumerate(names) if folded(other) == wanted]
