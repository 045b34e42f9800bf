import csv
import subprocess
import threading
from pathlib import Path

import pytest

import incubator
from incubator import advance, dumps, named
from tests.support.peers import INCUBATE

GLIDER, BLOCK = (dumps(named(name)) for name in ("glider", "block"))
BAD = "x = 1, y = 1\no?!\n"


def later(name):
    return dumps(advance(named(name), 8))


def test_several_files_with_a_bad_one_among_them(incubate):
    for name, text in {"a.rle": GLIDER, "bad.rle": BAD, "é b.v2.rle": BLOCK}.items():
        Path(name).write_text(text)
    Path("out").mkdir()
    result = incubate("a.rle bad.rle missing.rle -n 8 -o out/{name}.rle", "é b.v2.rle")
    assert (result.status, result.err.count("\n"), "bad.rle:2:2" in result.err) == (1, 2, True)
    written = {path.name: path.read_text() for path in Path("out").iterdir()}
    assert written == {"a.rle": later("glider"), "é b.v2.rle": later("block")}


def test_many_patterns_in_one_stream(incubate):
    result = incubate("--many -n 8", stdin=GLIDER + BAD + BLOCK)
    assert (result.status, result.out) == (1, later("glider") + later("block"))
    assert "stdin:8:2" in result.err
    assert incubate("--many -n 8 -o {name}.rle", stdin="3o!\n" + GLIDER + BLOCK).status == 0
    assert Path("stdin-3.rle").read_text() == later("block")


def test_files_joined_with_no_line_end(incubate):
    for second in (BLOCK, dumps(named("block"), bare=True)):
        joined = incubate("--many", stdin=GLIDER.rstrip() + second)
        assert joined == incubate("--many", stdin=GLIDER + second)


