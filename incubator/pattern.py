"""A pattern: cells, and all that is needed to carry on from them.

`Pattern` is the value that users see, with its algebra. The functions after it are for the rest of
the package: they give a pattern other cells or another rule, move cells on a surface, and read the
`rule=` and `topology=` arguments that many functions take.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from incubator import arguments
from incubator.cells import NO_CELLS, Cells
from incubator.cells.cell_set import (
    DIFFERENCE,
    INTERSECTION,
    SYMMETRIC_DIFFERENCE,
    UNION,
    Operation,
)
from incubator.cells.span_list import at_origin, from_array, from_rows, rows_of
from incubator.errors import (
    ArgumentError,
    ArgumentTypeError,
    FormatError,
    GridError,
    RuleError,
    warn,
)
from incubator.geometry import TRANSFORMS, Box, Transform
from incubator.native import Ints
from incubator.rules import Rule
from incubator.rules.parser import LIFE, parse, split_suffix
from incubator.rules.period import UNIFORM, Period
from incubator.topology import PLANE, GridRequest, Topology

_MOST_WIDE_CELLS = 10**8  # In a grid of Golly 3's Larger than Life.
_LONGEST_PRINTED_SIDE = 80
_STATE_LETTERS = ".ABCDEFGHIJKLMNOPQRSTUVWX"


@dataclass(frozen=True, repr=False, init=False)
class Pattern:
    """Cells under a `rule`, on a `topology`, at a `generation`. It is an immutable value.

    Make one with `from_cells` or `from_array`, or with `named`, `read` or `loads`. `==` compares
    everything; `same_cells` compares the cells alone, and `normalized` gives the shape alone. Each
    of `comments` is a line as RLE holds it, such as `#N Glider`. `b0_is_undecided` says that its
    file did not tell whether these are the live cells or the dead. Under a rule with chance, `seed`
    decides every draw, and is None until one is given or drawn. `packed` holds the cells, in a form
    that may change between releases.

    >>> block = Pattern.from_array([[1, 1], [1, 1]])
    >>> print(block | block.shift(3, 1))
    OO...
    OO.OO
    ...OO
    """

    packed: Cells
    rule: Rule
    topology: Topology
    generation: int = 0
    comments: tuple[str, ...] = ()
    b0_is_undecided: bool = False
    seed: int | None = None

    __dir__ = arguments.offering(
        "bounds canonical cells comments components counts crop find from_array from_cells "
        "generation normalized orientations population rule same_cells seed shift to_array "
        "topology transform"
    )
    __array_ufunc__ = None  # So that NumPy refuses `array | pattern`, and makes no array of errors.

    def __init__(
        self,
        packed: Cells,
        rule: Rule,
        topology: Topology,
        generation: int = 0,
        comments: tuple[str, ...] = (),
        b0_is_undecided: bool = False,
        seed: int | None = None,
    ) -> None:
        try:
            if packed.highest_state >= rule.states:
                raise missing_state(packed.highest_state, rule)
            if topology.has_edges:
                require_on_grid(packed.bounds, topology)
                require_fit(rule, topology)
        except AttributeError:
            raise ArgumentTypeError("make a Pattern with from_cells, from_array or read") from None
        fields = self.__dict__  # A frozen dataclass's own way to set them takes twice as long.
        fields["packed"], fields["rule"], fields["topology"] = packed, rule, topology
        fields["generation"], fields["comments"] = generation, comments
        fields["b0_is_undecided"] = b0_is_undecided
        has_seed = seed is not None and rule.chances
        fields["seed"] = arguments.printable_number("seed", seed, 0) if has_seed else None

    @classmethod
    def from_cells(
        cls, rows: ArrayLike, rule: Rule | str = LIFE, topology: Topology | str | None = None
    ) -> "Pattern":
        """Return the pattern of `rows` of x, y, state, or of x, y. The cells stay where they are.

        `rule` is a `Rule` or its text, which may have a grid's suffix. `topology` is a `Topology`,
        a suffix, or a name such as `torus`, which is sized to the cells.

        >>> Pattern.from_cells([(5, 0), (6, 0), (7, 0)]).bounds
        Box(x=5, y=0, width=3, height=1)
        """
        cells = from_rows(checked_not_a_pattern(rows))
        reach = cells.bounds  # A grid given no size must reach every cell from the origin.
        size = max(-2 * reach.x, 2 * reach.right + 1), max(-2 * reach.y, 2 * reach.bottom + 1)
        return cls(cells, *rule_and_topology(rule, topology, PLANE, size))

    @classmethod
    def from_array(
        cls, array: ArrayLike, rule: Rule | str = LIFE, topology: Topology | str | None = None
    ) -> "Pattern":
        """Return the pattern of an `array` of states [y, x], from (0, 0) or centred on a grid.

        `rule` is a `Rule` or its text, which may have a grid's suffix. `topology` is a `Topology`,
        a suffix, or a name such as `torus`, which is sized to the cells.

        >>> Pattern.from_array(np.eye(4), "HighLife", "torus")
        <Pattern B36/S23:T4,4, generation 0, population 4, 4x4>
        """
        cells = from_array(array)
        height, width = np.shape(array)
        rule, topology = rule_and_topology(rule, topology, PLANE, (width, height))
        placed = moved_in_phase(rule, topology, cells, topology.centred(width, height))
        return cls(placed, rule, topology)

    @property
    def population(self) -> int:
        """The number of cells in any state but 0."""
        return self.packed.population

    @property
    def bounds(self) -> Box:
        """The least box around the live cells: x, y, width, height."""
        return self.packed.bounds

    def __bool__(self) -> bool:
        """Whether it has any cell."""
        return self.population > 0

    def cells(self) -> Ints:
        """Return rows of x, y, state for the live cells, in reading order."""
        return rows_of(self.packed)

    def to_array(self) -> NDArray[np.uint8]:
        """Return the states, as [y, x], of the whole grid if it is bounded, else of the box."""
        return self.packed.states(frame(self))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """For `np.asarray`, which gives what `to_array` does."""
        if copy is False:
            raise ArgumentError("a pattern's cells are packed, so its array is always a copy")
        return np.asarray(self.to_array(), dtype)

    def same_cells(self, other: "Pattern") -> bool:
        """Return whether `other` has the same states in the same places, whatever else differs.

        >>> blinker = named("blinker")
        >>> advance(blinker, 2) == blinker, advance(blinker, 2).same_cells(blinker)
        (False, True)
        """
        return self.packed == checked_pattern(other, "other").packed

    def counts(self) -> dict[int, int]:
        """Return the number of cells in each live state that is present."""
        return self.packed.counts()

    def shift(self, dx: int, dy: int) -> "Pattern":
        """Return it moved `dx` to the right and `dy` down.

        Cells wrap on a torus, and may not leave any other grid.
        """
        dx, dy = arguments.whole_number("dx", dx), arguments.whole_number("dy", dy)
        move = wrapped if self.topology.kind == "torus" else moved_within
        return with_cells(self, move(self.topology, self.packed, dx, dy))

    def transform(self, name: str) -> "Pattern":
        """Return it turned or mirrored about the origin. A grid turns with it.

        `name` is Golly's: identity, rcw, rccw, flip, flip_x, flip_y, swap_xy or swap_xy_flip. The
        image moves by one cell where that makes it fit the rule's blocks or triangles again.

        >>> print(named("glider").transform("flip_y"))
        OOO
        ..O
        .O.
        """
        is_exact = isinstance(name, str) and name in TRANSFORMS
        transform = TRANSFORMS[name if is_exact else arguments.choice("name", name, TRANSFORMS)]
        if self.topology.has_edges:
            grid, cells = turned(self.topology, self.packed, transform)
            image = replace(self, packed=cells, topology=grid)
        else:
            image = with_cells(self, self.packed.transformed(transform))
        return _refitted(image, transform) if self.rule.period.depends_on_place else image

    def crop(self, x: int, y: int, width: int, height: int) -> "Pattern":
        """Return the cells in a box of `width` by `height` from (`x`, `y`), where they were."""
        return with_cells(self, self.packed.cropped(arguments.box("box", (x, y, width, height))))

    def __or__(self, other: "Pattern") -> "Pattern":
        """The cells of either. Where both are alive, a cell has the state of `other`."""
        return self._combined(other, UNION)

    def __and__(self, other: "Pattern") -> "Pattern":
        """The cells of this pattern that are alive in `other` too."""
        return self._combined(other, INTERSECTION)

    def __sub__(self, other: "Pattern") -> "Pattern":
        """The cells of this pattern that are not alive in `other`."""
        return self._combined(other, DIFFERENCE)

    def __xor__(self, other: "Pattern") -> "Pattern":
        """The cells that are alive in just one of the two."""
        return self._combined(other, SYMMETRIC_DIFFERENCE)

    def _combined(self, other: "Pattern", operation: Operation) -> "Pattern":
        cells = checked_pattern(other, "other").packed
        return with_cells(self, self.packed.combined(cells, operation))

    def normalized(self) -> "Pattern":
        """Return the shape alone: on the plane, from (0, 0), at generation 0 and with no comments.

        If the rule depends on time or place, an odd generation, x or y becomes 1 instead.
        """
        generation, x, y = phase_of(self)
        cells = at_origin(self.packed)
        return Pattern(cells.moved(x, y) if x or y else cells, self.rule, PLANE, generation)

    def orientations(self) -> list["Pattern"]:
        """Return the distinct normalized images under the transforms that suit, its own first."""
        shape = self.normalized()
        names = (name for name, each in TRANSFORMS.items() if self.rule.offset_after(each))
        return list(dict.fromkeys(shape.transform(name).normalized() for name in names))

    def canonical(self) -> "Pattern":
        """Return one of the orientations, which is the same for all of them."""
        images = with_cells(self, self.packed.listed()).orientations()
        return min(images, key=lambda image: image.packed.listed().spans.astype(">i8").tobytes())

    def components(self) -> list["Pattern"]:
        """Return the groups of cells that touch, even at a corner, in their reading order."""
        from incubator.cells.touching import components  # Most runs never need it.

        return [with_cells(self, part) for part in components(self.packed, self.topology)]

    def find(self, small: "Pattern") -> Ints:
        """Return rows of dx, dy such that `small`, shifted by those, is here with nothing touching.

        >>> named("gosper-glider-gun").find(named("block")).tolist()
        [[34, 2], [0, 4]]
        """
        from incubator.cells.touching import find

        if not checked_pattern(small, "small").population:
            raise ArgumentError("`small` is empty, so it would be found everywhere")
        wraps = small.topology == self.topology and small.topology.kind == "torus"
        return find(self.packed, self.topology, small.packed, wraps)

    def _repr_png_(self) -> bytes:
        """How a notebook shows it."""
        from incubator.render.look import Look
        from incubator.render.pictures import png

        return png(self, Look())

    def __str__(self) -> str:
        """The rows of `to_array` if they fit on a screen, with RLE's letters for many states."""
        letters = ".O" if self.rule.states == 2 else _STATE_LETTERS
        fits = all(0 < side <= _LONGEST_PRINTED_SIDE for side in frame(self)[2:])
        if not fits or self.packed.highest_state >= len(letters):
            return repr(self)
        return "\n".join(
            "".join(letters[state] for state in row) for row in self.to_array().tolist()
        )

    def __repr__(self) -> str:
        return (
            f"<Pattern {self.rule}{self.topology}, generation {self.generation}, "
            f"population {self.population}, {self.bounds.width}x{self.bounds.height}>"
        )


