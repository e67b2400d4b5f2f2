"""A fit as a figure. Importing this package loads matplotlib."""

from thetahat.plots.plot import Kind, figure, plot

__all__ = ["Kind", "figure", "plot"]
