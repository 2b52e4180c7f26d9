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
_RESCO = f"{_GITHUB}/Pi-Star-Lab/RESCO/fc65e91f6711d53296dee824e684b201a3e6808d/resco_benchmark/environments"
_RESCO_CITATION = (
    "Ault and Sharon, Reinforcement Learning Benchmarks for Traffic Signal Control, NeurIPS 2021 "
    "Datasets and Benchmarks Track"
)
_RESCO_TERMS = {
    "cologne": "Terms: from TAPASCologne, under CC BY-NC-SA 3.0, so for non-commercial use only.",
    "ingolstadt": "Terms: from InTAS, under the GNU GPL, version 3.",
}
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
    terms: str = ""
    config: Download | None = None  # a SUMO scenario's

    @property
    def files(self) -> dict[str, Download]:
        """By their names in the scenario's folder. A SUMO config refers to the others by their own."""
        if self.config is None:
            return {"roadnet.json": self.roadnet, "flow.json": self.flow}
        return {each.url.rpartition("/")[2]: each for each in (self.roadnet, self.flow, self.config)}

    @property
    def notice(self) -> str:
        return f"{self.terms} Please cite: {self.citation}.".lstrip()


def _resco(name: str, description: str, *hashes: str) -> Dataset:
    suffixes = ("net.xml", "rou.xml", "sumocfg")
    net, routes, config = (
        Download(f"{_RESCO}/{name}/{name}.{suffix}", sha256)
        for suffix, sha256 in zip(suffixes, hashes, strict=True)
    )
    terms = _RESCO_TERMS[name.rstrip("0123456789")]
    return Dataset(f"{description}, one hour (SUMO)", net, routes, _RESCO_CITATION, terms, config)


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
    "cologne1": _resco(
        "cologne1",
        "Cologne, one light",
        "25b44c0450c8d8e1d13ae5c11e38ef8e55719c98eb76f861ca26f82e044524b5",
        "7a3be6818a25b8c2bf48340eeead3e3dd26ed58683cdecd2b42ad3296a9d5eb7",
        "5045e1ec607a44d9468b422d248714f6a1388daa6c0c0baa84cc21dd6e785399",
    ),
    "cologne3": _resco(
        "cologne3",
        "Cologne, a street with 3 lights",
        "1cf9abd8268d13cc7a87862ab3da45abf1763047c4a64919247d4bb7ec8b3c41",
        "755f24e1a7e467f04185240853983eb14f35f6cc18b10c2f645392fee6a5d83a",
        "cfd7bd050f991844ac4c569135526c7e1d6b568049eaf7d4992fb9aaf77c64f8",
    ),
    "cologne8": _resco(
        "cologne8",
        "Cologne, a district with 8 lights",
        "51194519fd4d69726612d38b44606637c31389b86079f909139ba8f1aaffd2a8",
        "25cab1cc0d98d91bc12176743b57bc9710cd18d712f46c221b54131ee35ca646",
        "cb042af478605473ad3fb063b619a6f8825ff84846c145b06bdd22eb9430a8f3",
    ),
    "ingolstadt1": _resco(
        "ingolstadt1",
        "Ingolstadt, one light",
        "b34c625361d076efe612ba325e3ebdbdedde65a9a0101513672a5b03a3999a66",
        "28a8ae78faf77e29fa175551c070e65b8d264734937e8266b823e9dacf73e573",
        "c1a3a8e41fd29db58f6036b8e84fc22a27ca58ec237692c3e3300efe3ce0437b",
    ),
    "ingolstadt7": _resco(
        "ingolstadt7",
        "Ingolstadt, a street with 7 lights",
        "c303455a52a4405624907421892331ccffe119bfa36511ec530226e0447bae47",
        "34f24b5943e1cedabde27f854ba4f1946d0ea26f13f056fb37400df7c3399aac",
        "95755831beb4d46fcabeb8f85a2c95eeb51f2ca2d0ef92f95858366729e9178f",
    ),
    "ingolstadt21": _resco(
        "ingolstadt21",
        "Ingolstadt, a district with 21 lights",
        "67b4cb8a6a346ef26b9db92253d913c6846fed4b15785694677c54b1b9b00284",
        "3123d5dd37b9ac5cd0ef660b65aec394e6b0c73e65f67117e0895d3b2464b812",
        "855f05748a682291cfba8159d7da1adb4f8445b2b0e595d5c318c6ef8f62dc8c",
    ),
}


def local_folders() -> dict[str, Path]:
    """The scenario folders under $RLLIB_PARETO_DATA, by name."""
    root = os.environ.get(DATA_VARIABLE)
    return {path.name: path for path in sorted(Path(root).expanduser().glob("*/"))} if root else {}


def cache_folder(name: str) -> Path:
    return Path(pooch.os_cache("rllib_pareto")) / name


def is_downloaded(name: str) -> bool:
    return name in DATASETS and all((cache_folder(name) / file).is_file() for file in DATASETS[name].files)


def fetch(name: str) -> Path:
    """The folder that holds a named scenario, downloading it if need be."""
    local = local_folders()
    if name in local:
        return local[name]
    if name not in DATASETS:
        raise unknown_name("scenario (a data set, a folder or a config file)", name, [*(DATASETS | local)])
    dataset, is_new = DATASETS[name], not is_downloaded(name)
    for file, download in dataset.files.items():
        try:
            pooch.retrieve(download.url, f"sha256:{download.sha256}", fname=file, path=cache_folder(name))
        except (OSError, ValueError) as error:
            raise OSError(
                f"Cannot download {download.url}: {error}. To work offline, put "
                f"{' and '.join(dataset.files)} in a folder called {name}, "
                f"and set {DATA_VARIABLE} to the folder above it."
            ) from None
    if is_new:
        logging.getLogger(__name__).warning("Downloaded %s. %s", name, dataset.notice)
    return cache_folder(name)