# Patterns made from others, and facts about them.


def checked_pattern(value: Any, name: str = "pattern") -> Pattern:
    if isinstance(value, Pattern):
        return value
    advice = ""
    if isinstance(value, str):
        advice = "named, read and loads make one from a name, a file and text"
    elif isinstance(value, np.ndarray | list):
        advice = "Pattern.from_array makes one from an array, and advance_batch runs arrays"
    raise arguments.wrong_type(name, "a Pattern", value, advice)


def checked_not_a_pattern(rows: ArrayLike) -> ArrayLike:
    """As an array, a pattern three cells wide would pass for rows of x, y, state."""
    if isinstance(rows, Pattern):
        raise arguments.wrong_type("rows", "rows of x, y, state", rows, "its cells() gives those")
    return rows


def with_cells(pattern: Pattern, cells: Cells, generation: int | None = None) -> Pattern:
    generation = pattern.generation if generation is None else generation
    rule, grid, comments = pattern.rule, pattern.topology, pattern.comments
    return Pattern(cells, rule, grid, generation, comments, pattern.b0_is_undecided, pattern.seed)


def with_rule(
    pattern: Pattern, rule: Rule | str | None, topology: Topology | str | None
) -> Pattern:
    """The same cells under another rule or on another grid, where their box is centred."""
    checked_pattern(pattern)
    if rule is None and topology is None:
        return pattern
    box, cells = pattern.bounds, pattern.packed
    size = box.width, box.height
    rule, grid = rule_and_topology(
        pattern.rule if rule is None else rule, topology, pattern.topology, size
    )
    cells = cells_under(rule, cells, pattern.rule)
    if grid != pattern.topology:
        x, y = grid.centred(*size) if grid.has_edges else box[:2]
        cells = moved_in_phase(rule, grid, cells, (x - box.x, y - box.y), pattern.topology.box[:2])
    is_undecided = (
        pattern.b0_is_undecided and grid.is_finite and background_is_alive(rule, pattern.generation)
    )
    return Pattern(
        cells, rule, grid, pattern.generation, pattern.comments, is_undecided, pattern.seed
    )


