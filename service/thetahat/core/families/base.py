"""What a family declares. A new family is one file in this folder with one subclass of `Family`.

Its functions take the parameters in order, then `trials` if it needs them. They are written with
`calculus.functions`, so each serves for numbers, arrays and symbolic derivatives.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.caching import cached_property
from thetahat.core.calculus.domain import ANY_NUMBER, Domain, Support
from thetahat.core.calculus.graph import Op
from thetahat.core.calculus.implicit import IntegratedTails, implicit_quantile
from thetahat.core.calculus.inversion import first_integer
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import Kind

Values = tuple[Real, ...]
"""One value for each parameter, in order. Each is a scalar, or has an entry per group."""
Known = Mapping[str, Real]
"""The parameters that are fixed."""
Bound = Callable[[float], Real]
"""From a probability to the bound that falls above the truth with that probability."""


@dataclass(frozen=True)
class Limit:
    """Another family that this one turns into as parameters run off."""

    family: str
    near: Callable[..., Values]
    """From the limit's parameters to parameters of ours that are close to it."""
    shared: Mapping[str, str] = field(default_factory=dict)
    """Our parameters that stay finite, and their names there."""
    regressed: Mapping[str, str] = field(default_factory=dict)
    """A parameter that runs off but can still be regressed on, and its counterpart."""


class Listed:
    """An entry in the catalogue. The first line of its docstring describes it to users."""

    name: str
    also_called: Sequence[str] = ()
    """Names that people try for it. They are answered with a suggestion."""
    parameters: Mapping[str, Domain]
    support: Support = ANY_NUMBER
    observes: Kind = "numbers"
    density: str
    estimator: str | None = None
    """The closed form, as text."""
    scipy: str | None = None
    r: str | None = None

    def described_support(self) -> str:
        return str(self.support)


