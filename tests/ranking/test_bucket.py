import pytest
from django.core.files.storage import default_storage

from ranking import analysis, pictures
from ranking.models import Picture
from tests.support.pictures import photo
from tests.support.servers import S3, new_bucket


def test_a_bucket_that_is_away_is_no_pictures_fault_and_a_missing_file_is_told_apart(db, settings, monkeypatch):
    def use(bucket):
        options = {"bucket_name": bucket, "endpoint_url": server.url}
        settings.STORAGES = {
            **settings.STORAGES,
            "default": {"BACKEND": "ranking.bucket.BucketStorage", "OPTIONS": options},
        }

    with S3() as server:
        variables = new_bucket(server.url)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        use(variables["PHOTODESK_S3_BUCKET"])
        assert pictures.store(photo(1)).read() == photo(1)
        with pytest.raises(FileNotFoundError):
            default_storage.open("absent")

        use("mistyped")
        for step in (analysis.analyse_next, lambda: pictures.store(photo(2)), lambda: default_storage.listdir("")):
            with pytest.raises(OSError, match="^PHOTODESK_S3_BUCKET cannot be used: .*NoSuchBucket"):
                step()
    assert Picture.objects.values_list("state", "attempts").get() == ("waiting", 0)
