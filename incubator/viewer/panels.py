"""What is drawn over and below the board: the status bar, the help and a picker's list."""

import pygame

from incubator.render.look import LAST_STATE
from incubator.rules import Rule
from incubator.rules.description import in_words
from incubator.shell import console
from incubator.viewer import toolbar
from incubator.viewer.canvas import (
    ACCENT,
    ALARM,
    BAR,
    BUTTON,
    DIM,
    HOVER,
    TEXT,
    Canvas,
    box,
    label,
    shortened,
)
from incubator.viewer.language import _, number
from incubator.viewer.picker import ROWS_SHOWN, Picker
from incubator.viewer.state import State

# The status bar, and the message above it.

STATUS_HEIGHT = 26
_MARGIN, _SPACE, _WIDEST_RULE = 10, 24, 260


def draw_status(canvas: Canvas, state: State, hint: str) -> None:
    whole, pattern = canvas.rect, state.pattern
    bar = pygame.Rect(0, whole.height - STATUS_HEIGHT, whole.width, STATUS_HEIGHT)
    canvas.fill(BAR, bar)
    facts = (
        _("Generation {count}").format(count=number(pattern.generation)),
        _("Population {count}").format(count=number(state.scene.population)),
        shortened(str(pattern.rule.name or pattern.rule), _WIDEST_RULE) + str(pattern.topology),
    )
    x, y = _MARGIN, bar.centery + 1
    for fact in facts:
        x = canvas.put(label(fact), midleft=(x, y)).right + _SPACE
    right = label(hint or _place_and_scale(state), DIM)
    if x + right.width + _MARGIN < bar.width:
        canvas.put(right, midright=(bar.right - _MARGIN, y))
    if state.message:
        text = label(state.message, TEXT, 22, max(bar.width - 60, 50))
        place = text.get_rect(midbottom=(bar.centerx, bar.top - 20))
        box(canvas, ALARM if state.message_is_error else BAR, place.inflate(28, 18), 8)
        canvas.put(text, topleft=place.topleft)


def _place_and_scale(state: State) -> str:
    view = state.view
    place = "{}, {}     ".format(*state.scene.editable(state.active)) if state.active else ""
    if view.shrink > 1:
        return place + _("{count} cells a pixel").format(count=number(view.shrink))
    return f"{place}{view.pitch} px"


# The help: the rule in words, and the keys.

_HELP_WIDTH, _KEYS_WIDTH, _HELP_PADDING, _HELP_LINE = 680, 220, 20, 19


def _keys() -> list[tuple[str, str]]:
    return [
        (_("Space"), _("Run or pause")),
        (_("Enter"), _("One generation, while paused")),
        ("Ctrl+Z, Ctrl+Y", _("Undo, redo")),
        (_("Click, drag"), _("Paint with the brush, or put the stamp down")),
        (_("Mouse, arrows"), _("Move the active cell")),
        ("T", _("Toggle the active cell, or stamp on it")),
        (_("S, 1 to 9, [ and ]"), _("Choose the state to paint")),
        ("P", _("Choose a pattern to stamp")),
        ("> <, X Y", _("Turn the stamp, flip it")),
        ("L", _("Change the rule")),
        ("O", _("Open a pattern. You can also drop a file on the window")),
        ("D", _("Show or leave the spacetime diagram of a row")),
        (_("Wheel, + and -"), _("Zoom")),
        (_("Right drag"), _("Pan")),
        ("F, M", _("Fit the pattern in the window, keep it in the middle")),
        ("R, W, C", _("Reload the input, write the output, clear")),
        ("H", _("Show or hide this help")),
        (_("Esc"), _("Close the help or a list, or put the stamp away; else quit")),
        ("Ctrl+Q, Ctrl+W", _("Quit")),
    ]


def print_help(rule: Rule) -> None:
    for keys, action in _keys():
        console.urgent(f"{keys:25}{action}")
    console.urgent(_("{name}: {text}").format(name=rule, text=in_words(rule, _)))


