"""What LifeViewer, CAViewer and Golly made of small inputs in each family of rules."""

import json

from tests.support.peers import CORPUS, needs_corpus, shape


@needs_corpus
def test_what_other_programs_made_of_small_inputs(incubate):
    cases = json.loads((CORPUS.parent / "families.json").read_text())
    assert cases
    for case in cases:
        result = incubate("--to rle", *case["options"], stdin=case["input"])
        assert result.status == 0, (case["name"], result.err)
        assert shape(result.out) == shape(case["cells"]), case["name"]
