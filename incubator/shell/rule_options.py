"""The options that name many rules, for `sweep` and `analyze`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, NamedTuple

from incubator.errors import ArgumentError
from incubator.jobs.sources import read_text
from incubator.pattern import widened_for
from incubator.shell import values
from incubator.shell.options import GRID, flag
from incubator.shell.start import typed_rule

if TYPE_CHECKING:
    from incubator.jobs.rule_lists import Entry, RuleList


class ManyRules(NamedTuple):
    rules_file: Annotated[
        str | None, flag(GRID, "--rules", "A rule a line; # starts a comment.", "FILE")
    ] = None
    rule_range: Annotated[
        tuple[str, str] | None,
        flag(GRID, "--rule-range", "Every rule between two: B3/S23 B3678/S0235678.", "MIN MAX"),
    ] = None
    sample: Annotated[
        str | None, flag(GRID, "--sample", "Only so many of the rules, drawn by --seed.", "N")
    ] = None

    @property
    def are_given(self) -> bool:
        return self.rules_file is not None or self.rule_range is not None

    def sample_size(self) -> int | None:
        if self.sample is not None and not self.are_given:
            raise ArgumentError("--sample goes with --rule-range or --rules")
        return values.optional_count("--sample", self.sample, least=1)

    def after(
        self, typed: Sequence[str], check: "Callable[[Entry], object]" = lambda _: None
    ) -> "RuleList":
        """All of them, after those of -R. `check` raises for a rule that the job cannot run."""
        # Most analyses never need to import these.
        from incubator.jobs.rule_lists import Entry, RuleList, range_between
        from incubator.rules.chance_notation import members_of

        def parse(text: str, beside: str | None = None) -> Entry:
            rule, suffix = typed_rule(text, beside)
            return Entry(rule, suffix and widened_for(rule, suffix), text)

        if self.rules_file == "":
            raise ArgumentError("a file name is empty")
        rules = RuleList(check)
        for text in typed:
            with values.option("`rule`"):
                entries = [*map(parse, members_of(text))]
            for entry in entries:
                rules.add_parsed(entry)
        if self.rules_file is not None:
            rules.add_lines(read_text(self.rules_file), partial(parse, beside=self.rules_file))
        if self.rule_range:
            with values.option("--rule-range"):
                between = range_between(*self.rule_range, parse)
            rules.add_range(*between)
        return rules
