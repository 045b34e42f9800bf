"""The viewer with no window."""

import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import pytest

import incubator
from incubator import Pattern, Rule, Topology, advance, named, spacetime
from incubator.jobs.sources import Input
from incubator.render.look import Look
from incubator.render.pixels import HEXAGONS, TRIANGLES
from incubator.viewer import picker
from incubator.viewer.scene import Document, Scene, placed, stamp_of, turned
from incubator.viewer.state import State


def state_of(pattern, output=None, size=(1280, 960)):
    return State(
        Scene(pattern, Document(Input("test", lambda: pattern), output=output)), Look(), size
    )


def settled(state):
    state.tick(0, timeout=None)
    return state.pattern


def test_it_needs_no_pygame():
    script = "import sys, incubator.viewer.command; sys.exit('pygame' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("rate", [1, 25, 60, 600])
def test_it_runs_at_its_rate(rate, monkeypatch):
    monkeypatch.setattr("incubator.viewer.scene_thread._LONGEST_STEP_SECONDS", 1000)
    state = state_of(named("acorn"))
    state.rate = rate
    state.toggle_running()
    for _ in range(121):
        state.tick(1 / 60, timeout=None)
    state.toggle_running()
    assert 2 * rate <= settled(state).generation <= 2.02 * rate
    assert state.pattern == advance(named("acorn"), state.pattern.generation)


def test_edits_and_steps_happen_in_order():
    state = state_of(named("blinker"))
    state.step()
    state.active = (0, -1)
    state.use_active()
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


def test_a_failed_write_is_shown_and_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state = state_of(named("glider"), str(tmp_path / "later" / "out.rle"))
    state.write()
    assert (settled(state), state.message_is_error) == (named("glider"), True)
    state.tick(100)
    assert ("does not exist" in state.message, "test.gen0.rle" in state.message) == (True, True)
    assert incubator.read("test.gen0.rle") == named("glider")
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


def pixel(state, x, y):
    return tuple(map(int, state.view.middle_of(x, y)))


def drag(state, *cells):
    state.begin_stroke(pixel(state, *cells[0]))
    for cell in cells[1:]:
        state.point_at(pixel(state, *cell))
    state.end_stroke()


def run(state, frames):
    state.rate = 60
    state.toggle_running()
    for _ in range(frames):
        state.tick(1 / 60, timeout=None)
    state.toggle_running()


def pick(state, opens, text):
    opens()
    state.picker.type(text)
    state.picker.confirm()
    return settled(state)


def test_undo_and_redo_go_through_every_kind_of_change():
    state = state_of(Pattern.from_cells(named("glider").cells(), topology="T40,30"))
    seen = [state.pattern]
    for change in (
        lambda: drag(state, (-9, -9), (0, -9), (0, -5)),
        lambda: run(state, 10),
        state.step,
        state.clear,
        state.randomize,
        lambda: pick(state, state.pick_rule, "Painter"),
        state.reload,
        lambda: pick(state, state.pick_pattern, "acorn"),
    ):
        change()
        seen.append(settled(state))
    assert len(set(seen)) == len(seen)
    for wanted in reversed(seen[:-1]):
        state.undo()
        assert settled(state) == wanted
        assert (state.view.shape == HEXAGONS) == (wanted.rule.name == "Painter")
    state.undo()
    assert (settled(state), state.message) == (seen[0], "Nothing to undo")
    for wanted in seen[1:]:
        state.redo()
        assert settled(state) == wanted


def test_undo_stops_a_run_and_a_new_change_forgets_what_was_undone():
    state = state_of(named("acorn"))
    state.toggle_running()
    state.tick(1)
    state.undo()
    assert (settled(state), state.is_running) == (named("acorn"), False)
    state.clear()
    state.redo()
    assert (settled(state).population, state.message) == (0, "Nothing to redo")