def cells_under(rule: Rule, cells: Cells, own_rule: Rule) -> Cells:
    """Under a two-state rule, a History or Super pattern keeps just its live cells."""
    has_notes = own_rule.odd_states_are_alive and cells.highest_state > 1
    return cells.odd_cells() if has_notes and rule.states == 2 else cells


def frame(pattern: Pattern) -> Box:
    """What a picture of the pattern shows."""
    return pattern.topology.frame(pattern.bounds)


def rule_with_grid(pattern: Pattern) -> str:
    """As a file says them. Golly would refuse or resize some grids under a wide spelling."""
    rule, grid = pattern.rule, pattern.topology
    if rule.narrow_spelling and grid.has_edges:
        is_wide_enough = min(grid.width, grid.height) >= rule.least_side
        if not (grid.is_plain and is_wide_enough and grid.width * grid.height <= _MOST_WIDE_CELLS):
            return f"{rule.narrow_spelling}{grid}"
    return f"{rule}{grid}"


def missing_state(state: int, rule: Rule) -> RuleError:
    return RuleError(f"a cell is in state {state}, but {rule} has states 0 to {rule.states - 1}")


def is_plain_life(pattern: Pattern) -> bool:
    """Whether a file that names no rule or grid would mean the right ones."""
    return pattern.rule == Rule.parse(LIFE) and not pattern.topology.has_edges