def test_results_come_while_the_input_is_still_open():
    command = [*INCUBATE, "-q", "--many", "-n", "8"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        watchdog = threading.Timer(100, process.kill)
        watchdog.start()
        for name in ("glider", "block"):
            process.stdin.write(dumps(named(name)))
            process.stdin.flush()
            assert process.stdout.read(len(later(name))) == later(name)
        watchdog.cancel()
    assert process.returncode == 0


def test_a_series_can_be_read_back(incubate):
    series = incubate("-p glider -n 4 --every 2").out
    assert incubate("--many", stdin=series).out == series


def test_a_second_pattern_without_many(incubate):
    on_stdin = incubate("", stdin=GLIDER + BLOCK)
    assert (on_stdin.status, on_stdin.out, "--many" in on_stdin.err) == (1, "", True)
    Path("two.rle").write_text(GLIDER + BLOCK)
    in_a_file = incubate("two.rle")
    assert (in_a_file.status, in_a_file.out, "warning: two.rle:7" in in_a_file.err) == (
        0,
        GLIDER,
        True,
    )


@pytest.mark.parametrize("options", ["-f two.rle", "-f two.rle --many", "two.rle -o two.rle"])
def test_other_patterns_in_a_file_are_never_lost(incubate, options):
    Path("two.rle").write_text(GLIDER + BLOCK)
    assert incubate(options).status == 1
    assert Path("two.rle").read_text() == GLIDER + BLOCK


def test_two_results_never_share_a_file(incubate):
    for folder, text in (("a", GLIDER), ("b", BLOCK)):
        Path(folder).mkdir()
        Path(folder, "x.rle").write_text(text)
    assert incubate("a/x.rle b/x.rle -o out.rle").status == 2
    assert incubate("a/x.rle b/x.rle -o {name}.rle").status == 1
    assert incubate("--many -o out.rle", stdin=GLIDER + BLOCK).status == 1
    assert incubate("a/x.rle b/x.rle -o b/{name}.rle").status == 1
    assert [Path(name).read_text() for name in ("x.rle", "out.rle", "b/x.rle")] == [
        GLIDER,
        GLIDER,
        BLOCK,
    ]


@pytest.mark.parametrize(
    "job",
    [
        "a.rle g2.rle -n 100 -o {name}.rle",
        "a.rle -o {name}.rle",
        "g2.rle -n 4 -o g{gen}.rle",
        "a.rle --add g2.rle -o g2.rle",
        "a.rle g2.rle -o link.rle --to npy",
        "a.rle --stats link.rle",
        "a.rle --stats W.rule",
        "a.rle -R W -o W.rule --to rle",
        "analyze a.rle -o a.rle",
        "sweep -R W -o W.rule",
        "sweep --rules list.txt -o list.txt",
        "search -i a.rle -o a.rle",
    ],
)
def test_no_output_lands_on_a_file_that_is_read(incubate, job):
    texts = {"a.rle": GLIDER.replace("B3/S23", "W"), "g2.rle": BLOCK, "list.txt": "Life"}
    texts["W.rule"] = incubator.Rule.parse("HighLife").export()
    for name, text in texts.items():
        Path(name).write_text(text)
    Path("link.rle").symlink_to("a.rle")
    assert incubate(job).status in (1, 2)
    assert {p.name: p.read_text() for p in Path().iterdir() if not p.is_symlink()} == texts


def test_a_pattern_may_be_given_its_own_name(incubate):
    Path("a.rle").write_text(GLIDER)
    assert incubate("a.rle -n 8 -o ./a.rle") == (0, "", "")
    assert Path("a.rle").read_text() == later("glider")


def test_a_missing_folder_is_one_error(incubate):
    result = incubate("a.rle b.rle -o out/{name}.rle")
    assert (result.status, result.err.count("\n"), "does not exist" in result.err) == (1, 1, True)


def test_wildcards_need_no_shell(incubate):
    for name in ("b[1].rle", "a[1].rle", "c.cells"):
        Path(name).write_text("3o!")
    names = [row.split(",")[0] for row in incubate("*[1].rle -i ?.cells --stats -").out.split()]
    assert names == ["name", "c", "a[1]", "b[1]"]
    assert "of 2 files" in incubate("check *.rle").err
    assert "*.mc: cannot read it" in incubate("*.mc").err


def test_names_stay_text_in_a_table(incubate):
    for name in ('=1+1,"x".rle', "b.rle"):
        Path(name).write_text(BLOCK)
    rows = list(csv.reader(incubate('=1+1,"x".rle b.rle --stats -').out.splitlines()))
    assert [row[:3] for row in rows] == [
        ["name", "generation", "population"],
        ['\'=1+1,"x"', "0", "4"],
        ["b", "0", "4"],
    ]


def test_names_and_contents_stay_text_in_messages(incubate):
    name = "[red]a\x1b[2J\n.rle"
    Path(name).write_text("x = 1, y = 1, rule = [bold]\x1b]0;title\x07\no!")
    message = incubate("", name).err
    assert message.startswith("error: [red]a\\x1b[2J\\n.rle:1:22: unknown rule '[bold]\\x1b")
    assert message[:-1].isprintable()


def test_comments_stay_text_on_a_terminal_and_whole_in_a_file(incubate, monkeypatch):
    text = "#C \x1b[2J\nx = 1, y = 1\no!"
    assert incubator.loads(incubate("", stdin=text).out).comments == ("#C \x1b[2J",)
    monkeypatch.setattr("incubator.shell.console.is_terminal", lambda stream: True)
    assert "#C \\x1b[2J\n" in incubate("-i -", stdin=text).out


def _variety():
    soups = [incubator.soup(0.4, 9 + n % 50, 9, seed=n).shift(n**3, -n) for n in range(300)]
    tidy = [dumps(advance(each, n % 3), bare=n % 4 == 0) for n, each in enumerate(soups)]
    odd = [
        "x = 1, y = 1\no!\n",
        "x = 0, y = 0, rule = B3/S23\n!\n",
        "x = 1, y = 1, rule = B3/S23\n3B!\n",
        "x = 1, y = 1, rule = B3/S23\n0o!\n",
        "x = 1, y = 1, rule = B3/S23\n99999o!\n",
        "x = 1, y = 1, rule = B3/S23\n3o99999999999$3o!\n",
        "x = 3, y = 1, rule = B3/S23:T5,5\n3o!\n",
        "x = 3, y = 1, rule = B2/S\n3o!\n",
        "x = 3, y = 1, rule = B3/S23\n3o?!\n",
        "X=3,Y=1,rule=B3/S23\n3o!\n",
        "#P 5 -5\n#C Hi\n#r 23/36\nx = 3, y = 1, rule = B3/S23\n3o!\n",
        f"#CXRLE Pos={2**60 - 2},0\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n",
        f"#CXRLE Pos={2**70},0 Gen={2**70}\nx = 3, y = 1, rule = B3/S23\n3o!\n",
    ]
    return "".join(tidy[:20] + odd + tidy[20:] + ["#CXRLE Gen=x\n" + odd[0]] + tidy[:3])


@pytest.mark.parametrize(
    "options", ["", "-n 31", "-n 31 --bare", "-n 9 -R /2/3", "-n 3 -R B013/S24", "-n 90 -R Gnarl"]
)
def test_batches_give_what_single_runs_give(
    incubate, monkeypatch, calls_to, each_way_to_compile, options
):
    text, batches = _variety(), calls_to("incubator.formats.rle.write_batch")
    batched = incubate(f"--many {options}", stdin=text)
    assert batches or "B0" in options
    monkeypatch.setattr("incubator.jobs.bulk._texts", lambda *_: None)
    assert batched == incubate(f"--many {options}", stdin=text)
    assert (batched.status, batched.out.count("!") > 300) == (1, True)
