"""The thread that runs and edits the scene, so that the window stays responsive.

The window submits jobs, each a function from a scene to a `JobResult`, and collects the results as
they finish. The thread alone keeps the history for undo. The jobs that open, write and change a
scene's rule are at the end of this file.
"""

import time
import warnings
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from os.path import expanduser
from pathlib import Path
from typing import NamedTuple, TypeAlias

from incubator.errors import IncubatorError, warn
from incubator.jobs.setup import Setup
from incubator.jobs.sources import Input, from_name
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.rules.parser import built_in, is_rule_file
from incubator.shell import console
from incubator.shell.console import with_flags
from incubator.shell.start import typed_rule
from incubator.simulation import Stepper
from incubator.simulation.spacetime import GrowingDiagram
from incubator.topology import Topology
from incubator.viewer.language import _
from incubator.viewer.scene import Scene, file_input

# Undo and redo, as scenes that are kept whole.

MOST_BYTES = 256 * 2**20
_BYTES_PER_SCENE = 4096  # Added to each scene's cells, so that many small ones count too.


@dataclass
class Change:
    """One step of undo, which may take many jobs, as a drag or a run does."""

    has_begun: bool = False


class UndoHistory:
    """`_past` ends with the scene that undo gives, and `_future` with the one that redo gives.

    Together they stay within `MOST_BYTES`. The oldest of the past go first, and then the
    furthest of the future.
    """

    def __init__(self, start: Scene) -> None:
        self.present = start
        self._past: deque[Scene] = deque()
        self._future: deque[Scene] = deque()
        self._bytes = 0

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def move_to(self, scene: Scene, change: Change) -> None:
        while self._future:
            self._bytes -= _size(self._future.pop())
        if not change.has_begun:
            change.has_begun = True
            self._keep_present_in(self._past)
        self.present = scene

    def undo(self) -> bool:
        """Whether there was anything to undo."""
        return self._travel(self._past, self._future)

    def redo(self) -> bool:
        return self._travel(self._future, self._past)

    def _travel(self, source: deque[Scene], other: deque[Scene]) -> bool:
        if not source:
            return False
        scene = source.pop()
        self._bytes -= _size(scene)
        self._keep_present_in(other)
        self.present = scene
        return True

    def _keep_present_in(self, scenes: deque[Scene]) -> None:
        if _size(self.present) > MOST_BYTES:  # Such a scene would push out all the others.
            return
        scenes.append(self.present)
        self._bytes += _size(self.present)
        while self._bytes > MOST_BYTES:
            self._bytes -= _size((self._past or self._future).popleft())


def _size(scene: Scene) -> int:
    return scene.pattern.packed.nbytes + _BYTES_PER_SCENE


# The thread.

_LONGEST_STEP_SECONDS = 0.05
_DIAGRAM_ROWS = 2048


class JobResult(NamedTuple):
    """A job's result: the scene, and any message for the user."""

    scene: Scene
    message: str = ""
    failed: bool = False
    is_new: bool = False  # Whether the scene has just been loaded, and so needs a new view.


SceneJob: TypeAlias = Callable[[Scene], JobResult]


