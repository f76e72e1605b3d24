"""How far voters agree with one another."""

from collections.abc import Iterable


def krippendorff_alpha(tallies: Iterable[tuple[int, int]]) -> float | None:
    """Alpha for yes/no answers, from each item's (yes, no) counts: 1 is full agreement and 0 is chance.

    None where it is undefined: no item has two votes, or every vote is the same.
    """
    paired = [(yes, no) for yes, no in tallies if yes + no >= 2]
    all_yes = sum(yes for yes, _ in paired)
    all_no = sum(no for _, no in paired)
    if not all_yes or not all_no:
        return None
    observed = sum(yes * no / (yes + no - 1) for yes, no in paired)
    expected = all_yes * all_no / (all_yes + all_no - 1)
    return 1 - observed / expected
