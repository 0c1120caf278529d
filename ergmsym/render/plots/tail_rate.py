"""φ against the excess."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ergmsym.engine.certified.number import Number
from ergmsym.engine.formulas.reading import read_number
from ergmsym.model.constraint import Event
from ergmsym.render.plots.pieces import draw_pieces, place_of
from ergmsym.sparse.closed_forms.derivation import TailRate
from ergmsym.sparse.tails import joint_tail
from ergmsym.support.result import Phase


def draw(result: TailRate, ax: Axes | None) -> Figure:
    def optimum(excess: float) -> tuple[Phase, Number]:
        level = read_number(f"{excess:.9g}", "s")
        tail = joint_tail(Event.upper_tail([result.motif], [level]), digits=6)
        return tail.optimizers[0].phase, tail.phi

    changes = [result.threshold] if result.threshold else []
    end = 3 * place_of(changes[0]) if changes else 50
    return draw_pieces(optimum, changes, end, ("s", "varphi"), ax)