class SceneThread:
    """Jobs run in order, each on the scene that the last left. Only they change the history."""

    def __init__(self, start: Scene) -> None:
        self.history = UndoHistory(start)
        # The latest stepper and its pattern. It carries on unless that pattern has been edited.
        self._running: tuple[Stepper | GrowingDiagram, Pattern] | None = None
        self._worker = ThreadPoolExecutor(1)
        self._jobs: deque[Future[JobResult]] = deque()

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, job: SceneJob, change: Change | None = None) -> Future[JobResult]:
        """Jobs that share a `change` are undone together."""
        self._jobs.append(self._worker.submit(self._attempt, job, change or Change()))
        return self._jobs[-1]

    def edit(self, edit: Callable[[Scene], Scene], change: Change | None = None) -> None:
        self.submit(lambda scene: JobResult(edit(scene)), change)

    def advance(self, generations: int, change: Change | None = None) -> None:
        """Run these generations, or as many as fit in `_LONGEST_STEP_SECONDS`, but at least one."""

        def edit(scene: Scene) -> Scene:
            stepper, first = self._take_stepper(scene), scene.pattern.generation
            last, deadline = first + generations, time.monotonic() + _LONGEST_STEP_SECONDS
            while stepper.generation == first or (
                stepper.generation < last and time.monotonic() < deadline
            ):
                stepper.step_toward(last)
            self._running = stepper, (pattern := stepper.pattern())
            return scene._replace(pattern=pattern)

        self.edit(edit, change)

    def _take_stepper(self, scene: Scene) -> Stepper | GrowingDiagram:
        running, self._running = self._running, None  # After a failure, the next starts afresh.
        if running and running[1] is scene.pattern:
            return running[0]
        if scene.is_diagram:
            return GrowingDiagram(scene.pattern, _DIAGRAM_ROWS)
        return Stepper(scene.pattern)

    def undo(self) -> None:
        self._travel(self.history.undo, _("Nothing to undo"))

    def redo(self) -> None:
        self._travel(self.history.redo, _("Nothing to redo"))

    def _travel(self, move: Callable[[], bool], refusal: str) -> None:
        self.submit(
            lambda old: JobResult(self.history.present) if move() else JobResult(old, refusal)
        )

    def results(self, timeout: float | None) -> list[JobResult]:
        """The results of finished jobs, after waiting up to `timeout` seconds for the rest."""
        wait(self._jobs, timeout)
        done = []
        while self._jobs and self._jobs[0].done():
            done.append(self._jobs.popleft().result())
        return done

    def close(self) -> None:
        self._worker.shutdown()  # A write that was asked for still happens.

    def _attempt(self, job: SceneJob, change: Change) -> JobResult:
        try:
            with warnings.catch_warnings(record=True) as doubts:
                result = job(self.history.present)
        except (IncubatorError, MemoryError, BrokenPipeError) as error:
            message = with_flags(str(error)) or _("Out of memory")
            return JobResult(self.history.present, message, failed=True)
        if result.scene is not self.history.present:
            self.history.move_to(result.scene, change)
        if self._running and self._running[1] is not result.scene.pattern:
            self._running = None  # The stepper is stale, and its engine may be large.
        for doubt in doubts:
            console.warning(doubt.message)
        remarks = [result.message, *(with_flags(str(doubt.message)) for doubt in doubts[:1])]
        return result._replace(message=": ".join(filter(None, remarks)))


# The jobs that have something to tell the user.


def reload(scene: Scene) -> JobResult:
    if not (document := scene.document.reread()):
        return JobResult(scene)
    message = _("Reloaded {name}").format(name=document.item.name)
    return JobResult(scene.reloaded(document), message, is_new=True)


def write(scene: Scene) -> JobResult:
    # A diagram is not a later state of its input, so it never replaces that.
    document = scene.document.with_input_kept() if scene.is_diagram else scene.document
    try:
        path = document.write(scene.pattern)
    except IncubatorError as error:
        if not document.output:
            raise
        # The window has no way to name another output, so this one must not trap the cells.
        path = document.with_no_output().write(scene.pattern)
        message = _("Wrote {name} instead: {cause}").format(name=path, cause=with_flags(str(error)))
        return JobResult(scene, message, failed=True)
    return JobResult(scene, _("Wrote {name}").format(name=path or "stdout"))


def open_file(path: Path, scene: Scene) -> JobResult:
    """A rule file gives its rule to the cells that are there."""
    if is_rule_file(path.name):
        return change_rule(str(path), scene)
    return _open(file_input(path, Setup()), scene)


def open_named(name: str, scene: Scene) -> JobResult:
    """A shipped pattern, an apgcode, or a file if the name has an extension or a folder."""
    if Path(name).stem != name:
        return open_file(Path(_at_home(name)), scene)
    return _open(from_name(name, Setup()), scene)


def _at_home(name: str) -> str:
    """No shell expands a ~ that is typed in the window."""
    return expanduser(name)  # noqa: PTH111 - Unlike Path's, this never raises.


def _open(item: Input, scene: Scene) -> JobResult:
    opened = scene.opened(scene.document.replaced_by(item))
    return JobResult(opened, _("Opened {name}").format(name=item.name), is_new=True)


def change_rule(text: str, scene: Scene) -> JobResult:
    """Change to a rule that was typed, which is looked up as it is after `-R`."""
    beside = scene.document.item.path
    return _under(*typed_rule(_at_home(text), str(beside) if beside else None), scene)


def change_to_our_rule(name: str, scene: Scene) -> JobResult:
    """Change to a rule of the list, whatever rule files there are."""
    return _under(built_in(name), None, scene)


def _under(rule: Rule, grid: Topology | None, scene: Scene) -> JobResult:
    changed = scene.under(rule, grid)
    if rule.file and rule.text:
        warn(f"using {rule.file}, which differs from the built-in {rule}")
    if changed.population < scene.population:
        message = _("The rule is now {rule}. Cells in states that it lacks were removed")
    elif rule.neighbourhood == "one-dimensional" and not changed.is_diagram:
        message = _("The rule is now {rule}. D shows a row's spacetime diagram")
    else:
        message = _("The rule is now {rule}")
    return JobResult(changed, message.format(rule=rule.name or rule))


def toggle_diagram(scene: Scene) -> JobResult:
    return JobResult(scene.without_diagram() if scene.is_diagram else scene.with_diagram())