def followed_rule(pattern: Pattern) -> Rule:
    """The rule that a `pattern`'s listed cells follow. On a grid, B0 is literal."""
    if pattern.topology.has_edges or not pattern.rule.fills_empty_space:
        return pattern.rule
    from incubator.rules.in_turn import relative_to_background  # Most runs never need it.

    return relative_to_background(pattern.rule)


def rule_period(pattern: Pattern) -> Period:
    """The times and places at which a `pattern`'s cells would run as they do now."""
    return followed_rule(pattern).period


def background_alternates(pattern: Pattern) -> bool:
    """Whether the plane's background is alive at odd generations. On a grid, B0 is literal."""
    return pattern.rule.background_alternates and not pattern.topology.has_edges


def background_is_alive(rule: Rule, generation: int) -> bool:
    """Whether Golly lists the dead cells at this generation, as we do on the plane."""
    has_a_background = rule.fills_empty_space and not rule.needs_finite_grid
    return has_a_background and (generation % 2 == 1 or not rule.background_alternates)


def require_true_states(pattern: Pattern) -> None:
    if pattern.b0_is_undecided:
        raise FormatError(
            f"under {pattern.rule} the background is alive at generation {pattern.generation}, "
            "and the file does not say which cells it lists; read it with `b0=literal` if they are "
            "the live ones, as in our earlier files, or with `b0=golly` if they are the dead ones"
        )


# Shifting and turning cells on a surface.

_CROSSINGS = range(-1, 3)  # How often a cell can cross an edge in a move of less than a lap.


def require_on_grid(box: Box, grid: Topology) -> None:
    if not grid.holds(box):
        name = f"{grid.size} grid" if grid.is_finite else f"grid {grid}"
        raise GridError(
            f"a live cell is outside the {name}: the pattern is {box.width}x{box.height} "
            f"from ({box.x}, {box.y}), and the grid starts at ({grid.box.x}, {grid.box.y})"
        )


def moved_within(grid: Topology, cells: Cells, dx: int, dy: int) -> Cells:
    """The cells, moved. The grid is checked first, since a vast pattern is slow to move."""
    if grid.has_edges:
        require_on_grid(cells.bounds.moved(dx, dy), grid)
    return cells.moved(dx, dy)


