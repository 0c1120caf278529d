"""A *job*: one ladder, how it has fared, and so how many sweeps it is to have next."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import Chains
from ergmsym.sampling.windows.ladder import Ladder
from ergmsym.sampling.windows.reweighting import Survey
from ergmsym.sampling.windows.scouts import Scout, Sizes

# The sweeps of a full record, and of the tuning before it: the fewest, the most, and the seconds
# that decide between them.
_RECORD, _TUNING, _STEERING = (12, 96, 0.15), (3, 16, 0.05), (32, 48, 0.3)
# The size of a block takes several sweeps to change, so its record is longer if affordable.
_LIVELY_RECORD = (12, 36, 8)
# After so many failures, a ladder that holds no block gives way to those that do.
_YIELDING = 3
# Noise in log Z beyond this shows chains that are still on their way to other graphs.
_ADRIFT = 5
_MOST_REGRIDS = 10


@dataclass(eq=False)
class Job:
    """A full record has at least `effort` draws. `failures` counts those that failed a test.

    A `successor` took the place of a path whose chains had strayed.
    """

    ladder: Ladder[Run]
    origin: Scout | None
    effort: float
    survey: Survey = field(init=False)
    regrids: int = 0
    failures: int = 0
    successor: bool = False

    @property
    def sizes(self) -> Sizes:
        return self.origin.sizes if isinstance(self.origin, Scout) else None

    @property
    def leads(self) -> bool:
        """Whether it comes before held blocks, all of whose sizes it may turn out to reach."""
        return not self.sizes and self.failures < _YIELDING

    @property
    def rank(self) -> tuple[bool, bool, bool, bool]:
        """Of two ladders that reach the same graphs, the higher in rank is run."""
        windows = self.survey.windows
        return self.survey.passed, self.leads, bool(self.sizes) or windows, windows

    @property
    def unread(self) -> bool:
        """Whether it is a path whose record is too short to give more than a rough weight."""
        return not self.survey.windows and self.ladder.sweeps < _RECORD[0]

    @property
    def length(self) -> int:
        """The sweeps of a full record."""
        fewest = self._sweeps(*_LIVELY_RECORD) if self.ladder.teams[0].law.open_blocks else 0
        return max(fewest, self._sweeps(*_RECORD), int(self.effort) // self.ladder.chains)

    @property
    def rough_length(self) -> int:
        """The sweeps of a short record that may spare a path a much longer one; 0 if none may."""
        length = max(_RECORD[0], 2 * self.ladder.sweeps)
        return length * (isinstance(self.origin, Scout) and 2 * length < self.length)

    @property
    def tuning(self) -> int:
        """The sweeps of tuning, which grow with the failures."""
        sweeps = self._sweeps(*(_STEERING if self.origin is None else _TUNING))
        return sweeps << self.failures // 2

    @property
    def misplaced(self) -> bool:
        """Whether its states should be placed anew. A long record can show that they need not."""
        shown = self.survey.overlapping and self.ladder.sweeps >= self.length / 2
        return self.regrids < _MOST_REGRIDS and not (shown or self.ladder.spaced)

    @property
    def stalled(self) -> bool:
        """Whether another plan should have a turn: it is a failing path, or windows with a gap."""
        return self.failures > _YIELDING and not (self.survey.windows and self.survey.overlapping)

    def strays(self) -> Chains | None:
        """Chains from the end of a path, if its blocks have melted or it began in no basin."""
        survey = self.survey
        if survey.melted:
            return survey.free_chains()
        if survey.windows or survey.passed or self.successor or self.unread:
            return None
        adrift = survey.error > math.hypot(survey.gap_error, _ADRIFT)
        return survey.free_chains()[np.array([-2, -1])] if adrift else None

    def review(self) -> None:
        """Weigh the record as it now is."""
        finished = self.ladder.sweeps >= 0.9 * self.length
        self.survey = Survey(self.ladder, self.sizes, finished=finished)

    def _sweeps(self, fewest: int, most: int, seconds: float) -> int:
        return int(np.clip(seconds / self.ladder.seconds(), fewest, most))
