"""Real events, through SDL's dummy driver."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import incubator
from incubator import advance, dumps, named
from incubator.render.look import palette
from incubator.render.pixels import draw
from incubator.shell.invocation import execute_module

pygame = pytest.importorskip("pygame")

from incubator.viewer import toolbar, window  # noqa: E402
from incubator.viewer.canvas import label  # noqa: E402
from incubator.viewer.language import _  # noqa: E402
from incubator.viewer.panels import picker_rect  # noqa: E402


def view(options):
    return execute_module("incubator.viewer.command", "incubate-view", options.split())


class User:
    def __init__(self, opened):
        self.window, self.state = opened, opened.state

    def post(self, kind, **details):
        pygame.event.post(pygame.event.Event(kind, **details))
        self.window.show_frame(0, timeout=None)

    def press(self, *keys, mod=0):
        for key in keys:
            self.post(pygame.KEYDOWN, key=pygame.key.key_code(key), mod=mod)
            self.post(pygame.KEYUP, key=pygame.key.key_code(key), mod=mod)

    def drag(self, *positions, button=1):
        self.post(pygame.MOUSEBUTTONDOWN, pos=positions[0], button=button)
        for position in positions[1:]:
            self.post(pygame.MOUSEMOTION, pos=position)
        self.post(pygame.MOUSEBUTTONUP, pos=positions[-1], button=button)

    def click(self, name):
        self.drag(
            next(each.rect.center for each in toolbar.buttons(self.state) if each.name == name)
        )

    def type(self, text):
        """As on a layout where no key has the character that it types."""
        for character in text:
            self.post(pygame.KEYDOWN, key=pygame.K_F9, unicode=character)
            self.post(pygame.TEXTINPUT, text=character)
            self.post(pygame.KEYUP, key=pygame.K_F9)

    def board(self):
        pixels = pygame.surfarray.array3d(self.window.picture()).swapaxes(0, 1)
        return pixels[toolbar.HEIGHT :][: self.state.view.height]

    def at(self, x, y, dx=0, dy=0):
        across, down = self.state.view.middle_of(x, y)
        return int(across + dx), int(down + dy) + toolbar.HEIGHT

    def cells(self):
        return {(x, y): state for x, y, state in self.state.pattern.cells().tolist()}

    def colour(self, position):
        return tuple(self.window.picture().get_at(position))[:3]


@pytest.fixture
def start(incubate, monkeypatch):
    """Open the viewer as its command does, and hand over the window in place of its loop."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    opened, close = [], window.Window.close
    monkeypatch.setattr(window.Window, "run", lambda self: opened.append(self))
    monkeypatch.setattr(window.Window, "close", lambda self: None)

    def open_viewer(options=""):
        assert view(options) == 0
        opened[-1].show_frame(0, timeout=None)
        return User(opened[-1])

    yield open_viewer
    for each in opened:
        close(each)


@pytest.mark.parametrize(
    ("key", "mod"), [("escape", 0), ("q", pygame.KMOD_LCTRL), ("w", pygame.KMOD_RCTRL)]
)
def test_quitting(start, key, mod):
    user = start("-o out.rle")
    user.press(key, mod=mod)
    assert (user.state.is_open, Path("out.rle").exists()) == (False, False)


def test_running_and_stepping(start):
    user = start("-p glider")
    user.press("return")
    user.click("step")
    assert user.state.pattern == advance(named("glider"), 2)
    user.press("space", "return")
    assert (user.state.is_running, user.state.pattern.generation) == (True, 2)
    user.window.show_frame(0.05)
    user.click("play")
    assert (user.state.is_running, user.state.pattern.generation) == (False, 3)


def test_the_active_cell(start):
    user = start()
    assert (str(user.state.pattern.topology), user.state.view.pitch) == (":P80,60", 16)
    user.post(pygame.MOUSEMOTION, pos=user.at(-39, -30))
    assert (
        user.colour(user.at(0, 0))
        == (255, 255, 255)
        > user.colour(user.at(-39, -30))
        > (128, 128, 128)
    )
    user.press("left", "left", "up", "t", "down", "right", "right", "t", "t", "down", "t")
    assert user.cells() == {(-40, -30): 1, (-38, -28): 1}
    assert user.colour(user.at(-40, -30)) == (0, 0, 0)


def test_a_fast_drag_toggles_each_cell_once(start):
    user = start()
    user.drag(user.at(5, 0))
    user.drag(user.at(-30, 0), user.at(30, 0), user.at(0, 0), user.at(0, 20))
    assert set(user.cells()) == {(x, 0) for x in range(-30, 31) if x != 5} | {
        (0, y) for y in range(21)
    }


@pytest.mark.parametrize(("rule", "neighbours"), [("Life", 8), ("B2/S34H", 6)])
def test_the_ring_brush_and_the_eraser(start, rule, neighbours):
    user = start(f"-R {rule}")
    user.click("ring")
    user.drag(user.at(0, 0))
    assert (len(user.cells()), (0, 0) in user.cells(), (1, 1) in user.cells()) == (
        neighbours,
        False,
        True,
    )
    user.click("plain")
    user.drag(user.at(0, 0), user.at(0, 0))
    user.drag(user.at(2, 0))
    user.click("eraser")
    user.drag(user.at(0, 0))
    assert user.cells() == {(2, 0): 1}