def test_what_changes_nothing_takes_no_step_of_undo(tmp_path):
    state = state_of(named("block"), str(tmp_path / "out.rle"))
    state.choose_brush("eraser")
    drag(state, (9, 9))
    state.write()
    pick(state, state.pick_rule, "nonsense")
    assert not state.thread.history.can_undo


def test_the_oldest_steps_of_undo_go_when_its_memory_is_full(monkeypatch):
    start = incubator.soup(0.5, 256, seed=1, topology="torus")
    monkeypatch.setattr("incubator.viewer.scene_thread.MOST_BYTES", 3.8 * start.packed.nbytes)
    state = state_of(start)
    for action in [state.step] * 6 + [state.undo] * 6:
        action()
    assert settled(state) == advance(start, 3)
    for _ in range(6):
        state.redo()
    assert settled(state) == advance(start, 6)


@pytest.mark.parametrize(
    ("typed", "rule"),
    [
        ("life", "Life"),
        ("high", "HighLife"),
        ("conway", "Life"),
        (" b36/s23 ", "HighLife"),
        ("B3/S2", "B3/S2"),
        ("Rule3", "Rule3"),
        ("R2,C2,S6-9,B7-8,NN", "R2,C2,S6-9,B7-8,NN"),
    ],
)
def test_a_rule_is_chosen_by_typing(typed, rule):
    state = state_of(Pattern.from_cells(named("glider").cells(), "Seeds"))
    changed = pick(state, state.pick_rule, typed)
    assert (changed.rule, changed.packed) == (Rule.parse(rule), named("glider").packed)
    assert state.picker is None


def test_a_typed_name_finds_a_rule_file_and_the_list_has_our_rule(monkeypatch, tmp_path):
    ours, theirs = Rule.parse("WireWorld"), Rule.parse("Painter")
    monkeypatch.chdir(tmp_path)
    Path("WireWorld.rule").write_text(theirs.export())
    state = state_of(named("glider"))
    assert pick(state, state.pick_rule, "WireW").rule == ours
    with warnings.catch_warnings(action="always"):
        assert pick(state, state.pick_rule, "WireWorld").rule == theirs
    assert "differs from the built-in WireWorld" in state.message


def test_the_lists_hold_only_what_can_be_chosen():
    assert all(Rule.parse(choice.name) for choice in picker.rules())
    assert all(Rule.parse(each.detail) == named(each.name).rule for each in picker.patterns())


@pytest.mark.parametrize(
    ("opens", "typed", "cause"),
    [
        (State.pick_rule, "B9/S", "from 0 to 8"),
        (State.pick_rule, "HiLife", "did you mean HighLife"),
        (State.pick_rule, "Life:T2,2", "outside the 2x2 grid"),
        (State.pick_rule, "Bosco:K40*,40", "not on :K40*,40"),
        (State.pick_stamp, "glidr", "did you mean glider"),
        (State.pick_stamp, "wireworld", "made for another rule"),
        (State.pick_pattern, "missing.rle", "no such file"),
        (State.pick_state, "2", "last state is 1"),
    ],
)
def test_a_mistake_is_a_message_and_the_list_stays_open(opens, typed, cause):
    state = state_of(named("glider"))
    assert pick(state, lambda: opens(state), typed) == named("glider")
    assert cause in state.message
    assert (state.message_is_error, state.picker.text, state.stamp) == (True, typed, None)
    state.escape()
    assert (state.is_open, state.picker, state.message) == (True, None, "")


def test_a_chosen_rule_drops_the_states_that_it_lacks_and_outlasts_a_reload():
    state = state_of(named("painter-seed"))
    assert pick(state, state.pick_rule, "Life:T8,8").population == 1
    assert "were removed" in state.message
    state.clear()
    state.reload()
    assert (str(settled(state).topology), state.pattern.rule) == (":T8,8", Rule.parse("Life"))
    assert state.pattern.population == 1


