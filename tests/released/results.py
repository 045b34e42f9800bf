"""Running a line of commands.txt, and putting what it gave in the form that is recorded."""

import gzip
import hashlib
import json
import re
import shlex
import shutil
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image, ImageSequence

from tests.released.typed import TYPED

HERE = Path(__file__).parent
FILES = HERE / "files"
RECORD = HERE / "recorded.json"
LINES = [
    line for line in (HERE / "commands.txt").read_text().splitlines() if line[:1] not in ("", "#")
]
SCREEN = {"COLUMNS": "60", "LINES": "8"}  # For `watch`.
UNSET = ["INCUBATOR_RULES", "FORCE_COLOR", "TTY_COMPATIBLE"]
LONGEST_TEXT = 1000


@cache
def recorded():
    return json.loads(RECORD.read_text(encoding="utf-8"))


def furnish(folder, line):
    for name in {*line.split(), "Epidemic.rule"}:
        if name in TYPED:
            (folder / name).write_bytes(TYPED[name].encode())
        elif "/" not in name and (FILES / name).is_file():
            shutil.copy(FILES / name, folder)


def last_command(line):
    return shlex.split(re.split(" [|;] ", line)[-1])


def result_of(line, folder, run):
    """`run(words, stdin)` runs one command in the folder, and gives its status and stdout."""
    furnish(folder, line)
    before, statuses = contents(folder), []
    for pipeline in line.split(" ; "):
        out = ""
        for command in pipeline.split(" | "):
            status, out = run(shlex.split(command), out)
            statuses.append(status)
    after = contents(folder)
    changed = sorted(name for name in before | after if before.get(name) != after.get(name))
    may_grow = last_command(line)[0] in ("rules", "patterns", "analyze") and "--export" not in line
    return {
        "statuses": statuses,
        "out": out if may_grow else shortened(out),
        "files": {name: facts_of(folder / name) for name in changed},
    }


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def facts_of(path):
    if not path.exists():
        return None
    if path.name == "plot.svg":
        return ElementTree.parse(path).getroot().tag
    if path.suffix in (".png", ".gif"):
        with Image.open(path) as picture:
            return picture.format if path.stem == "plot" else picture_facts(picture)
    if path.suffix == ".json":
        return json.loads(path.read_bytes())
    data = path.read_bytes()
    return shortened((gzip.decompress(data) if path.suffix == ".gz" else data).decode())


def picture_facts(picture):
    """What is seen, whichever way it was encoded."""
    frames = [
        (frame.convert("RGB"), frame.info.get("duration", 0))
        for frame in ImageSequence.Iterator(picture)
    ]
    return {
        "format": picture.format,
        "size": list(picture.size),
        "frames": len(frames),
        "milliseconds": sum(duration for _, duration in frames),
        "colours": {bytes(colour).hex(): count for count, colour in frames[0][0].getcolors()},
        "pixels": digest(b"".join(frame.tobytes() for frame, _ in frames)),
    }


def shortened(text):
    return text if len(text) <= LONGEST_TEXT else f"{text[:200]}... {digest(text.encode())}"


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]
