"""Every route, and the verdict on one case of it."""

import signal
import time
import traceback
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

import numpy as np
from mpmath import mp

import ergmsym as es

from . import (
    certificates,
    closed_forms,
    diagrams,
    events,
    families,
    finite_hypergraphs,
    finite_maps,
    fits,
    fixed_densities,
    graphs,
    hypergraphs,
    large_samples,
    lower_tails,
    samples,
    scans,
    tails,
    values,
)
from .cases import GaveUp, Unsure, Wrong

ROUTES = {
    "closed-form": closed_forms.CLOSED_FORM,
    "scan": scans.SCAN,
    "diagram": diagrams.DIAGRAM,
    "solve": values.SOLVE,
    "bounds": values.BOUNDS,
    "tail": tails.TAIL,
    "tail-form": tails.FORM,
    "joint-form": tails.JOINT_FORM,
    "family-form": families.FAMILY_FORM,
    "tail-scan": tails.SCAN,
    "tail-diagram": tails.DIAGRAM,
    "tail-bounds": tails.BOUNDS,
    "proof": certificates.SOLVE,
    "tail-proof": certificates.TAIL,
    "lower-tail": lower_tails.TAIL,
    "antiferro": lower_tails.ANTIFERRO,
    "dense": graphs.DENSE,
    "dense-falling": lower_tails.DENSE,
    "meanfield": graphs.MEANFIELD,
    "meanfield-given": events.GIVEN,
    "finite-phases": finite_maps.PHASES,
    "census": graphs.CENSUS,
    "census-given": samples.CENSUS,
    "entropy": fixed_densities.ENTROPY,
    "sample": samples.SAMPLE,
    "sample-large": large_samples.SAMPLE,
    "sample-paths": large_samples.PATHS,
    **fits.ROUTES,
    **hypergraphs.ROUTES,
    **finite_hypergraphs.ROUTES,
}
VERDICTS = ["right", "wrong", "crashed", "gave up", "slow", "refused", "unsure"]
FAILURES = ["wrong", "crashed"]


@dataclass(frozen=True)
class Outcome:
    route: str
    seed: int
    command: str
    verdict: str
    reason: str
    seconds: float
    findings: dict


class OutOfTime(BaseException):
    """Not an Exception, so that no handler in the code under test swallows it."""


@contextmanager
def cpu_limit(seconds):
    def stop(_, frame):
        # An exception is lost in a weak reference's callback, so that waits for the next signal.
        if frame.f_globals.get("__name__") != "weakref":
            raise OutOfTime

    previous = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


@contextmanager
def oracle_arithmetic():
    with mp.workdps(60), np.errstate(all="ignore"):
        yield


def verdict_on(route, case, random, limit=60):
    """One of VERDICTS, and the reason for it. ergmsym has `limit` CPU seconds to answer."""
    try:
        with cpu_limit(limit):
            answer = route.ask(case)
    except OutOfTime:
        return "slow", f"no answer in {limit} CPU seconds"
    except (es.HypothesisError, es.InputError) as error:
        with oracle_arithmetic():
            return "refused" if route.refusable(case, random) else "gave up", str(error)
    except es.UnresolvedError as error:
        return "gave up", str(error)
    except Exception as error:
        return "crashed", "".join(traceback.format_exception(error, limit=-1)[1:]).strip()
    try:
        with oracle_arithmetic(), cpu_limit(3 * limit):
            route.judge(case, answer, random)
    except OutOfTime:
        return "unsure", "the oracle ran out of time"
    except (Wrong, GaveUp, Unsure) as objection:
        return {Wrong: "wrong", GaveUp: "gave up", Unsure: "unsure"}[type(objection)], str(
            objection
        )
    return "right", ""


def run(name, seed, limit=60):
    """Draw the case that a route has for this seed, and judge it."""
    route, random = ROUTES[name], Random(f"{name} {seed}")
    case, start = route.draw(random), time.process_time()
    command = f"ergmsym {route.verb} {case.arguments()}"
    try:
        verdict, reason = verdict_on(route, case, random, limit)
    except Exception as error:
        error.add_note(f"The oracle failed on {name} {seed}: {command}")
        raise
    return Outcome(name, seed, command, verdict, reason, time.process_time() - start, case.findings)
