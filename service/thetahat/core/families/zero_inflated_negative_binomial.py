"""The zero-inflated negative binomial distribution."""

from thetahat.core.calculus.domain import POSITIVE
from thetahat.core.families.base import Limit
from thetahat.core.families.negative_binomial import NegativeBinomial
from thetahat.core.families.zero_inflated import EXTRA_ZEROS, ZeroInflated


class ZeroInflatedNegativeBinomial(ZeroInflated):
    """Negative binomial counts, and a share of rows that can only be 0."""

    name = "zero_inflated_negative_binomial"
    also_called = ("zinb",)
    parameters = {"mean": POSITIVE, "size": POSITIVE, "zero_probability": EXTRA_ZEROS}
    counts = NegativeBinomial()
    regress, exposed = "mean", ("mean",)
    examples = ((9, 3, 0.3), (200, 1.5, 0.6))
    limits = (
        Limit(
            "zero_inflated_poisson",
            near=lambda rate, share: (rate, 500 * (1 + rate), share),
            shared={"mean": "rate", "zero_probability": "zero_probability"},
        ),
    )
    nests = {"negative_binomial": {"zero_probability": 0}}
    wald_from = 1_000
    no_maximum = "Too few counts are above 0 to tell extra zeros from a low mean. Use negative_binomial."
    density = "zero_probability [x = 0] + (1 - zero_probability) negative_binomial(x)"
    r = "extraDistr::dzinb(x, size, size / (size + mean), zero_probability)"