def test_picking_hexagons_and_states(start):
    user = start("-R Painter -t infinite -c 40")
    user.drag(user.at(0, 0, dy=-20))  # Its tip, which is beyond a square of its row's height.
    user.press("2")
    user.drag(user.at(0, 0, dx=16, dy=-17))  # A square's corner, which is the hexagon above.
    user.press("]", "[", "9")
    user.click("state")
    user.press("up", "return")
    user.drag(user.at(3, 3))
    assert user.cells() == {(0, 0): 1, (0, -1): 2, (3, 3): 1}
    assert user.colour(user.at(0, -1)) == (0xFF, 0x40, 0x4C)


def test_reload_write_clear_and_drop(start):
    Path("a.cells").write_text("OOO\n")
    incubator.write(named("replicator"), "b.rle")
    user = start("-f a.cells")
    user.press("return", "w")
    assert Path("a.cells").read_text().endswith("O\nO\nO\n")
    user.press("c")
    assert user.cells() == {}
    user.press("r")
    assert user.state.pattern == incubator.read("a.cells")
    user.post(pygame.DROPFILE, file="missing.rle")
    assert (user.state.message_is_error, len(user.cells())) == (True, 3)
    user.post(pygame.DROPFILE, file="b.rle")
    user.press("w")
    assert incubator.read("b.gen0.rle") == named("replicator")
    assert incubator.read("a.cells").population == 3


def test_randomize_clear_and_the_slider(start):
    user = start()
    user.click("randomize")
    assert user.state.pattern.population == pytest.approx(0.35 * 80 * 60, rel=0.2)
    user.click("clear")
    assert user.cells() == {}
    for x, rate in ((-500, 1), (toolbar.SLIDER.centerx, 60), (5000, 60 * 1024)):
        user.drag(toolbar.SLIDER.center, (x, 300))
        assert (user.state.rate, user.cells()) == (rate, {})


def test_zoom_pan_fit_and_resize(start):
    user = start("-p acorn")
    x, y = user.at(0, 0)
    user.drag((100, 100), (130, 80), button=3)
    assert user.at(0, 0) == (x + 30, y - 20)
    user.post(pygame.MOUSEWHEEL, y=-30)
    assert user.state.view.shrink > 1
    user.press("f", "-", "=")
    assert user.state.view.shows(named("acorn").bounds)
    assert user.state.view.pitch >= 16
    user.window.canvas.window.size = 1000, 600
    user.post(pygame.VIDEORESIZE, size=(1000, 600))
    assert (user.state.view.width, user.colour(user.at(1, 0))) == (1000, (0, 0, 0))


def test_help_is_in_the_window_and_on_the_console(start, capsys):
    user = start("-R HighLife")
    middle = user.window.canvas.rect.move(-350, 0).center
    before = user.colour(middle)
    user.press("h")
    assert user.colour(middle) != before
    assert "born with 3 or 6" in capsys.readouterr().err


def test_a_screenshot_from_stdin_needs_no_display(incubate, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "")
    incubate("--version", stdin=dumps(named("block")))  # This leaves the pattern waiting on stdin.
    assert view("-i - -n -c 10 --colors white,red --screenshot s.png") == 0
    with Image.open("s.png") as image:
        assert (np.array(image.convert("RGB")) == [255, 0, 0]).all(axis=2).sum() == 400


def test_without_a_display_or_pygame_one_line_says_what_to_do(incubate, monkeypatch, capsys):
    monkeypatch.setenv("SDL_VIDEODRIVER", "no such driver")
    assert view("") == 1
    assert capsys.readouterr().err.startswith("error: there is no display; try")
    monkeypatch.setattr("incubator.viewer.command.find_spec", lambda name: None)
    assert view("") == 1
    assert capsys.readouterr().err.endswith("pip install pygame-ce\n")


def test_a_wide_rule_can_be_drawn_in_and_stepped(start):
    user = start("-p bug")
    user.drag(user.at(5, 4))
    drawn = user.state.pattern
    user.press("return")
    assert drawn.population == named("bug").population + 1
    assert user.state.pattern == advance(drawn, 1)


def test_with_no_input_reload_does_nothing(start):
    user = start("-o out.rle")
    user.drag(user.at(0, 0))
    user.press("r")
    assert (user.cells(), user.state.message) == ({(0, 0): 1}, "")
    user.press("z", mod=pygame.KMOD_LCTRL)
    assert user.cells() == {}
    user.press("y", mod=pygame.KMOD_LCTRL)
    assert user.cells() == {(0, 0): 1}


def test_a_new_file_is_reloaded_once_it_is_written(start):
    user = start("-f new.rle")
    user.drag(user.at(0, 0))
    user.press("r", "w", "c", "r")
    assert user.cells() == {(0, 0): 1}


