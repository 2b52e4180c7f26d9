"""A local folder stands in for each object store, so that nothing here opens a connection."""

import types
from urllib.parse import unquote, urlsplit

import pyarrow.fs
import pytest

from rllib_pareto import merge_fronts
from rllib_pareto.core.storage import Location
from tests.helpers import SMALL, SMALL_FRONT
from tests.report.runs import logged, really_trained

ENDPOINT = "endpoint_override=store.invalid:9000&scheme=http"


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    def from_uri(uri):
        if "endpoint_override" not in uri:
            raise ValueError(f"Cannot parse URI: '{uri}'")
        return files, "bucket" + unquote(urlsplit(uri).path)

    files = pyarrow.fs.SubTreeFileSystem(str(tmp_path), pyarrow.fs.LocalFileSystem())
    stand_in = types.SimpleNamespace(
        **vars(pyarrow.fs) | {"FileSystem": types.SimpleNamespace(from_uri=from_uri)}
    )
    monkeypatch.setattr("rllib_pareto.core.storage.pyarrow", types.SimpleNamespace(fs=stand_in))
    return tmp_path / "bucket"


def test_a_label_keeps_the_endpoint_and_loses_the_secrets(bucket):
    logged(bucket / "runs/A_0 lr=5%", {1: [[1, 1]]})
    (label,) = merge_fronts(
        f"s3://name:hunter2@bucket/runs/?{ENDPOINT}&secret_key=hunter2&sig=hunter2"
    ).labels
    assert label == f"s3://bucket/runs/A_0%20lr=5%25?{ENDPOINT}"
    assert merge_fronts(label).labels == [label]


def test_a_checkpoint_opens_from_its_label(bucket, ray_session):
    really_trained(bucket, "PQL", env=SMALL)
    label = merge_fronts(f"s3://bucket?{ENDPOINT}").labels[0]
    assert label == f"s3://bucket/PQL_0/checkpoint_000000?{ENDPOINT}"
    assert list(map(tuple, merge_fronts(label).points)) == SMALL_FRONT


@pytest.mark.parametrize(
    "uri", ["s3://name:hunter/2@bucket/runs", f"s3://name:hunter2@bucket/none?{ENDPOINT}"]
)
def test_errors_hold_no_secret(bucket, uri):
    with pytest.raises((ValueError, FileNotFoundError), match="s3://bucket/") as raised:
        merge_fronts(uri)
    assert "hunter" not in str(raised.value)


def test_a_result_of_tune_s_keeps_its_endpoint():
    class S3:
        type_name = "s3"

        def __reduce__(self):
            return None, (
                {"secret_key": "hunter2", "scheme": "http", "endpoint_override": "store.invalid:9000"},
            )

    assert str(Location(S3(), "bucket/runs")) == f"s3://bucket/runs?{ENDPOINT}"
