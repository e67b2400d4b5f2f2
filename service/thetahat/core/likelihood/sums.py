"""Summing one term of a log-likelihood over its rows, block by block, for a batch of problems."""

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.budget import check_time
from thetahat.core.calculus.blocks import Block, plan
from thetahat.core.data.observed import Term
from thetahat.core.likelihood.point import Point
from thetahat.core.likelihood.summands import Summand

_LEAST_WINDOW = -1e9


def of_groups(values: list[Real], groups: Array) -> list[Real]:
    """From an entry per group to an entry per problem. One problem gets scalars, which are far cheaper."""
    index = groups.item() if len(groups) == 1 else groups
    return [value[index] if isinstance(value, np.ndarray) else value for value in values]


class TermSum:
    def __init__(self, term: Term, summand: Summand, constants: list[Real]) -> None:
        rows = term.rows
        self.summand, self._sign, self._offsets = summand, term.sign, rows.offsets
        self._design = rows.columns.get("design")
        self._empty = rows.counts == 0 if rows.groups > 1 and not rows.counts.all() else None
        self._planned: tuple[Array | None, list[Block]] = None, []
        columns = [rows.columns[name] for name in summand.columns]
        if rows.weights is not None:
            columns.append(rows.weights)
        self._arrays = [columns[index] for index in summand.staged.raw_columns]
        self._settled = [rows.total]
        if summand.staged.first:
            self._first_pass(columns, constants, rows.groups, rows.size)

    def _first_pass(self, columns: list[Array], constants: list[Real], groups: int, size: int) -> None:
        """Sum what depends on the data alone, and keep the arrays that later passes read."""
        first, count = self.summand.staged.first, self.summand.staged.settled
        assert first is not None
        hoisted, blocks = first.scalars(constants), plan(self._offsets, np.arange(groups))
        if groups == 1 and len(blocks) == 1:
            results = first.rows([blocks[0], *hoisted, *columns])
            self._settled += results[:count]
            self._arrays += results[count:]
            return
        sums, kept = np.zeros((count, groups)), list[Array]()
        for block in blocks:
            check_time()
            arguments = [block, *map(block.spread, hoisted), *[column[block.rows] for column in columns]]
            results = first.rows.over_rows(arguments, block.size)
            if count:
                sums[:, block.problems] += results[:count]
            kept = kept or [np.empty(size, dtype=result.dtype) for result in results[count:]]
            for array, result in zip(kept, results[count:], strict=True):
                array[block.rows] = result
        self._settled += list(sums[:, 0] if groups == 1 else sums)
        self._arrays += kept

    def _blocks(self, groups: Array) -> list[Block]:
        # The solver passes the same array for as long as the same problems are open.
        if self._planned[0] is not groups:
            self._planned = groups, plan(self._offsets, groups, 1 if self._design is None else len(self._design))
        return self._planned[1]

    def _moving(self, inputs: list[Real], groups: Array, into: Point) -> list[Real]:
        """The sums that change with the parameters. A regression's own derivatives go straight `into` the point."""
        again, count = self.summand.staged.again, self.summand.staged.moving
        if again is None:
            return []
        hoisted, blocks = again.scalars(inputs), self._blocks(groups)
        if len(groups) == 1 and len(blocks) == 1 and self._design is None:
            rows = blocks[0].rows
            return again.rows.over_rows([blocks[0], *hoisted, *[array[rows] for array in self._arrays]], blocks[0].size)
        sums = np.zeros((count, len(groups)))
        for block in blocks:
            check_time()
            arguments = [block, *map(block.spread, hoisted), *[array[block.rows] for array in self._arrays]]
            if self._design is None:
                results = again.rows.over_rows(arguments, block.size)
            else:
                design = self._design[:, block.rows]
                results = again.rows.over_rows(
                    [*arguments, block.predict(design, into.theta[: len(design)])], block.size
                )
                if len(results) > count:
                    self._add_regression(block, design, results[count:], into)
            if count:
                sums[:, block.problems] += results[:count]
        return list(sums[:, 0] if len(groups) == 1 else sums)

    def _add_regression(self, block: Block, design: Array, by_row: list[Real], into: Point) -> None:
        width, (slope, bend, *mixed) = len(design), by_row
        into.gradient[:width, block.problems] += self._sign * block.project(design, slope)
        into.hessian[:width, :width, block.problems] += self._sign * block.gram(design, bend)
        for index, values in enumerate(mixed, start=width):
            part = self._sign * block.project(design, values)
            into.hessian[index, :width, block.problems] += part.T if isinstance(block.problems, np.ndarray) else part
            into.hessian[:width, index, block.problems] += part

    def add(self, inputs: list[Real], groups: Array, into: Point, places: slice | Array) -> None:
        """Add this term at `inputs`, the variables and constants. `places` are the rows of the table for its sums."""
        moving = self._moving(inputs, groups, into)
        table = self.summand.staged.combine.as_table([*inputs, *of_groups(self._settled, groups), *moving], len(groups))
        if self._empty is not None:
            table[:, self._empty[groups]] = 0
        if self._sign < 0:
            # Where the window is this unlikely, dividing by it leaves only rounding, which could pass for a maximum.
            table[0, table[0] < _LEAST_WINDOW * of_groups(self._settled[:1], groups)[0]] = np.nan
            table = -table
        into.table[places] += table
