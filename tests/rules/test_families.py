"""What LifeViewer, CAViewer and Golly made of small inputs in each family of rules."""

import json

from incubator.rules import catalogue
from tests.support.peers import CORPUS, needs_corpus, shape


@needs_corpus
def test_what_other_programs_made_of_small_inputs(incubate):
    cases = json.loads((CORPUS.parent / "families.json").read_text())
    passed = 0
    for case in cases:
        result = incubate("--to rle", *case["options"], stdin=case["input"])
        if any(
            f"{family} is not supported" in result.err for family in catalogue.UNSUPPORTED.values()
        ):
            continue
        assert result.status == 0, (case["name"], result.err)
        assert shape(result.out) == shape(case["cells"]), case["name"]
        passed += 1
    assert passed >= 11
