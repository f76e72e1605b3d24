"""The benchmarks that write rows straight into the database, and so can break with any new column."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


def run(name, *arguments):
    done = subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(("name", "last"), [("backup", "`delete`"), ("gallery", "`pick`"), ("retraining", "Scoring")])
def test_a_benchmark_runs_to_its_last_figure(name, last):
    assert f"| {last}" in run(name, "--small")


def test_the_night_builds_its_home_and_times_the_site(shared):
    assert "| Its panel" in run("night", "--scale=0.02", "viral")
