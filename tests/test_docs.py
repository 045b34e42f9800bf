"""The examples in the manual run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.peers import needs_unix

ROOT = Path(__file__).parent.parent
PAGES = sorted(ROOT.glob("docs/*.md"))


def blocks(language, pages=PAGES):
    found = (
        (page, re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8")))
        for page in pages
    )
    return [pytest.param(block, id=page.name) for page, texts in found for block in texts]


@pytest.mark.parametrize("code", blocks("python", [ROOT / "README.md", *PAGES]))
def test_python_examples(code, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


@needs_unix
@pytest.mark.parametrize("script", blocks("sh"))
def test_shell_examples(script, tmp_path):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *PAGES]:
        for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page, target)
            if anchor:
                headings = re.findall("(?m)^#+ (.*)", linked.read_text())
                assert anchor in [re.sub(r"\W+", "-", text.lower()) for text in headings], (
                    page,
                    anchor,
                )
