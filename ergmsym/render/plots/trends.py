"""A trend: how far each quantity is from its limit, size by size."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from ergmsym.claims.evidence import Trend
from ergmsym.render.style import plain_label


def draw_trend(trend: Trend, ax: Axes) -> None:
    """Where no limit is predicted, the quantities themselves are drawn."""
    limited = [series for series in trend.series if series.limit is not None]
    drawn = []
    for series, marker in zip(limited or trend.series, "osD^v<>" * len(trend.series), strict=False):
        values = np.array([float(reading.value) for reading in series.readings])
        if series.limit is not None:
            values = abs(values - float(series.limit.value))
            # A logarithmic axis has no place for an error of exactly 0.
            values[values == 0] = np.nan
        errors = [r.stderr for r in series.readings] if series.readings[-1].stderr else None
        label = plain_label(series.name)
        ax.errorbar(trend.sizes, values, errors, marker=marker, markersize=4, label=label)
        drawn += values[np.isfinite(values)].tolist()
    ax.set_xscale("log")
    if drawn and min(drawn) > 0 and (limited or max(drawn) > 10 * min(drawn)):
        ax.set_yscale("log")
    ax.set_xticks(trend.sizes, [f"{size:.4g}" for size in trend.sizes], rotation=_tilt(trend))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_inverted(trend.sizes[0] > trend.sizes[-1])
    ax.set(xlabel=trend.variable, ylabel="distance from the limit" if limited else "")
    ax.set_title(plain_label(trend.title), fontsize=11)
    ax.legend(fontsize=9)


def _tilt(trend: Trend) -> int:
    """Labels stand on end if two sizes are too near for them to lie flat."""
    steps = abs(np.diff(np.log(trend.sizes)))
    return 90 if steps.min() < steps.sum() / 8 else 0