def wrapped(torus: Topology, cells: Cells, dx: int, dy: int) -> Cells:
    """The cells, moved on a torus. Each part that crosses the same edges is moved as one."""
    width, height, box = torus.width, torus.height, cells.bounds

    def after_crossing(across: int, down: int) -> tuple[int, int]:
        return (
            dx - across * width + down * torus.shift_x,
            dy - down * height + across * torus.shift_y,
        )

    for _ in range(2):  # Whole laps along one axis can shift the other.
        dx, dy = after_crossing(width and dx // width, height and dy // height)
    result: Cells = NO_CELLS
    for crossings in product(_CROSSINGS if width else [0], _CROSSINGS if height else [0]):
        move_x, move_y = after_crossing(*crossings)
        source = torus.frame(box.moved(move_x, move_y)).moved(-move_x, -move_y)
        if box.overlap(source):
            result = result.combined(cells.cropped(source).moved(move_x, move_y), UNION)
    return result


def turned(grid: Topology, cells: Cells, transform: Transform) -> tuple[Topology, Cells]:
    """The images of a grid and its cells. A side of even length has no middle cell to turn on."""
    swaps, sign_x, sign_y = transform
    width, height = (grid.height, grid.width) if swaps else (grid.width, grid.height)
    shift_x, shift_y = (grid.shift_y, grid.shift_x) if swaps else (grid.shift_x, grid.shift_y)
    if grid.kind == "klein":
        is_exact = not ((shift_x and sign_x < 0) or (shift_y and sign_y < 0))
    else:
        is_exact = grid.kind != "sphere" or sign_x == sign_y
        shift_x, shift_y = shift_x * sign_x * sign_y, shift_y * sign_x * sign_y
    if not is_exact:
        raise GridError(
            f"no grid has the joins of {grid} turned that way, so the image would run differently; "
            "put the pattern on another surface first"
        )
    twisted_sides = grid.kind == "klein" and grid.twisted_sides != swaps
    image = Topology(grid.kind, width, height, shift_x, shift_y, twisted_sides)

    def correction(side: int, sign: int) -> int:
        return -1 if sign < 0 and side and side % 2 == 0 else 0

    cells = cells.transformed(transform)
    return image, cells.moved(correction(width, sign_x), correction(height, sign_y))


# Keeping cells in phase with a rule that depends on their place.

_NUDGES = [(dx, dy) for dy in (0, -1, 1) for dx in (0, -1, 1)]


def _kept_period(rule: Rule) -> Period:
    """The period that placing cells keeps. As in Golly, that is none under a wide rule."""
    return UNIFORM if rule.is_wide else rule.period


def phase_of(pattern: Pattern) -> tuple[int, int, int]:
    """A `pattern`'s generation and the corner of its box, modulo the period of its rule."""
    generation, period = pattern.generation % rule_period(pattern).t, _kept_period(pattern.rule)
    if not (period.depends_on_place and pattern.population):
        return generation, 0, 0
    box, grid = pattern.bounds, pattern.topology.box
    return generation, *period.phase(0, box.x - grid.x, box.y - grid.y)[1:]


def aligned_bounds(pattern: Pattern) -> Box:
    """A `pattern`'s box, grown up and left to where its rule's period now starts, as a block does.

    It does not grow beyond a grid.
    """
    box, grid, period = pattern.bounds, pattern.topology.box, _kept_period(pattern.rule)
    if not (period.depends_on_place and box.width):
        return box
    origin = pattern.rule.turns[pattern.generation % 2].origin
    _, dx, dy = period.phase(0, box.x - grid.x - origin, box.y - grid.y - origin)
    left = max(box.x - dx, grid.x) if grid.width else box.x - dx
    top = max(box.y - dy, grid.y) if grid.height else box.y - dy
    return Box.spanning(left, top, box.right, box.bottom)


def moved_in_phase(
    rule: Rule,
    grid: Topology,
    cells: Cells,
    move: tuple[int, int],
    origin: tuple[int, int] = (0, 0),
) -> Cells:
    """The `cells` after a `move` onto a `grid`, and one more step if they need it to run as before.

    Until now, the places that the `rule` depends on have counted from `origin`.
    """
    period = _kept_period(rule)
    x, y = origin[0] + move[0] - grid.box.x, origin[1] + move[1] - grid.box.y
    cells = moved_within(grid, cells, *move)
    if not period.depends_on_place or period.keeps(0, x, y):
        return cells
    steps = [(dx, dy) for dx, dy in _NUDGES if period.keeps(0, x + dx, y + dy)]
    for step in steps:
        if grid.holds(cells.bounds.moved(*step)):
            return cells.moved(*step)
    if grid.kind == "torus":
        return wrapped(grid, cells, *steps[0])
    raise GridError(
        f"the pattern fills the grid {grid}, but must move by a cell to lie as it did among the "
        f"blocks or triangles of {rule.name or rule}; use a larger grid"
    )


def require_fit(rule: Rule, grid: Topology) -> None:
    """Refuse a `grid` whose joins would cut across the blocks or triangles of a `rule`."""
    period = _kept_period(rule)
    if not period.depends_on_place or grid.kind in ("infinite", "bordered"):
        return
    if grid.kind != "torus":
        others = " or a bordered grid" if rule.chances else ", a bordered grid or the plane"
        raise GridError(
            f"{rule.name or rule} depends on a cell's place, which the joins of a {grid.kind} grid "
            f"do not keep; use a torus{others}"
        )
    for name, lap in ("width", (grid.width, grid.shift_y)), ("height", (grid.shift_x, grid.height)):
        if not period.keeps(0, *lap):
            side = getattr(grid, name)
            raise GridError(
                f"{rule.name or rule} needs a torus with even sides, but {grid} has an odd "
                + (f"{name}, {side}" if side % 2 else "shift")
            )


def _refitted(image: Pattern, transform: Transform) -> Pattern:
    """The image of a pattern, moved so that it lies in its rule's period as the pattern did."""
    rule, grid = image.rule, image.topology
    if not (offset := rule.offset_after(transform)):
        raise GridError(f"under {rule} cells are triangles, whose rows cannot become columns")
    # Counted from its corner, a grid has been mirrored about its middle, and not its first cell.
    x = offset[0] + (grid.width - 1 if grid.width and transform.sign_x < 0 else 0)
    y = offset[1] + (grid.height - 1 if grid.height and transform.sign_y < 0 else 0)
    period = _kept_period(rule)
    for dx, dy in _NUDGES:
        hits_a_wall = grid.kind == "bordered" and ((dx and grid.width) or (dy and grid.height))
        if period.keeps(0, x + dx, y + dy) and not hits_a_wall:
            return image.shift(dx, dy) if dx or dy else image
    raise GridError(
        f"turned that way, the walls of {grid} would lie otherwise among the blocks or triangles "
        f"of {rule.name or rule}; put the pattern on another surface first"
    )


# The `rule=` and `topology=` arguments that many functions take.


def rule_and_suffix(
    rule: Rule | str | None, look_up: Callable[[str], Rule] = parse
) -> tuple[Rule | None, Topology | None]:
    """What a `rule=` argument says. Text may give a rule, a grid suffix or both."""
    if rule is None or isinstance(rule, Rule):
        return rule, None
    if not isinstance(rule, str):
        raise arguments.wrong_type("rule", "a Rule or text", rule)
    text, suffix = split_suffix(rule)
    chosen = look_up(text)
    return chosen, None if suffix is None else widened_for(chosen, Topology.parse(suffix))


def widened_for(rule: Rule, grid: Topology) -> Topology:
    """The grid that Golly makes of a suffix under this rule."""
    least = rule.least_side
    if grid.kind not in ("bordered", "torus") or min(grid.width, grid.height) >= least:
        return grid
    wider = replace(grid, width=max(grid.width, least), height=max(grid.height, least))
    warn(f"as in Golly, the grid {grid} is taken as {wider}, which is twice the rule's range")
    return wider


def rule_and_topology(
    rule: Rule | str | None,
    topology: Topology | str | None,
    current: Topology,
    size: tuple[int, int],
) -> tuple[Rule, Topology]:
    """The rule and grid for cells that are now on `current`. A grid with no size gets `size`."""
    chosen, suffix = rule_and_suffix(rule)
    chosen, current = chosen or Rule.parse(LIFE), suffix or current
    if topology is None or isinstance(topology, Topology):
        return chosen, topology or current
    if not isinstance(topology, str):
        raise arguments.wrong_type("topology", "a Topology or text", topology)
    if re.search("[0-9:]", topology):
        return chosen, Topology.parse(topology)
    return chosen, GridRequest(topology).resolve(current, size)
