"""Quantiles by solving for them, where no formula gives them."""

from collections.abc import Callable

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.budget import check_time


def increasing_root(
    excess: Callable[[Array, Array], tuple[Array, Array]], start: Array, lowest: float, highest: float
) -> Array:
    """Where increasing functions cross zero: Newton's method, bisecting whenever a step leaves its bracket.

    `excess(points, which)` gives the values and slopes of the functions numbered `which`.
    """
    root: Array = np.clip(np.nan_to_num(start), lowest, highest)
    which = np.arange(len(root))
    point, low, high = root.copy(), np.full(len(root), lowest), np.full(len(root), highest)
    last_move, last_slope = np.full((2, len(root)), np.inf)
    for _ in range(200):
        check_time()
        value, slope = excess(point, which)
        low, high = np.where(value < 0, point, low), np.where(value < 0, high, point)
        is_root = abs(value) < 1e-13
        newton = np.where(is_root, point, point - value / slope)
        # On a plateau the value is tiny too, but the slope keeps changing and the step cannot be trusted.
        found = is_root | ((abs(value) < 1e-8) & (abs(slope - last_slope) < 0.01 * slope))
        # Far from 0, the rounding of the point itself can keep the value from getting that small.
        found |= (abs(value) < 1e-2) & (abs(newton - point) <= 2 * np.spacing(abs(point)))
        trusted = found | ((newton > low) & (newton < high) & (abs(newton - point) < 0.7 * last_move))
        # Halving on the arcsinh scale crosses hundreds of orders of magnitude in a few steps.
        is_vast = high - low > 1 + np.minimum(abs(low), abs(high))
        middle = np.where(is_vast, np.sinh((np.arcsinh(low) + np.arcsinh(high)) / 2), (low + high) / 2)
        following = np.where(trusted, newton, middle)
        root[which] = following
        last_move = np.where(trusted, abs(following - point), np.inf)
        going = ~found & (abs(following - point) > 2 * np.spacing(abs(point)))
        if not going.any():
            break
        which, point, low, high, last_move, last_slope = (
            a[going] for a in (which, following, low, high, last_move, slope)
        )
    return root


def first_integer(reached: Callable[[Array, Array], Array], count: int, lowest: float, highest: Array) -> Array:
    """For each of `count` monotone tests `reached(integers, which)`, the first integer from `lowest` that passes."""
    failed, passed = np.full(count, lowest - 1), np.array(np.broadcast_to(highest, count), dtype=float)
    which = np.arange(count)
    while len(which):
        check_time()
        low, high = failed[which], passed[which]
        trial = np.minimum(np.floor(low / 2 + high / 2), lowest + 4 * (low - lowest + 1))
        open_gap = (trial > low) & (trial < high)
        which, trial = which[open_gap], trial[open_gap]
        if len(which):
            success = reached(trial, which)
            passed[which[success]], failed[which[~success]] = trial[success], trial[~success]
    return passed
