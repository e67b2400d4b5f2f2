"""The other tools, each called as its manual says. Those that are not installed are left out."""

import importlib
import os
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy import special, stats

import thetahat
from benchmarks.timing import best_time


@dataclass(frozen=True)
class PythonPeer:
    name: str
    module: str
    fit: Callable
    """(module, **data) -> a function that gives the log-likelihood reached, so that finding it is not timed."""

    def is_installed(self):
        return find_spec(self.module.partition(".")[0]) is not None

    def measure(self, data, patience):
        """The seconds taken, and the log-likelihood reached."""
        module = importlib.import_module(self.module)
        with warnings.catch_warnings(action="ignore"), redirect_stdout(None):
            seconds, height = best_time(lambda: self.fit(module, **data), patience)
            return seconds, height()


def rscript(*arguments):
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(["Rscript", *arguments], env=one_thread, stdout=subprocess.PIPE, text=True, check=True).stdout


@cache
def r_versions():
    """The version of R, as `base`, and of each of its installed packages."""
    if not shutil.which("Rscript"):
        return {}
    listing = rscript("-e", 'write.table(installed.packages()[, "Version"], quote = FALSE, col.names = FALSE)')
    return dict(line.split() for line in listing.splitlines())


@dataclass(frozen=True)
class RPeer:
    name: str
    package: str
    job: str
    """A function in peers.R, which times itself, so that starting R and reading the data are left out."""

    def is_installed(self):
        return self.package in r_versions()

    def measure(self, data, patience):
        columns = {name: column for name, column in data.items() if name != "covariates"}
        if "covariates" in data:
            columns["covariates"] = np.concatenate(list(data["covariates"].values()))
        with tempfile.TemporaryDirectory() as folder:
            for name, column in columns.items():
                np.asarray(column, dtype=float).tofile(Path(folder, name))
            output = rscript(Path(__file__).with_suffix(".R"), self.job, self.package, folder, str(patience))
        seconds, *heights = map(float, output.split())
        return seconds, np.array(heights)


def scipy_fit(distribution, observations, right_censored=None, **fixed):
    if right_censored is None:
        found = distribution.fit(observations, **fixed)
        return lambda: distribution.logpdf(observations, *found).sum()
    found = distribution.fit(stats.CensoredData.right_censored(observations, right_censored), **fixed)
    failed, running = observations[~right_censored], observations[right_censored]
    return lambda: distribution.logpdf(failed, *found).sum() + distribution.logsf(running, *found).sum()


def scipy_peer(distribution, **fixed):
    return PythonPeer("SciPy", "scipy.stats", lambda _, **data: scipy_fit(distribution, **data, **fixed))


def _all_heights(fits):
    return lambda: np.array([height() for height in fits])


def scipy_groups(distribution, **fixed):
    def fit(_, observations, groups):
        return _all_heights([scipy_fit(distribution, x, **fixed) for x in observations.reshape(groups[-1] + 1, -1)])

    return PythonPeer("a loop of SciPy", "scipy.stats", fit)


def scipy_ranking(distributions):
    def fit(_, observations):
        # A ranking needs each log-likelihood, so here they are timed.
        heights = [scipy_fit(distribution, observations, **fixed)() for distribution, fixed in distributions]
        return partial(np.array, heights)

    return PythonPeer("SciPy", "scipy.stats", fit)


def _scipy_bootstrap(_, observations):
    for resample in np.random.default_rng(0).choice(observations, (1_000, len(observations))):
        stats.weibull_min.fit(resample, floc=0)
    return scipy_fit(stats.weibull_min, observations, floc=0)


def _statsmodels_t(module, observations):
    result = module.TLinearModel(observations, np.ones((len(observations), 1))).fit(method="bfgs", disp=False)
    return lambda: result.llf


def _statsmodels_negative_binomial(module, observations):
    result = module.NegativeBinomial(observations, np.ones((len(observations), 1))).fit(disp=False)
    return lambda: result.llf


def _surpyval(name, module, observations, right_censored):
    result = getattr(module, name).fit(observations, c=right_censored.astype(int))
    return lambda: -result.neg_ll()


def surpyval_peer(name):
    return PythonPeer("SurPyval", "surpyval", partial(_surpyval, name))


def _scikit_logistic(module, observations, covariates):
    # The columns are views of one matrix, which is what scikit-learn wants.
    matrix = next(iter(covariates.values())).base.T
    result = module.LogisticRegression(C=np.inf).fit(matrix, observations)
    return lambda: special.log_expit(np.where(observations, 1, -1) * result.decision_function(matrix)).sum()


def _scikit_mixture(module, observations):
    column = observations[:, None]
    # The default tolerance stops far short of the maximum.
    result = module.GaussianMixture(2, tol=1e-3 / len(column), max_iter=10_000, reg_covar=0, random_state=0).fit(column)
    return lambda: result.score_samples(column).sum()


def iminuit_peer(written):
    """`written` is from hand_written.py."""

    def fit(module, **data):
        log_likelihood, start, limits = written(**data)
        minuit = module.Minuit(lambda values: -log_likelihood(*values), start)
        minuit.errordef, minuit.limits = module.Minuit.LIKELIHOOD, limits
        minuit.migrad()
        return lambda: -minuit.fval

    return PythonPeer("iminuit", "iminuit", fit)


def _built_in(_, observations):
    result = thetahat.fit("weibull", observations)
    return lambda: result.log_likelihood


BUILT_IN_WEIBULL = PythonPeer("the built-in family", "thetahat", _built_in)
SCIPY_BOOTSTRAP = PythonPeer("a loop of SciPy", "scipy.stats", _scipy_bootstrap)
STATSMODELS_T = PythonPeer("statsmodels", "statsmodels.miscmodels.tmodel", _statsmodels_t)
STATSMODELS_NEGATIVE_BINOMIAL = PythonPeer(
    "statsmodels", "statsmodels.discrete.discrete_model", _statsmodels_negative_binomial
)
SCIKIT_LOGISTIC = PythonPeer("scikit-learn", "sklearn.linear_model", _scikit_logistic)
SCIKIT_MIXTURE = PythonPeer("scikit-learn", "sklearn.mixture", _scikit_mixture)
SURVREG = RPeer("R survreg.fit", "survival", "weibull")
SURVREG_GROUPS = RPeer("a loop of R survreg.fit", "survival", "weibull_groups")
SURVREG_BOOTSTRAP = RPeer("a loop of R survreg.fit", "survival", "weibull_bootstrap")
THETA_ML = RPeer("R MASS::theta.ml", "MASS", "negative_binomial")
MCLUST = RPeer("R mclust", "mclust", "mixture")
BBMLE = RPeer("R bbmle confint", "bbmle", "weibull_profile")


def versions_of(peers):
    """The Python packages behind `peers`, and a sentence on the R packages."""
    modules = {peer.module.partition(".")[0] for peer in peers if isinstance(peer, PythonPeer)}
    in_r = sorted({f"{peer.package} {r_versions()[peer.package]}" for peer in peers if isinstance(peer, RPeer)})
    packages = sorted("scikit-learn" if module == "sklearn" else module for module in modules)
    return packages, f"R {r_versions()['base']}, {', '.join(in_r)}." if in_r else ""
