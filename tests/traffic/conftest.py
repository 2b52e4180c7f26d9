import importlib.util

import pytest

from rllib_pareto.traffic.scenario import datasets


@pytest.fixture
def cityflow():
    if importlib.util.find_spec("cityflow") is None:
        pytest.skip("the optional cityflow package is not installed")


def pytest_generate_tests(metafunc):
    """A `cityflow_exact` test's figures follow from CityFlow's own car following, random numbers or API."""
    if "engine" in metafunc.fixturenames:
        others = [] if metafunc.definition.get_closest_marker("cityflow_exact") else ["sumo"]
        metafunc.parametrize("engine", ["builtin", "cityflow", *others], indirect=True)


@pytest.fixture
def engine(request):
    if request.param == "cityflow":
        request.getfixturevalue("cityflow")
    return request.param


@pytest.fixture
def reference():
    """The folders of public scenarios and their CityFlow traces, by name."""
    folders = datasets.local_folders()
    if not any(folder.joinpath("fixed.json.gz").exists() for folder in folders.values()):
        pytest.skip(f"{datasets.DATA_VARIABLE} does not name a folder of scenarios with CityFlow traces")
    return folders
