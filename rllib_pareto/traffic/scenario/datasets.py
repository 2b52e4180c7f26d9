"""Public data sets. None is shipped: each is downloaded from its origin on first use and checked."""

import logging
import os
from pathlib import Path
from typing import NamedTuple

import pooch

from rllib_pareto.pareto.names import unknown_name

DATA_VARIABLE = "RLLIB_PARETO_DATA"

_GITHUB = "https://raw.githubusercontent.com"
_SAMPLE_CODE = f"{_GITHUB}/traffic-signal-control/sample-code/56d2ecf9fad01870fac69a4b30ed6c4546421096/data"
_EXPLAINABLE = (
    f"{_GITHUB}/LincolnVS/explainable-drl-traffic-lights/5a7463c7121b053c071e9719901d217d23a5ec04/envs"
)
_COORDLIGHT = f"{_GITHUB}/marmotlab/CoordLight/be41b848a743cfa4a2814792cf3455dacd13bb36/Network/Cityflow_map"
_COLIGHT = "Wei et al., CoLight: Learning Network-level Cooperation for Traffic Signal Control, CIKM 2019"
_OPEN_DATA_CITATION = (
    f"Wei, Zheng, Gayah and Li, A Survey on Traffic Signal Control Methods, arXiv:1904.08117; {_COLIGHT}; "
    "Zheng et al., Learning Phase Competition for Traffic Signal Control, CIKM 2019"
)
_JINAN_CITATION = (
    "Schreiber, Alegre, Bazzan and Ramos, On the Explainability and Expressiveness of Function Approximation "
    f"Methods in RL-Based Traffic Signal Control, IJCNN 2022; {_COLIGHT}"
)


class Download(NamedTuple):
    url: str
    sha256: str


class Dataset(NamedTuple):
    description: str
    roadnet: Download
    flow: Download
    citation: str


_HANGZHOU_1X1 = f"{_SAMPLE_CODE}/hangzhou_1x1_bc-tyc_18041608_1h"
_HANGZHOU_4X4 = f"{_SAMPLE_CODE}/hangzhou_4x4_gudang_18041610_1h"
_HANGZHOU_ROADNET = Download(
    f"{_HANGZHOU_4X4}/roadnet_4X4.json", "11e2fe89f632e43e81f56ea87a308d544b66f9c5af8a410e16149668d6d376c1"
)
_JINAN_ROADNET = Download(
    f"{_EXPLAINABLE}/jinan_3x4/jinan/roadnet.json",
    "55abc036ac4ac48705301f4cf46ea80d8d88a82abb9ed68404bedb96eb3cf81d",
)

