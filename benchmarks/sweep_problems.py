"""Random fitting problems over every family, size, scale and kind of incomplete data."""

from dataclasses import dataclass

import numpy as np

from thetahat.core.calculus.domain import RATE
from thetahat.core.families import registry
from thetahat.core.families.base import Family

FAMILIES = [family for family in registry().values() if isinstance(family, Family)]
FEATURES = ("complete",) * 4 + ("right", "right", "left", "interval", "below", "above", "late entry")


@dataclass
class Problem:
    seed: int
    family: Family
    truth: list
    feature: str
    x: np.ndarray
    fields: dict

    def __str__(self):
        return f"seed {self.seed}: {self.family.name}, {self.feature}, n = {len(self.x)}"


def _parameters(family, generator):
    """One of the family's examples, shaken, and in units from 1e-9 to 1e9 where it has units."""
    example, units = family.examples[generator.integers(len(family.examples))], 10 ** generator.uniform(-9, 9)
    values = []
    for (name, domain), value in zip(family.parameters.items(), map(np.float64, example), strict=True):
        is_location = isinstance(domain.unit, str) or name in (family.lower_end, family.upper_end)
        if is_location and family.support.lower == 0 and not domain.has_units:
            value += np.log(units)
        elif is_location or (domain.has_units and not (family.support.lower == 0 and name.endswith("log"))):
            value *= 1 / units if domain is RATE else units
        else:
            step = domain.unit if isinstance(domain.unit, float) else 1
            value = domain.natural(domain.free(value) + 0.4 * step * generator.normal())
        values.append(value)
    return values


def problem(seed):
    generator = np.random.default_rng(seed)
    family = FAMILIES[seed % len(FAMILIES)]
    # Small samples are where maxima go missing, so most problems are small.
    n = round(3 * (10_000 / 3) ** generator.random() ** 1.7)
    feature, truth = generator.choice(FEATURES), _parameters(family, generator)
    trials = [np.float64(generator.integers(2, 60))] if family.needs_trials else []
    fields = {"trials": float(trials[0])} if trials else {}
    support, last = family.support, family.last(*trials)

    def draw(size):
        return np.asarray(family.draw(generator, size, *truth, *trials), dtype=float)

    def cut(low, high):
        return float(family.quantile(np.float64(generator.uniform(low, high)), *truth, *trials))

    x = draw(n)
    if feature in ("below", "late entry", "above"):
        pool = draw(8 * n)
        bound = cut(0.5, 0.95) if feature == "above" else cut(0.05, 0.5)
        if len(seen := pool[pool <= bound if feature == "above" else pool > bound][:n]) >= 3:
            x, fields["truncated_above" if feature == "above" else "truncated_below"] = seen, bound
    if feature in ("right", "late entry"):
        limit = draw(len(x)) if generator.random() < 0.5 else np.full(len(x), cut(0.1, 0.95))
        censored = (x > limit) & (limit > fields.get("truncated_below", -np.inf))
        x, fields["right_censored"] = np.where(censored, limit, x), censored
    elif feature == "left":
        limit = cut(0.1, 0.7)
        x, fields["left_censored"] = np.maximum(x, limit), x <= limit
    elif feature == "interval":
        marks = np.unique(draw(generator.integers(3, 12)))
        marks = marks[(marks < last) & (marks > support.lower)] if len(marks) else marks
        if len(marks) > 1:
            index = np.searchsorted(marks, x)
            inner = (index > 0) & (index < len(marks))
            fields["interval_upper"] = np.where(inner, marks[np.minimum(index, len(marks) - 1)], np.nan)
            fields["left_censored"], fields["right_censored"] = index == 0, index == len(marks)
            x = marks[np.maximum(index - 1, 0)]
    return Problem(seed, family, truth, str(feature), x, fields)
