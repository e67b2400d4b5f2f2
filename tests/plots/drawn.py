"""Reading values back out of a figure."""

import numpy as np

from thetahat import plots


class Drawn:
    def __init__(self, kind, model, observations, **fields):
        self.figure = plots.figure(model, observations, kind=kind, **fields)
        (self.axes,) = self.figure.axes

    def line(self, label):
        """The x and y of the line or the dots that the legend gives this label."""
        (line,) = (line for line in self.axes.lines if line.get_label().startswith(label))
        return line.get_xydata().T

    def steps(self, at):
        """The height of the data's staircase."""
        x, y = self.line("Data")
        return y[(np.searchsorted(x, at, side="right") - 1).clip(0)]

    @property
    def bars(self):
        """Each bar's left edge, right edge and height."""
        corners = self.axes.patches[0].get_xy()
        corners = corners[: len(corners) // 4 * 4]
        return corners[1::4, 0], corners[2::4, 0], corners[1::4, 1]

    @property
    def band(self):
        """Its x, and its lower and upper end at each."""
        corners = np.vstack([path.vertices for path in self.axes.collections[0].get_paths()])
        x = np.unique(corners[:, 0])
        heights = [corners[corners[:, 0] == at, 1] for at in x]
        return x, np.array([min(ends) for ends in heights]), np.array([max(ends) for ends in heights])

    @property
    def curve(self):
        return self.axes.lines[0].get_xydata().T

    @property
    def interval(self):
        (span,) = self.axes.patches
        return span.get_x(), span.get_x() + span.get_width()

    @property
    def facts(self):
        return self.figure.texts[1].get_text()
