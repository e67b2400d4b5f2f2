"""The zero-inflated Poisson distribution."""

from thetahat.core.calculus.domain import POSITIVE
from thetahat.core.families.poisson import Poisson
from thetahat.core.families.zero_inflated import EXTRA_ZEROS, ZeroInflated


class ZeroInflatedPoisson(ZeroInflated):
    """Poisson counts, and a share of rows that can only be 0."""

    name = "zero_inflated_poisson"
    also_called = ("zip",)
    parameters = {"rate": POSITIVE, "zero_probability": EXTRA_ZEROS}
    counts = Poisson()
    regress, exposed = "rate", ("rate",)
    examples = ((4.5, 0.3), (1.2, 0.6))
    nests = {"poisson": {"zero_probability": 0}}
    no_maximum = "Too few counts are above 0 to tell extra zeros from a low rate. Use poisson."
    density = "zero_probability [x = 0] + (1 - zero_probability) poisson(x)"
    r = "extraDistr::dzip(x, rate, zero_probability)"
