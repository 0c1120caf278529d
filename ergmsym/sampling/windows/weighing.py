"""Which ladders are run for a measure, and for how long.

Mean field says where the weight may be. Windows cover the optima that are near enough, and a scout
goes to each of the others; a scout that comes to rest where no window reaches gets a path. Each
ladder that may carry weight is then run twice as long until it passes its tests. If that fails,
the other kind of ladder is tried. Time is nominal, so the result depends on the seed alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, islice
from typing import Any, TypeVar

import numpy as np
from scipy.special import expit, logsumexp

from ergmsym.graphs.graph import Graph
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.costs import check_cost, check_vertices
from ergmsym.sampling.chains.diagnostics import Estimate
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import Chains, Start
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.windows import paths
from ergmsym.sampling.windows.basins import Mixture, Part, find_parts
from ergmsym.sampling.windows.jobs import Job
from ergmsym.sampling.windows.ladder import advance
from ergmsym.sampling.windows.patterns import pattern_bound
from ergmsym.sampling.windows.plans import Plan, plans
from ergmsym.sampling.windows.reweighting import Reweighting
from ergmsym.sampling.windows.scouts import Scout, Sizes, disjoint, explore, resize, settle
from ergmsym.sampling.windows.windows import Stretch, Windows
from ergmsym.support.arrays import Floats, Mask, allowed
from ergmsym.support.errors import LimitError, UnresolvedError
from ergmsym.support.parallel import parallel_map, progress

Value = TypeVar("Value")

# A plan's turn ends after these seconds, or this many times the cost of its first records.
_SHORT_TURN, _LONG_TURN = (25, 3), (60, 6)
_SCOUT_SECONDS, _SECOND_SCOUT_SECONDS, _FRUITLESS_SECONDS = 1, 10, 3
# Shorter work than this would not repay its passage to another process.
_PARALLEL_SECONDS = 0.2
# A ladder is left as it is once its log share, raised by this many errors, is below that.
# The sizes of one held block hold much the same graphs, so a light size matters less.
_ERRORS, _NEGLIGIBLE, _NEGLIGIBLE_SIZE = 3, -9, -5
# Rivals are sampled for longer, up to those seconds, while a share is more uncertain than this.
_SHARE_ERROR, _RIVAL_SECONDS = 0.05, 15
# Ladders are sampled for longer while the error of log Z is above one of these, and above the last
# for each second that has been spent.
_SHARP_WINDOWS, _SHARP_PATHS, _BLUR_A_SECOND = 0.03, 0.35, 0.12
# So they are for this many times the relative error of the edges, which rival modes make large.
_EDGES = 3
# A ladder makes a path needless if it reaches this share of its weight, and worthless at that.
_REACHED, _COVERED = 0.5, 0.95
# The share of the effort that a path takes, and the least share of that for a light ladder.
_PATH_EFFORT, _LIGHT_EFFORT = 2 / 5, 1 / 8
_MOST_PATHS = 24
# The error that is allowed to an exact log weight.
_ROUNDING = 0.01


def weigh(
    measure: Measure,
    *,
    seed: int = 0,
    effort: int = 4000,
    error: float = math.inf,
    executor: Executor | None = None,
    focus: Graph | None = None,
) -> Reweighting:
    """Draws that cover a measure, and can be reweighted to nearby ones.

    A ladder makes draws in proportion to the `effort`, and more while the standard error of
    log Z is above `error` and time allows. Check the result's `converged` before using it.
    The ladder that is nearest to the graph in `focus` matters however light it is.
    """
    target = Target.of(measure)
    counts = None if focus is None else target.count(bits.from_edges(target.n, focus.pairs))
    random = np.random.default_rng(seed)
    return weigh_parts(target, random, effort, error, executor, focus=counts)[0]


def weigh_parts(
    target: Target,
    random: np.random.Generator,
    effort: int,
    error: float,
    executor: Executor | None,
    scout: Scout | None = None,
    focus: Floats | None = None,
) -> tuple[Reweighting, list[Part | Mixture]]:
    """`weigh`, with the basins' parts. Given a `scout`, only its blocks' sizes are weighed."""
    check_vertices(target)
    with progress("Weighing", None) as tick:
        begin = partial(_Weighing, target, random, effort, error, executor, tick, focus)
        offered = plans(target, brisk=focus is not None) if scout is None else [Plan([], [])]
        best = _first_to_converge(begin, offered, scout)
    if best is None:
        outside = "" if target.measure.event is None else "the event fails, or "
        raise UnresolvedError(
            f"{outside}h is −∞ at every graph that was tried; start from one where it is not"
        )
    return best, find_parts(best)


def _first_to_converge(
    begin: Callable[[], _Weighing], offered: Iterable[Plan], scout: Scout | None
) -> Reweighting | None:
    """Give each plan a short turn, and then a long one. If none converges, return the first."""
    results: dict[_Weighing, Reweighting | None] = {}

    def converges(weighing: _Weighing, turn: tuple[int, int]) -> bool:
        results[weighing] = result = weighing.run(*turn)
        found = [each.sampled.log_partition for each in results.values() if each]
        if result and any(map(result.falls_short_of, found)):
            result.converged = False
        return bool(result and result.converged)

    for plan in offered:
        # A first plan that is past the limits is refused; a second is merely not tried.
        with suppress(*[LimitError] * bool(results)):
            (weighing := begin()).start(plan, scout)
            if converges(weighing, _SHORT_TURN):
                return results[weighing]
    for weighing in list(results):
        if converges(weighing, _LONG_TURN):
            return results[weighing]
    return next(filter(None, results.values()), None)


@dataclass(eq=False)
class _Weighing:
    target: Target
    random: np.random.Generator
    effort: int
    error: float
    executor: Executor | None
    tick: Callable[[float], None]
    focus: Floats | None
    jobs: list[Job] = field(default_factory=list)
    tried: set[Sizes] = field(default_factory=set)
    spent: float = 0
    one_basin: bool = False

    def start(self, plan: Plan, scout: Scout | None) -> None:
        self.one_basin = scout is not None
        scouts = self._explore(plan.starts) if scout is None else [scout]
        self._begin([self._windows(plan.stretches)] if plan.stretches else [])
        self._add_paths(scouts)

    def run(self, seconds: float, factor: float) -> Reweighting | None:
        """Go on until the turn ends. None if no graph of positive weight is found."""
        while self.jobs:
            result = Reweighting(self.target, [job.survey for job in self.jobs])
            if not allowed(result.sampled.logs).any() and self.spent > _FRUITLESS_SECONDS:
                return None
            if (spare := self._spare(result)).any():
                self.jobs = list(compress(self.jobs, ~spare))
                continue
            logs = np.array([logsumexp(result.sampled.logs[part]) for part in result.slices])
            errors = np.array([job.survey.error for job in self.jobs])
            live, heavy = self._appraise(logs, errors)
            strays = {job: chains for job in live if (chains := job.strays())}
            live = list(strays) or self._needed(live, result, logs)
            failing = [job for job in live if not job.survey.passed]
            wider = {job: s for job in live if (s := self._widened(job, result))}
            moves = self._untried_sizes([job for job in live if job in heavy])
            result.converged = not (failing or wider or moves)
            if result.converged and not (result.consistent and self._covers_patterns(result)):
                result.converged = False
                return result
            first_cost = sum(job.length * job.ladder.seconds() for job in live)
            late = _LONG_TURN if result.converged else (seconds, factor)
            yields = late == _SHORT_TURN and any(job.stalled for job in failing)
            if yields or self.spent > max(late[0], late[1] * first_cost):
                return result
            if strays:
                self._scout_anew(strays)
            elif wider:
                self.jobs = [job for job in self.jobs if job not in wider]
                self._begin([self._windows(each) for each in wider.values()])
            elif (best := self.jobs[logs.argmax()]) in failing and best.unread:
                # Until the heaviest is known well, no rival can be dismissed.
                self._improve([best])
            elif leading := [job for job in failing if job.leads]:
                self._improve(leading)
            elif moves and len(self.jobs) < _MOST_PATHS:
                self.tried.update(moves)
                self._add_paths(self._map(resize, list(moves.values()), math.inf))
            elif failing:
                self._improve(failing)
            elif vague := self._imprecise(result, logs, errors):
                lengths = [job.ladder.sweeps for job in vague]
                for job in vague:
                    job.ladder.forget(0.15)
                self._record(vague, lengths)
            else:
                return result
        return None

    def _covers_patterns(self, result: Reweighting) -> bool:
        """Whether log Z reaches its exact lower bound, unless one basin was asked for."""
        bound = -math.inf if self.one_basin else pattern_bound(self.target)
        return not result.falls_short_of(Estimate(bound, _ROUNDING))

    def _spare(self, result: Reweighting) -> Mask:
        """The failing paths that sound windows cover. They would only add their errors."""
        windows, passed = np.array([(j.survey.windows, j.survey.passed) for j in self.jobs]).T
        return np.asarray(~windows & ~passed & (result.shared @ (windows & passed) > _COVERED))

    def _appraise(self, logs: Floats, errors: Floats) -> tuple[list[Job], list[Job]]:
        """The ladders that may carry weight, and those that seem to. Give each its effort."""
        highest = logs + _ERRORS * errors - logsumexp(logs - _ERRORS * errors)
        shares, likely = np.exp(highest.clip(max=0)), logs - logs.max()
        if (focus := self.focus) is not None:
            home = np.argmin([job.survey.distance(focus) for job in self.jobs])
            shares, highest[home], likely[home] = np.eye(len(logs))[home], 0, 0
        best, live, heavy = self.jobs[logs.argmax()].sizes, [], []
        for job, share, top, log in zip(self.jobs, shares, highest, likely, strict=True):
            job.effort = self._effort(job.origin) * max(math.sqrt(share), _LIGHT_EFFORT)
            live += [job] * bool(
                top > (_NEGLIGIBLE_SIZE if disjoint(job.sizes, best) else _NEGLIGIBLE)
            )
            heavy += [job] * bool(log > _NEGLIGIBLE_SIZE)
        return live, heavy

    def _effort(self, origin: Scout | None) -> float:
        return self.effort * (
            _PATH_EFFORT if isinstance(origin, Scout) and self.focus is None else 1
        )

    def _explore(self, starts: Sequence[Start]) -> list[Scout | None]:
        for start in starts:
            check_cost(self.target, start.density, 2, 0)
        tasks = [(self.target, each, _SCOUT_SECONDS, *self.random.spawn(1)) for each in starts]
        return self._map(explore, tasks, 1e-6 * self.target.tuples)

    def _windows(self, stretches: Sequence[Stretch]) -> Job:
        return Job(Windows.of(self.target, stretches, *self.random.spawn(1)), None, self.effort)

    def _add_paths(self, scouts: Sequence[Scout | None]) -> None:
        """A path for each scout that no ladder covers already."""
        fresh: list[Scout] = []
        for scout in filter(None, scouts):
            known = [job.origin for job in self.jobs if isinstance(job.origin, Scout)] + fresh
            scout.adopt_labelling(known)
            self.tried.add(scout.sizes)
            if not any(
                scout.repeats(each) and bool(each.sizes) >= bool(scout.sizes) for each in known
            ):
                fresh.append(scout)
        self._begin([Job(paths.path(scout), scout, self._effort(scout)) for scout in fresh])

    def _scout_anew(self, strays: dict[Job, Chains]) -> None:
        """Replace paths by others, whose blocks fit the graphs that their chains have come to."""
        self.jobs = [job for job in self.jobs if job not in strays]
        known = len(self.jobs)
        self._add_paths(
            [
                settle(self.target, each, _SECOND_SCOUT_SECONDS, *self.random.spawn(1))
                for each in strays.values()
            ]
        )
        for job in self.jobs[known:]:
            job.successor = True

    def _needed(self, live: list[Job], result: Reweighting, logs: Floats) -> list[Job]:
        """All but the failing paths whose graphs are reached by a ladder of higher rank."""
        ranks = {k: (*job.rank, -k) for k, job in enumerate(self.jobs) if job in live}

        def replaces(other: int, path: int) -> bool:
            # A ladder that has passed takes all that it reaches, and the rest must be less.
            leaves = self.jobs[other].survey.passed and logs[path] > logs[other]
            return (
                result.shared[path, other] > _REACHED and ranks[other] > ranks[path] and not leaves
            )

        return [
            job
            for k, job in zip(ranks, live, strict=True)
            if job.survey.passed or job.survey.windows or not any(replaces(j, k) for j in ranks)
        ]

    def _untried_sizes(self, live: list[Job]) -> dict[Sizes, tuple[Run, tuple[int, int], float]]:
        """Held blocks cannot change their size, so the sizes beside those that matter are tried."""
        return {
            sizes: (run.branch(run.chains.cycled(len(run.chains))), move, _SCOUT_SECONDS)
            for job in live
            if isinstance(job.origin, Scout) and not job.misplaced
            for run in [job.origin.run]
            for sizes, move in job.origin.transfers()
            if sizes not in self.tried
        }

    def _widened(self, job: Job, result: Reweighting) -> list[Stretch] | None:
        """Longer rows of windows, if weight sits at an end of one."""
        if not isinstance(job.ladder, Windows) or job.misplaced:
            return None
        weights = result.sampled.weights[result.slices[self.jobs.index(job)]]
        wider = [each.widened(job.survey.counts, weights) for each in job.ladder.stretches]
        return wider if wider != job.ladder.stretches else None

    def _imprecise(self, result: Reweighting, logs: Any, errors: Any) -> list[Job]:
        """The ladders whose errors keep log Z, or the shares of rivals, from being sharp enough."""
        shares = np.exp(logs - logsumexp(logs))
        odds = logs - [np.logaddexp.reduce(np.delete(logs, k)) for k in range(len(logs))]
        spread = math.hypot(*errors[shares > 0.01])
        vague = (expit(odds + spread) - expit(odds - spread)) / 2 > _SHARE_ERROR
        passed = np.array([job.survey.passed for job in self.jobs])
        vague &= (self.spent < _RIVAL_SECONDS) & passed & (result.shared @ passed < 1.1)
        windows = any(
            job.survey.windows for job, share in zip(self.jobs, shares, strict=True) if share > 0.1
        )
        error, edges = result.sampled.log_partition.stderr, result.sampled.mean(result.edges)
        blur = max(error, _EDGES * edges.stderr / (edges.mean + 1))
        sharp = max(_SHARP_WINDOWS if windows else _SHARP_PATHS, _BLUR_A_SECOND * self.spent)
        if error > self.error or blur > sharp:
            vague |= shares * errors > (shares * errors).max() / 2
        return [job for job, more in zip(self.jobs, vague, strict=True) if more]

    def _begin(self, jobs: list[Job]) -> None:
        self._tune(jobs)
        self.jobs += jobs

    def _improve(self, jobs: list[Job]) -> None:
        """Take the cheapest step that any ladder needs: it may show that others are too light."""
        if misplaced := [job for job in jobs if job.misplaced]:
            for job in misplaced:
                job.ladder.regrid()
                job.regrids += 1
            return self._tune(misplaced)
        jobs = [job for job in jobs if job.failures == min(each.failures for each in jobs)]
        if len(self.jobs) > 1 and (rough := [job for job in jobs if job.rough_length]):
            return self._record(rough, [job.rough_length for job in rough])
        lengths = [max(job.length, 2 * job.ladder.sweeps) for job in jobs]
        for job in jobs:
            job.failures += job.ladder.sweeps >= job.length
            job.ladder.forget(0.5)
        # Tuning that was done before the chains had settled is done again.
        self._tune([job for job in jobs if job.failures and job.failures % 2 == 0])
        return self._record(
            jobs, [n - job.ladder.sweeps for n, job in zip(lengths, jobs, strict=True)]
        )

    def _tune(self, jobs: list[Job]) -> None:
        """Tune, and then record just enough to place the states and to weigh the ladder roughly."""
        lengths = [job.tuning for job in jobs]
        self._advance(jobs, lengths, tune=True)
        self._record(jobs, [max(length // 3, 2) for length in lengths])

    def _record(self, jobs: list[Job], lengths: list[int]) -> None:
        self._advance(jobs, lengths, tune=False)
        for job in jobs:
            job.review()

    def _advance(self, jobs: list[Job], lengths: list[int], *, tune: bool) -> None:
        stages = [job.ladder.stages(n, tune=tune) for job, n in zip(jobs, lengths, strict=True)]
        tasks = [stage for each in stages for stage in each]
        seconds = sum(job.ladder.seconds() * n for job, n in zip(jobs, lengths, strict=True))
        self.spent += seconds
        results: Any = iter(self._map(advance, tasks, seconds))
        for job, own in zip(jobs, stages, strict=True):
            job.ladder.absorb(list(islice(results, len(own))))

    def _map(self, work: Callable[[Any], Value], tasks: list[Any], seconds: float) -> list[Value]:
        shared = len(tasks) > 1 and seconds > _PARALLEL_SECONDS
        self.tick(1)
        return list(parallel_map(work, tasks, self.executor if shared else None))
