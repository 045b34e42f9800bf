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
    words = last_command(line)
    has_cell_size = bool({"-c", "--cell-size"} & {*words})
    return {
        "statuses": statuses,
        "out": out and as_recorded(out, words),
        "files": {name: facts_of(folder / name, has_cell_size) for name in changed},
    }


def as_recorded(out, words):
    if words[0] == "analyze" and "--json" in words:
        return out
    is_for_people = words[0] in ("rules", "patterns", "watch", "analyze")
    return "text for people" if is_for_people else shortened(out)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def facts_of(path, has_cell_size):
    if not path.exists():
        return None
    if path.name == "plot.svg":
        return ElementTree.parse(path).getroot().tag
    if path.suffix in (".png", ".gif"):
        with Image.open(path) as picture:
            return picture.format if path.stem == "plot" else picture_facts(picture, has_cell_size)
    if path.suffix == ".json":
        return json.loads(path.read_bytes())
    data = path.read_bytes()
    return shortened((gzip.decompress(data) if path.suffix == ".gz" else data).decode())


def picture_facts(picture, has_cell_size):
    """The docs give a picture's size only for a given cell size."""
    durations = [frame.info.get("duration", 0) for frame in ImageSequence.Iterator(picture)]
    facts = {"format": picture.format, "frames": len(durations), "milliseconds": sum(durations)}
    return facts | {"size": list(picture.size)} if has_cell_size else facts


def shortened(text):
    return text if len(text) <= LONGEST_TEXT else f"{text[:200]}... {digest(text.encode())}"


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]
