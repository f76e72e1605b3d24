import pytest

from tests.support.analytics import labelled
from tests.support.servers import wait_for
from tests.support.site import Site


@pytest.mark.slow
def test_running_workers_train_an_uploaded_publisher(tmp_path):
    with Site(tmp_path, PHOTODESK_JOBS="1") as site:
        site.start()
        client = site.join()
        (publisher,) = client.post("/api/analytics/", files={"file": ("export.csv", labelled())}).json()["publishers"]
        address = f"/api/publishers/{publisher['id']}/"
        wait_for(lambda: not client.get(address).json()["learning"], what="training", every=0.5)
        assert client.get(address).json()["method"] in ("labels", "blend")
