"""How far voters agree with one another."""

from collections import Counter
from collections.abc import Iterable


def krippendorff_alpha(tallies: Iterable[tuple[int, int]]) -> float | None:
    """Alpha for yes/no answers, from each item's (yes, no) counts: 1 is full agreement and 0 is chance.

    None where it is undefined: no item has two votes, or every vote is the same.
    """
    paired = [(yes, no, items) for (yes, no), items in Counter(tallies).items() if yes + no >= 2]
    all_yes = sum(items * yes for yes, _, items in paired)
    all_no = sum(items * no for _, no, items in paired)
    if not all_yes or not all_no:
        return None
    observed = sum(items * yes * no / (yes + no - 1) for yes, no, items in paired)
    expected = all_yes * all_no / (all_yes + all_no - 1)
    return 1 - observed / expected
