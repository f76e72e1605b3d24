import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, which is not part of the repository."""
    folder = Path(os.environ.get("PHOTODESK_SHARED", Path(__file__).parents[2] / "shared")) / "data"
    if not folder.is_dir():
        pytest.skip("real data is absent: set PHOTODESK_SHARED")
    return folder