def test_undoing_a_drop_brings_back_the_file_to_write(start):
    for name in ("blinker", "block"):
        incubator.write(named(name), f"{name}.rle")
    Path("Wires.rule").write_text(incubator.Rule.parse("WireWorld").export())
    user = start("-f blinker.rle")
    user.post(pygame.DROPFILE, file="block.rle")
    user.post(pygame.DROPFILE, file="Wires.rule")
    assert (user.state.pattern.rule.states, len(user.cells())) == (4, 4)
    user.press("z", "z", mod=pygame.KMOD_LCTRL)
    user.press("return", "w")
    assert incubator.read("blinker.rle") == advance(named("blinker"), 1)


def test_a_rule_by_keys_and_by_mouse(start):
    user = start("-p glider")
    user.type("lwireworldx")  # None of W, R, D and the rest acts, and the first L is not typed.
    user.press("backspace", "return")
    assert (user.state.pattern.rule.name, list(Path().iterdir())) == ("WireWorld", [])
    user.click("rule")
    user.post(pygame.MOUSEWHEEL, y=-1)
    wanted, panel = user.state.picker.rows[3].name, picker_rect(user.state.view.width)
    for _click in range(2):
        user.drag((panel.centerx, panel.top + 85))
    assert (user.state.pattern.rule.name, len(user.cells())) == (wanted, 5)


def test_a_stamp_has_a_ghost_and_escape_puts_it_away(start):
    user = start()
    user.type("pglider")
    user.press("return")
    user.click("flip_x")
    user.type(">")
    user.post(pygame.MOUSEMOTION, pos=user.at(10, 10))
    wanted = named("glider").shift(-1, -1).transform("flip_x").transform("rcw").shift(10, 10)
    assert all(99 < user.colour(user.at(x, y))[0] < 150 for x, y in wanted.cells()[:, :2].tolist())
    assert (user.colour(user.at(10, 10)), user.cells()) == ((255, 255, 255), {})
    user.drag(user.at(10, 10))
    user.press("escape")
    assert user.state.pattern.packed == wanted.packed
    assert (user.state.stamp, user.state.is_open) == (None, True)


def test_a_diagram_starts_from_one_cell_and_is_written_whole(start):
    user = start("-R Rule90 --spacetime -o out.rle")
    user.press("return", "return", "return", "w")
    assert (
        incubator.read("out.rle").packed
        == incubator.spacetime(named("cell"), 3, rule="Rule90").packed
    )


def test_a_diagram_never_replaces_its_input(start):
    Path("seed.cells").write_text("O\n")
    start("-f seed.cells -R Rule90 --spacetime").press("return", "w")
    assert (Path("seed.cells").read_text(), incubator.read("seed.gen1.rle").population) == (
        "O\n",
        3,
    )


@pytest.mark.parametrize(
    "options",
    [
        "--random 0.5 -S 300 -W",
        "--random 0 -S 9 -W",
        "--random 0.02 -S 30 -W",
        "--random 0.5 -S 90 -R 345/2/4 -c 100 -b 3",
        "--random 0.5 -S 60 -R Painter -W",
        "--random 0.5 -R Life:T40,0 -c 7",
    ],
)
def test_the_renderer_shows_just_what_a_picture_would(start, options):
    user = start(f"{options} --seed 1")
    state = user.state
    for notches in (0, 3, -5, -8):
        state.zoom(notches, (300, 200))
        state.pan(37, -23)
        wanted = palette(state.pattern.rule, state.look)[draw(state.pattern, state.view)]
        assert np.array_equal(user.board(), wanted)
    state.pan(2**70, 0)
    assert len(np.unique(user.board()[::9, ::9, 0])) <= 2


def test_the_lessons_of_the_french_introduction(start):
    page = (Path(__file__).parents[2] / "docs" / "fr.md").read_text("utf-8")
    stamps, (options,), (rule,), (opened,) = (
        re.findall(pattern, page)
        for pattern in (
            "(?:P, choisissez|ensuite) `(.*?)`",
            "`incubate-view (.*?)`",
            "L et choisissez `(.*?)`",
            "O et choisissez `(.*?)`",
        )
    )
    user = start(options)
    user.press("space")
    user.window.show_frame(1, timeout=None)
    user.press("z", mod=pygame.KMOD_LCTRL)
    user.type(f"l{rule}")
    user.press(*["return"] * 8)
    assert user.state.pattern.population == 3**3
    user.type(f"o{opened}")
    user.press("return")
    assert user.state.pattern == named("rho-spirals")
    for name in stamps:
        user.type(f"p{name}")
        user.press("return")
        assert user.state.stamp.normalized() == named(name).normalized()


def test_the_window_speaks_french_and_its_words_fit(start, speak, capsys):
    speak(LANG="fr_FR.UTF-8")
    user = start()
    user.type("pblock")
    user.press("return")
    for button in toolbar.buttons(user.state):
        assert not button.text or label(_(button.text)).width <= button.rect.width - 8
    user.press("z", mod=pygame.KMOD_LCTRL)
    user.press("h")
    assert user.state.message == "Rien à annuler"
    assert "Une cellule naît avec 3" in capsys.readouterr().err