DATASETS = {
    "hangzhou_1x1": Dataset(
        "Hangzhou, one intersection, one hour",
        Download(
            f"{_HANGZHOU_1X1}/roadnet.json",
            "6edf9fa0b570ba97a4d2993bc42615d71cc90c07f49766039b003673225be30f",
        ),
        Download(
            f"{_HANGZHOU_1X1}/flow.json", "f0f661400a069b93035008b9f0d7a49c9b1294bbf0d986a1b1ccba296dcbc4be"
        ),
        _OPEN_DATA_CITATION,
    ),
    "hangzhou_4x4": Dataset(
        "Hangzhou, 16 intersections, one hour",
        _HANGZHOU_ROADNET,
        Download(
            f"{_HANGZHOU_4X4}/hangzhou_4x4_gudang_18041610_1h.json",
            "595a6140e6649efe5be1b274eb8b03e8c4029e517c9ac2ad53c9ea556a414213",
        ),
        _OPEN_DATA_CITATION,
    ),
    "hangzhou_4x4_2": Dataset(
        "The same roads, a busier hour",
        _HANGZHOU_ROADNET,
        Download(
            f"{_COORDLIGHT}/Hangzhou/4_4/anon_4_4_hangzhou_real_5816.json",
            "e9b9e31e9a9a5f59d1a668b242319c3ef69f1ab724e2f2b618ed4886cc1a7a9c",
        ),
        _OPEN_DATA_CITATION,
    ),
    "jinan_3x4": Dataset(
        "Jinan, 12 intersections, one hour",
        _JINAN_ROADNET,
        Download(
            f"{_EXPLAINABLE}/jinan_3x4/jinan/flow.json",
            "233739633ef0b637125cb304dfffff9488503bac6e6861ca39243cc8ffdcebd5",
        ),
        _JINAN_CITATION,
    ),
    "jinan_3x4_2": Dataset(
        "The same roads, a second hour",
        _JINAN_ROADNET,
        Download(
            f"{_COORDLIGHT}/Jinan/3_4/anon_3_4_jinan_real_2000.json",
            "d0931c1b759479f9e748d69c16414020bfba03d555dcc6cdf7223a0c18cb9e69",
        ),
        _JINAN_CITATION,
    ),
    "jinan_3x4_3": Dataset(
        "The same roads, a third hour",
        _JINAN_ROADNET,
        Download(
            f"{_COORDLIGHT}/Jinan/3_4/anon_3_4_jinan_real_2500.json",
            "4245107cc7ce91b9699519f2c1258be4397e83291080a43cb0b93479557739cd",
        ),
        _JINAN_CITATION,
    ),
    "manhattan_16x3": Dataset(
        "Manhattan, 48 intersections, one hour",
        Download(
            f"{_SAMPLE_CODE}/manhattan_16x3/roadnet_16_3.json",
            "918fe133b050f4c6163252cc966fa0049b7e02edca4af15527adecd836e5098c",
        ),
        Download(
            f"{_SAMPLE_CODE}/manhattan_16x3/anon_16_3_newyork_real.json",
            "f8cbaaaef00f172f6d310807c61584f104ff13b8430b092ddc34636cfc13ccd4",
        ),
        _OPEN_DATA_CITATION,
    ),
    "los_angeles_1x4": Dataset(
        "Los Angeles, one street, arrivals for 32 minutes",
        Download(
            f"{_SAMPLE_CODE}/LA_1x4/roadnet_LA.json",
            "2a354ef909c5ac8b9ee24770afc62058f2e2ee9733d6492a61eeaef5f2d81c92",
        ),
        Download(
            f"{_SAMPLE_CODE}/LA_1x4/LA.json",
            "60d00b06111d63530302f2b401cd753686d73f8c44e0c30434bfc14295520180",
        ),
        _OPEN_DATA_CITATION,
    ),
    "atlanta_1x5": Dataset(
        "Atlanta, one street, arrivals for 15 minutes",
        Download(
            f"{_SAMPLE_CODE}/atlanta_1x5/roadnet_atlanta.json",
            "8dcfccefb46c1cf577d91f81f9a4e2443f8dbb7286f4a292f0c5fe80856fc9d1",
        ),
        Download(
            f"{_SAMPLE_CODE}/atlanta_1x5/atlanta.json",
            "2aac75a6755d2af61f39a463610d4cad1baac7b25ef3ee37e1f2a4d270bec128",
        ),
        _OPEN_DATA_CITATION,
    ),
}


def local_folders() -> dict[str, Path]:
    """The scenario folders under $RLLIB_PARETO_DATA, by name."""
    root = os.environ.get(DATA_VARIABLE)
    return {path.name: path for path in sorted(Path(root).expanduser().glob("*/"))} if root else {}


def cache_folder(name: str) -> Path:
    return Path(pooch.os_cache("rllib_pareto")) / name


def is_downloaded(name: str) -> bool:
    return all((cache_folder(name) / file).is_file() for file in ("roadnet.json", "flow.json"))


def fetch(name: str) -> Path:
    """The folder that holds a named scenario, downloading it if need be."""
    local = local_folders()
    if name in local:
        return local[name]
    if name not in DATASETS:
        raise unknown_name("scenario (a data set, a folder or a config file)", name, [*(DATASETS | local)])
    dataset, is_new = DATASETS[name], not is_downloaded(name)
    for file, download in (("roadnet.json", dataset.roadnet), ("flow.json", dataset.flow)):
        try:
            pooch.retrieve(download.url, f"sha256:{download.sha256}", fname=file, path=cache_folder(name))
        except (OSError, ValueError) as error:
            raise OSError(
                f"Cannot download {download.url}: {error}. To work offline, put roadnet.json and flow.json "
                f"in a folder called {name}, and set {DATA_VARIABLE} to the folder above it."
            ) from None
    if is_new:
        logging.getLogger(__name__).warning("Downloaded %s. Please cite: %s.", name, dataset.citation)
    return cache_folder(name)