@pytest.mark.parametrize(
    ("move", "transform"),
    [("clockwise", "rcw"), ("anticlockwise", "rccw"), ("flip_x", "flip_x"), ("flip_y", "flip_y")],
)
def test_a_stamp_is_turned_and_put_down(move, transform):
    state = state_of(named("block"))
    pick(state, state.pick_stamp, "gosper")
    state.turn_stamp(move)
    drag(state, (25, 25))
    gun = settled(state) - named("block")
    assert gun.normalized() == named("gosper-glider-gun").transform(transform).normalized()
    assert abs(gun.bounds.x + gun.bounds.width / 2 - 25) <= 1
    state.undo()
    assert settled(state) == named("block")


@pytest.mark.parametrize(
    ("move", "order"), [("clockwise", 6), ("anticlockwise", 6), ("flip_x", 2), ("flip_y", 2)]
)
def test_a_stamp_on_hexagons_keeps_its_behaviour_when_turned(move, order):
    state = state_of(Pattern.from_cells([], "Painter"))
    pick(state, state.pick_stamp, "painter-seed")
    images = []
    for _ in range(order):
        state.turn_stamp(move)
        images.append(state.stamp)
    assert (len(set(images)), images[-1].normalized()) == (
        order,
        named("painter-seed").normalized(),
    )
    assert len({advance(image, 20).population for image in images}) == 1


TRIANGULAR = "R1,C2,S3-4,B4-6,NL"


@pytest.mark.parametrize(
    ("move", "order"), [("clockwise", 6), ("anticlockwise", 6), ("flip_x", 2), ("flip_y", 2)]
)
def test_a_stamp_on_triangles_keeps_its_behaviour_when_turned_and_put_anywhere(move, order):
    soup = incubator.soup(0.6, 6, 5, seed=4, rule=TRIANGULAR)
    stamp, images, futures = stamp_of(soup), set(), set()
    for turn in range(order):
        stamp = turned(stamp, move, TRIANGLES)
        images.add(stamp)
        for grid in (Topology.parse("P40,42"), Topology.parse("T40,40")):
            put = replace(placed(stamp, (turn, 0), grid), topology=grid)
            futures.add(tuple(advance(put, age).population for age in range(5)))
    assert (len(images), stamp) == (order, stamp_of(soup))
    assert futures == {tuple(advance(soup, age).population for age in range(5))}


@pytest.mark.parametrize("cell", [(0, 0), (1, 0)])
def test_the_ring_brush_paints_a_triangles_twelve_neighbours(cell):
    state = state_of(Pattern.from_cells([], "R1,C2,S,B1,NL:P20,18"))
    born = advance(Pattern.from_cells([cell], "R1,C2,S,B1,NL:P20,18"), 1)
    state.choose_brush("ring")
    drag(state, cell)
    assert settled(state).packed == born.packed


def test_it_follows_a_ship_until_the_view_is_dragged():
    state = state_of(named("lwss"))
    state.toggle_following()
    start = state.view
    state.thread.advance(400)
    assert settled(state).generation == 400 and state.view == start.panned(-200 * start.pitch, 0)
    state.pan(200 * start.pitch, 0)
    state.thread.advance(400)
    assert settled(state).generation == 800 and state.view == start


@pytest.mark.parametrize(("grid", "population"), [("T20,20", 9), ("P20,20", 0)])
def test_a_stamp_wraps_on_a_torus_and_must_fit_on_other_grids(grid, population):
    state = state_of(Pattern.from_cells([], topology=grid))
    pick(state, state.pick_stamp, "lwss")
    drag(state, (9, 9))
    assert (settled(state).population, state.message_is_error) == (population, not population)


def test_any_of_many_states_can_be_painted():
    state = state_of(Pattern.from_cells([], "/2/256"))
    pick(state, state.pick_state, "25")
    drag(state, (0, 0))
    pick(state, state.pick_state, "255")
    drag(state, (1, 0))
    assert settled(state).cells().tolist() == [[0, 0, 25], [1, 0, 255]]