def draw_help(canvas: Canvas, area: pygame.Rect, rule: Rule) -> None:
    name, keys = shortened(str(rule.name or rule), _HELP_WIDTH // 2), _keys()
    words = label(
        _("{name}: {text}").format(name=name, text=in_words(rule, _)), TEXT, 21, _HELP_WIDTH
    )
    inside = pygame.Rect(0, 0, _HELP_WIDTH, words.height + _HELP_LINE * (len(keys) + 1))
    inside.center = area.center
    box(canvas, BAR, inside.inflate(2 * _HELP_PADDING, 2 * _HELP_PADDING), 10)
    canvas.put(words, topleft=inside.topleft)
    for line, (key, action) in enumerate(keys, 1):
        y = inside.top + words.height + _HELP_LINE * line
        canvas.put(label(key), topleft=(inside.left, y))
        canvas.put(label(action, DIM), topleft=(inside.left + _KEYS_WIDTH, y))


# A picker: where its rows are, and how it is drawn.

_PICKER_WIDTH, _PICKER_PADDING, _PICKER_LINE = 560, 16, 22
_FIELD_TOP, _FIELD_HEIGHT, _LIST_TOP, _FOOT = 40, 30, 78, 34


def picker_rect(window_width: int) -> pygame.Rect:
    height = _LIST_TOP + ROWS_SHOWN * _PICKER_LINE + _FOOT
    return pygame.Rect(
        (window_width - _PICKER_WIDTH) // 2, toolbar.HEIGHT + 10, _PICKER_WIDTH, height
    )


def _row_rects(picker: Picker, panel: pygame.Rect) -> dict[int, pygame.Rect]:
    """The place of each row that is shown."""
    first = pygame.Rect(
        panel.left + _PICKER_PADDING,
        panel.top + _LIST_TOP,
        _PICKER_WIDTH - 2 * _PICKER_PADDING,
        _PICKER_LINE,
    )
    shown = range(len(picker.rows))[picker.first_shown :][:ROWS_SHOWN]
    return {row: first.move(0, line * _PICKER_LINE) for line, row in enumerate(shown)}


def picker_row_at(picker: Picker, window_width: int, position: tuple[int, int]) -> int | None:
    places = _row_rects(picker, picker_rect(window_width))
    return next((row for row, place in places.items() if place.collidepoint(position)), None)


def draw_picker(canvas: Canvas, picker: Picker, colours: list[list[int]]) -> None:
    panel, rows = picker_rect(canvas.rect.width), picker.rows
    left, width = panel.left + _PICKER_PADDING, _PICKER_WIDTH - 2 * _PICKER_PADDING
    box(canvas, BAR, panel, 10)
    canvas.put(label(picker.title), topleft=(left, panel.top + _PICKER_PADDING))

    field = pygame.Rect(left, panel.top + _FIELD_TOP, width, _FIELD_HEIGHT)
    box(canvas, BUTTON, field)
    text = label(shortened(picker.text, width - 24, keeps_end=True))
    typed = canvas.put(text, midleft=(left + 8, field.centery + 1))
    canvas.fill(TEXT, (typed.right + 1, field.top + 7, 2, field.height - 14))

    for row, place in _row_rects(picker, panel).items():
        choice, is_highlighted, y = rows[row], row == picker.highlighted, place.centery + 1
        if is_highlighted:
            box(canvas, ACCENT, place, 4)
        if choice.state is not None:
            swatch = pygame.Rect(left + 50, place.top + 4, 60, _PICKER_LINE - 8)
            canvas.fill(HOVER, swatch.inflate(2, 2))
            canvas.fill(colours[min(choice.state, LAST_STATE)], swatch)
        detail = label(shortened(choice.detail, width // 2), TEXT if is_highlighted else DIM)
        canvas.put(detail, midright=(place.right - 8, y))
        name = shortened(choice.name, width - detail.width - 32)
        canvas.put(label(name), midleft=(left + 8, y))
    if len(rows) > ROWS_SHOWN:
        step = ROWS_SHOWN * _PICKER_LINE / len(rows)
        top = panel.top + _LIST_TOP + round(picker.first_shown * step)
        canvas.fill(HOVER, (panel.right - 11, top, 5, round(ROWS_SHOWN * step)))
    keys = label(_("Enter or a click chooses. Esc closes."), DIM, 18)
    canvas.put(keys, midleft=(left, panel.bottom - _FOOT // 2))
