"""The window runs on SDL's dummy driver, unless SDL_VIDEODRIVER names another."""

import os
import time
from collections.abc import Iterator
from contextlib import closing

import incubator
from benchmarks.harness import Row, incubate, medians, over, sized, under
from incubator.jobs.sources import Input
from incubator.render.look import Look
from incubator.viewer.scene import Document, Scene
from incubator.viewer.state import FASTEST_RATE, State

TITLE = "Pictures and the viewer"
FRAMES = sized(200, 3)


def rows() -> Iterator[Row]:
    (gif,) = medians(lambda: incubate(f"-p gosper-glider-gun -n {sized(299, 2)} -o gun.gif"))
    yield under("A 300-frame GIF of the Gosper gun, whole process", gif, 2)

    start = incubator.soup(0.5, sized(2048, 64), seed=1, topology="torus")
    for zoom, notches in (("zoomed out", 0), ("zoomed in", 12)):
        with closing(opened(start)) as window:
            window.state.zoom(notches, (640, 480))
            rate = new_frames_a_second(window)
        yield over(f"A running 2048² soup in 1280×960, {zoom}", rate, 60, "frames/s")

    heavy = incubator.soup(0.5, sized(16384, 64), seed=1, topology="torus")
    with closing(opened(heavy)) as window:
        yield under(
            "The slowest answer to input, 16384² soup at full speed",
            slowest_answer(window),
            100,
            "ms",
        )


def opened(start: incubator.Pattern):
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from incubator.viewer import window

    window.start_display(needs_screen=False)
    scene = Scene(start, Document(Input("soup", lambda: start)))
    shown = window.Window(State(scene, Look(update_rate=60), (1280, 960)))
    shown.state.step()
    shown.show_frame(0, timeout=None)
    shown.state.toggle_running()
    return shown


def new_frames_a_second(window) -> float:
    """With no cap on the loop, and each frame waiting for its own generation and picture."""
    window.show_frame(1 / 60, timeout=None)
    first, began = window.state.pattern.generation, time.perf_counter()
    for _ in range(FRAMES):
        window.show_frame(1 / 60, timeout=None)
    return min(FRAMES, window.state.pattern.generation - first) / (time.perf_counter() - began)


def slowest_answer(window) -> float:
    """From a key's press to the end of the frame that shows it, plus the wait for that frame."""
    import pygame

    window.state.rate = FASTEST_RATE
    slowest = 0.0
    for number in range(sized(300, 3)):
        began = time.perf_counter()
        key = (pygame.K_RIGHT, pygame.K_MINUS, pygame.K_EQUALS)[number % 3]
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key))
        window.show_frame(1 / 60)
        slowest = max(slowest, time.perf_counter() - began)
    return 1000 * (slowest + max(slowest, 1 / 60))
