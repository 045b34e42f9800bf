"""The viewer with no window."""

import subprocess
import sys
from pathlib import Path

import pytest

import incubator
from incubator import Pattern, advance, named
from incubator.formats.style import Style
from incubator.jobs.setup import Setup
from incubator.jobs.sources import Input
from incubator.render.look import Look
from incubator.viewer.documents import Documents
from incubator.viewer.state import State


def state_of(pattern, output=None, size=(1280, 960)):
    item = Input("test", lambda: pattern)
    documents = Documents(item, Setup(), output, False, Style())
    return State(pattern, documents, Look(), size)


def settled(state):
    state.tick(0, timeout=None)
    return state.pattern


def test_it_needs_no_pygame():
    script = "import sys, incubator.viewer.command; sys.exit('pygame' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("rate", [1, 25, 60, 600])
def test_it_runs_at_its_rate(rate, monkeypatch):
    monkeypatch.setattr("incubator.viewer.workers._LONGEST_STEP_SECONDS", 1000)
    state = state_of(named("acorn"))
    state.rate, state.is_running = rate, True
    for _ in range(121):
        state.tick(1 / 60, timeout=None)
    state.is_running = False
    assert 2 * rate <= settled(state).generation <= 2.02 * rate
    assert state.pattern == advance(named("acorn"), state.pattern.generation)


def test_edits_and_steps_happen_in_order():
    state = state_of(named("blinker"))
    state.step()
    state.active = (0, -1)
    state.toggle_active()
    state.step()
    edited = Pattern.from_cells([(0, -1), (1, -1), (1, 0), (1, 1)])
    assert settled(state).packed == advance(edited, 1).packed


def test_zooming_keeps_the_cell_under_the_pointer_even_far_away():
    far = 2**59
    state = state_of(Pattern.from_cells([(far, -far)]))
    x, y = map(int, state.view.middle_of(far, -far))
    state.zoom(6, (x, y))
    assert (state.view.pitch > 40, state.view.cell_at(x, y)) == (True, (far, -far))
    state.zoom(-60, (x, y))
    assert state.view.shrink > 1000
    assert abs(state.view.cell_at(x, y)[0] - far) <= 2 * state.view.shrink
    state.begin_stroke((x, y))
    assert state.message == "Zoom in to paint"


@pytest.mark.parametrize("topology", ["P80,60", "T80,60"])
def test_a_hexagonal_grid_leaves_no_wedges(topology):
    view = state_of(Pattern.from_cells([], "Painter", topology)).view
    assert all(view.cell_at(x, y) for x in (0, 1279) for y in (0, 959)) or view.rolled
    if view.rolled:
        view = view.fitted(view.grid, 16)
        box = view.extent(view.grid)
        left, top = box.x - view.left, box.y - view.top
        seen = {
            view.cell_at(left + x, top + y)
            for x in range(0, box.width, 6)
            for y in range(0, box.height, 6)
        }
        assert (len(seen - {None}), box.width <= 80.5 * view.pitch) == (80 * 60, True)


def test_a_failed_write_is_shown_and_loses_nothing(tmp_path):
    state = state_of(named("glider"), str(tmp_path / "later" / "out.rle"))
    state.write()
    assert (settled(state), state.message_is_error) == (named("glider"), True)
    state.tick(100)
    assert "does not exist" in state.message
    (tmp_path / "later").mkdir()
    state.write()
    assert settled(state) == incubator.read(tmp_path / "later" / "out.rle")


def test_with_no_output_each_write_gets_a_new_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state = state_of(named("glider"))
    state.write()
    state.write()
    settled(state)
    assert sorted(path.name for path in Path().iterdir()) == ["test.gen0-2.rle", "test.gen0.rle"]


def test_a_job_that_no_engine_takes_pauses_with_the_reason():
    state = state_of(Pattern.from_cells([(0, 0)], "B0/S/C3"))
    state.toggle_running()
    state.tick(1)
    settled(state)
    assert (state.is_running, "empty space" in state.message) == (False, True)


def test_a_vast_pattern_is_written_and_stepped_as_a_tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state = state_of(advance(named("gosper-glider-gun"), 10**12))
    state.write()
    assert settled(state) == incubator.read("test.gen1000000000000.mc")
    state.step()
    assert settled(state).generation == 10**12 + 1
