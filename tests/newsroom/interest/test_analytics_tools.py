"""Exports as Google Analytics, Matomo and Plausible write them."""

import io

import pytest

from newsroom.interest.analytics import open_export, read_export
from newsroom.models import Article
from tests.support.analytics import take


def ga4(start, end, views):
    comments = f"# -----\n# Pages and screens\n# -----\n# \n# Start date: {start}\n# End date: {end}\n"
    return f"{comments}Page path and screen class,Views,labels\n/a,{views},car\n"


def counts(text, codec="utf-8"):
    [articles] = read_export(open_export(io.BytesIO(text.encode(codec)), "e.csv"), "Courier").publishers.values()
    return {key: (record.labels, record.counts) for key, record in articles.items()}


@pytest.mark.parametrize(
    "header",
    [
        "Page title and screen name,Users,Views,labels",
        "Label,Unique Pageviews,Pageviews,tags",
        "name,visitors,pageviews,labels",
    ],
)
def test_each_tools_page_column_is_found(header):
    assert counts(f"{header}\n/é,4,9,car\n", "utf-16") == {"/é": ("car", {"/": 9})}


def test_an_explorations_total_is_skipped_and_its_period_read():
    text = "# ---\n# Free form\n# 20240301-20240331\n# Exported 2024-05-06\n# ---\n\n"
    text += "Page path,labels,Views\n,,9,Grand total\n/a,car,9\n"
    assert counts(text) == {"/a": ("car", {"2024-03-01..2024-03-31/": 9})}


def test_each_section_of_a_report_has_its_own_period():
    text = ga4(20240301, 20240331, 9) + "\n" + ga4(20240401, 20240401, 2)
    assert counts(text) == {"/a": ("car", {"2024-03-01..2024-03-31/": 9, "2024-04-01/": 2})}


@pytest.mark.django_db
def test_months_add_up_and_a_longer_period_replaces_those_within_it():
    assert str(take(ga4(20240301, 20240331, 100))).endswith("Read as UTF-8.")
    take(ga4(20240401, 20240410, 10))
    assert Article.objects.get().impressions == 110
    take(ga4(20240401, 20240430, 30))
    assert Article.objects.get().impressions == 130