class Family(Listed):
    """A distribution of one number."""

    examples: Sequence[Values] = ()
    """Parameters for tests and benchmarks: a typical set, then harder ones."""
    regress: str | None = None
    """The parameter that covariates act on, unless another is named."""
    exposed: Sequence[str] = ()
    """The parameters that `exposure` multiplies."""
    needs_trials = False
    defaults: Mapping[str, float] = {}
    """Parameters that are never estimated, and their values unless `fixed` sets them."""
    lower_end: str | None = None
    upper_end: str | None = None
    """Parameters that are the ends of the support."""
    ends_reached = True
    """Whether an observation can equal such an end."""
    limits: Sequence[Limit] = ()
    nests: Mapping[str, Mapping[str, float]] = {}
    """Other families that are this one with these parameters fixed."""
    multimodal = False
    held_at_first: str | None = None
    """The parameter that tells its starts apart, if the others must settle before it moves when data are hidden."""
    resists_outliers = False
    """Whether a regression can give up on some rows, and so have a maximum for each choice of them."""
    unbounded = False
    """Whether the likelihood of exact observations always grows without bound at some degenerate edge."""
    collapses = True
    """Whether it can close in on any single value, so that constant data have no maximum."""
    thin_tailed = False
    """Whether its log-density falls so fast that it can overflow."""
    guesses = False
    """Whether `starts` are many blind guesses, of which only the best few are worth following."""
    wald_from: float = 100
    """The number of events from which Wald intervals for its parameters cover well enough."""
    pivot_method: Literal["exact", "wilson"] = "exact"
    no_maximum = "Try another model, more data, or `fixed` for that parameter."
    """What to try when a parameter runs off."""
    flat_top: str | None = "The data do not tell the parameters apart."
    """What to say when the maximum is not unique. None: a flat top counts as no maximum."""
    flat_in_mixtures: str | None = None
    """The `flat_top` of its mixtures, if they never tell all of their parameters apart."""

    # The distribution. x is inside `support`. Only `log_density` and `starts` must be given.

    def log_density(self, *args: Any, **kwargs: Any) -> Real:
        raise NotImplementedError

    def log_cdf(self, *args: Any, **kwargs: Any) -> Real:
        return self.integrals.log_cdf(args[0], self.last(*args), *args[1:])

    def log_survival(self, *args: Any, **kwargs: Any) -> Real:
        return self.integrals.log_survival(args[0], self.last(*args), *args[1:])

    def quantile(self, *args: Any, **kwargs: Any) -> Real:
        probability, *values = args
        if self.support.discrete:
            return self._integer_quantile(probability, *values)
        return self._implicit_quantile(self.quantile_guess(probability, *values), probability, *values)

    def quantile_guess(self, *args: Any, **kwargs: Any) -> Real:
        return self.integrals.mode(*args[1:])

    def moments(self, *args: Any, **kwargs: Any) -> tuple[Real, Real]:
        """The mean and the variance: inf where one is infinite, NaN where it is undefined. Numbers only."""
        centre, last = self.quantile(np.float64(0.5), *args), self.last(*args)

        def powers(x: Array) -> list[Array]:
            deviation = np.clip(x - centre, -1e150, 1e150)
            return [deviation, deviation * deviation]

        _, shift, square = self.integrals.expectations(powers, last, *args)
        return centre + shift, square - shift**2

    def draw(self, *args: Any, **kwargs: Any) -> Array:
        """(generator, size, *parameters) -> random observations."""
        generator, size, *values = args
        return np.asarray(self.quantile(np.maximum(generator.random(size), 2.0**-54), *values))

    # Fitting. `data` has an entry per group in each summary.

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        """Points to climb from. Censored rows appear in `data` as if they were exact."""
        raise NotImplementedError

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        """The MLE for complete data, or None if no formula allows for what is `known`."""
        return None

    def sufficient(self, data: Rows) -> Array | None:
        """A few equally weighted values whose likelihood is that of one group of complete data, at any parameters."""
        return None

    def is_flat(self, data: Rows, known: Known) -> Real:
        """Whether the closed form is one of many maximisers."""
        return False

    def pivots(self, data: Rows, known: Known, *args: Any, **kwargs: Any) -> Mapping[str, Bound]:
        """Exact confidence bounds for complete data, given the MLE."""
        return {}

    def quantile_pivot(self, data: Rows, known: Known, *args: Any, **kwargs: Any) -> Bound | None:
        """Likewise for a quantile, given its probability and the MLE."""
        return None

    def successes(self, data: Rows) -> tuple[Real, Real] | None:
        """The successes and the trials, if the one parameter is a chance of success that can take a beta prior."""
        return None

    def typical(self, data: Rows) -> Real:
        """The x from which logs of positive data are measured, so that they keep their digits."""
        return data.mean

    def search_domain(self, name: str, earlier: Mapping[str, Real]) -> Domain:
        """The coordinate in which to search for a parameter. It may depend on the parameters before it."""
        return self.parameters[name]

    def lower_end_domain(self, lowest: Real, earlier: Mapping[str, Real]) -> Domain:
        """Likewise for the lower end of the support, which the data keep below `lowest`."""
        return Domain(self.parameters[self.lower_end or ""].lower, lowest)

    def is_degenerate(self, data: Rows, *args: Any, **kwargs: Any) -> Real:
        """Whether a climb that has come here can lead to no proper maximum.

        `data` offers the summaries of the group that each climb belongs to.
        """
        return False

    def is_spurious(self, data: Rows, *args: Any, **kwargs: Any) -> Real:
        """Whether a maximum here is to be passed over."""
        return False

    def is_irregular(self, *args: Any, **kwargs: Any) -> Real:
        """Whether the theory behind standard errors fails here."""
        return False

    def canonical(self, values: Array) -> Array:
        """The conventional one among the parameters that give the same distribution, with a row for each."""
        return values

    def verify(self, *values: Real) -> None:
        """Raise if these parameters do not make a distribution."""

    # What follows from the above.

    def reported(self, *values: Real) -> dict[str, tuple[Real, Domain]]:
        """What `estimate` lists: the parameters, and any that they imply."""
        return {name: (value, domain) for (name, domain), value in zip(self.parameters.items(), values, strict=True)}

    def described_support(self) -> str:
        if self.lower_end:
            return f"numbers from `{self.lower_end}`" + (f" to `{self.upper_end}`" if self.upper_end else "")
        return "whole numbers from 0 to `trials`" if self.needs_trials else str(self.support)

    def last(self, *args: Real) -> Real:
        """The greatest value of the support."""
        return args[-1] if self.needs_trials else self.support.upper

    def outcomes(self, trials: float | None) -> float:
        """How many values an observation can take."""
        if self.needs_trials:
            return math.inf if trials is None else trials + 1
        return self.support.upper - self.support.lower + 1 if self.support.discrete else math.inf

    @cached_property
    def integrals(self) -> IntegratedTails:
        return IntegratedTails(self.log_density, self.support, len(self.parameters), int(self.needs_trials))

    @cached_property
    def _implicit_quantile(self) -> Op:
        return implicit_quantile(self.log_density, self.log_cdf, self.log_survival, self.support)

    @cached_property
    def _integer_quantile(self) -> Op:
        def search(*args: Real) -> Real:
            probability, *values = (np.ravel(arg) for arg in np.broadcast_arrays(*args))

            def reached(count: Array, which: Array) -> Array:
                p, at = probability[which], [value[which] for value in values]
                # The slack lets a probability that equals a step of the CDF reach it despite rounding.
                if p.max() < 1 - 1e-4:
                    return np.asarray(self.log_cdf(count, *at) >= np.log(p) - 1e-13)
                by_cdf = self.log_cdf(count, *at) >= np.log(p) - 1e-13
                return np.asarray(np.where(p < 0.5, by_cdf, self.log_survival(count, *at) <= np.log1p(-p) + 1e-13))

            found = first_integer(reached, len(probability), self.support.lower, self.last(*values))
            return found.reshape(np.broadcast(*args).shape)[()]

        return Op("integer quantile", search, costly=True)
