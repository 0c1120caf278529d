"""How much of its tolerance each check uses; or, for a single claim, its trend."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ergmsym.claims.evidence import Check, Verification
from ergmsym.render.plots.trends import draw_trend
from ergmsym.render.style import panels

PASSED, FAILED = "#0072B2", "#D55E00"
# A worse miss is drawn here.
_EDGE = 1.5


def draw(result: Verification, ax: Axes | None) -> Figure:
    first, *others = result.entries
    if first.trends and not others:
        figure, (main,) = panels(ax)
        draw_trend(first.trends[0], main)
        return figure
    figure, (main,) = panels(ax, size=(6, 1.1 + 0.24 * len(result.claims)))
    for row, claim in enumerate(result.claims):
        shares = [_share(check) for check in claim.checks] or [_EDGE]
        for failed, colour, marker in ((False, PASSED, "o"), (True, FAILED, "X")):
            shown = [share for share in shares if (share > 1) == failed]
            main.plot(shown, [row] * len(shown), marker, color=colour, alpha=0.7, markersize=5)
    main.axvspan(1, _EDGE + 0.05, color=FAILED, alpha=0.08, linewidth=0)
    main.set_yticks(range(len(result.claims)), [claim.name for claim in result.claims])
    main.set_xticks([0, 0.5, 1, _EDGE], ["0", "0.5", "1", f"≥ {_EDGE}"])
    main.set(xlim=(-0.05, _EDGE + 0.05), ylim=(len(result.claims) - 0.4, -0.6))
    main.set_xlabel("each check's miss over its tolerance; past 1 it fails")
    main.grid(axis="y", color="0.92")
    return figure


def _share(check: Check) -> float:
    if check.miss < _EDGE * check.tolerance:
        return float(check.miss / check.tolerance)
    return 0.0 if check.passed else _EDGE