def diagram_of(rule, grid=None):
    state = state_of(Pattern.from_cells([(0, 0)], rule, grid), size=(400, 100))
    state.toggle_diagram()
    settled(state)
    return state


@pytest.mark.parametrize(("rule", "grid"), [("Rule30", None), ("Rule45", "T31,9")])
def test_a_diagram_grows_down_and_the_view_follows(rule, grid):
    state = diagram_of(rule, grid)
    run(state, 40)
    now = settled(state).generation
    assert now >= 39
    assert state.pattern == spacetime(Pattern.from_cells([(0, 0)], rule, grid), now)
    assert 0 < pixel(state, 0, now)[1] < 100 < 100 - pixel(state, 0, 0)[1]
    state.undo()
    assert (settled(state).population, 0 < pixel(state, 0, 0)[1] < 30) == (1, True)


def test_a_diagram_keeps_its_latest_rows(monkeypatch):
    monkeypatch.setattr("incubator.viewer.scene_thread._DIAGRAM_ROWS", 8)
    state = diagram_of("Rule30")
    for _ in range(20):
        state.step()
    whole = spacetime(Pattern.from_cells([(0, 0)], "Rule30"), 20)
    assert settled(state) == whole.crop(-50, 13, 100, 8)


def test_edits_go_to_a_diagrams_present_row():
    state = diagram_of("Rule90", "P41,41")
    state.step()
    settled(state)
    drag(state, (5, 0), (5, 7))
    assert settled(state).cells()[:, :2].tolist() == [[0, 0], [-1, 1], [1, 1], [5, 1]]
    assert state.scene.population == 3
    state.randomize()
    assert settled(state).bounds[1::2] == (0, 1)
    pick(state, state.pick_rule, "Rule110")
    assert state.scene.is_diagram
    pick(state, state.pick_rule, "Life")
    assert (state.scene.is_diagram, str(state.pattern.topology)) == (False, ":P41,41")
    state.toggle_diagram()
    settled(state)
    assert "only along the row" in state.message


def test_cells_that_the_output_cannot_hold_are_written_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state = state_of(named("glider"), "out.cells")
    pick(state, state.pick_rule, "WireWorld")
    state.choose_state(3)
    drag(state, (5, 5))
    state.write()
    assert settled(state).counts() == incubator.read("test.gen0.rle").counts() == {1: 5, 3: 1}
    assert (state.message_is_error, Path("out.cells").exists()) == (True, False)


@pytest.mark.parametrize("is_written", [False, True])
def test_escape_warns_once_of_a_drawing_that_is_not_written(tmp_path, is_written):
    state = state_of(named("glider"), str(tmp_path / "out.rle"))
    drag(state, (5, 5))
    if is_written:
        state.write()
    settled(state)
    state.escape()
    assert (state.is_open, "not saved" in state.message) == (not is_written, not is_written)
    state.escape()
    assert not state.is_open


def test_the_active_cell_does_not_outlive_its_view():
    state = state_of(named("glider").shift(1000, 0))
    state.point_at(pixel(state, 1000, 0))
    pick(state, state.pick_pattern, "block")
    state.use_active()
    assert settled(state).population == 4


def test_a_typed_rule_file_may_be_in_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "Wires.rule").write_text(Rule.parse("WireWorld").export())
    state = state_of(named("glider"))
    assert pick(state, state.pick_rule, "~/Wires.rule").rule.states == 4


def test_a_rule_with_chance_keeps_one_seed_through_steps_and_edits():
    state = state_of(named("acorn"))
    start = pick(state, state.pick_rule, "Noisy(Life,0.1):T20,20")
    state.step()
    state.step()
    assert start.seed is not None
    assert settled(state) == advance(start, 2)
    state.clear()
    assert settled(state).seed == start.seed
