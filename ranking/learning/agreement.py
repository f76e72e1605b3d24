"""How far voters agree with one another."""

from collections.abc import Mapping


def krippendorff_alpha(tallies: Mapping[tuple[int, int], int]) -> float | None:
    """Alpha for yes/no answers, from how many items have each (yes, no) count: 1 is full agreement and 0 is chance.

    None where it is undefined: no item has two votes, or every vote is the same.
    """
    paired = [(yes, no, items) for (yes, no), items in tallies.items() if yes + no >= 2]
    all_yes = sum(items * yes for yes, _, items in paired)
    all_no = sum(items * no for _, no, items in paired)
    if not all_yes or not all_no:
        return None
    observed = sum(items * yes * no / (yes + no - 1) for yes, no, items in paired)
    expected = all_yes * all_no / (all_yes + all_no - 1)
    return 1 - observed / expected
