"""The protocols on which the sources' claims are tested.

Users edit the config, so it cannot say what was published. These do, and a test keeps the shipped
config equal to them. Dimensions and the numbers of replicates and repeats are free.
"""

from dataclasses import dataclass, field
from math import inf
from typing import Any

from hdlss.study.report.formatting import format_method
from hdlss.study.report.results import Config, ExperimentResult

UCI_SHA256 = {
    "data.csv": "e3e7eff51f4a5fe5f121fb183c09786c767c755ef10d1c7b3ce3c193a7082ca9",
    "labels.csv": "e1653ccf5a630deb3b953ccac5a8b331b89adc5433e5d2d3444c1fc01d79e7aa",
    "wdbc.data": "d606af411f3e5be8a317a5a8b652b425aaf0ff38ca683d5327ffff94c3695f4a",
}


@dataclass(frozen=True)
class Setting:
    method: str
    grid: list[Any] | None = field(default_factory=lambda: [None])  # None: any grid to tune on
    standardize: bool = False
    units: str = "absolute"

    def matches(self, pipeline: Config, is_tuned: bool) -> bool:
        """Test `pipeline` against this setting. Extra grid values matter only if `is_tuned`."""
        fixed = pipeline["method"], pipeline["standardize"], pipeline["options"]
        if fixed != (self.method, self.standardize, {}):
            return False
        if self.grid is None:
            return len(pipeline["grid"]) > 1
        actual, expected = set(pipeline["grid"]), set(self.grid)
        return pipeline["units"] == self.units and (
            actual == expected if is_tuned else actual >= expected
        )


@dataclass(frozen=True)
class Protocol:
    title: str
    design: Config  # keys of the experiment's config
    methods: dict[str, Setting] = field(default_factory=dict)
    figure: str = ""  # its number in the review


def _build_simulation_design(name: str) -> Config:
    return {"simulation": name, "train_per_class": 25, "test_per_class": 100}


def _build_data_design(name: str, **design: Any) -> Config:
    return {"data": name, "classes": None, "draw": {}, "analysis": False, **design}


REVIEW = {
    "mdp": Setting("mdp"),
    "lasso_logistic": Setting("lasso_logistic", [0.01], standardize=True),
    "svm": Setting("svm", [100], standardize=True),
    "svm_unscaled": Setting("svm", [100]),
    "dwd": Setting("dwd", [100]),
    "adaboost": Setting("adaboost", [100]),
}
MARRON = {
    "mean_difference": Setting("mean_difference"),
    "svm": Setting("svm", [1000]),
    "ridge_logistic": Setting("ridge_logistic", [2e-5]),
    "dwd": Setting("dwd"),
}
BREAST_GRID = [0.1, 63.79, 245.18, 544.24, 961]
RNASEQ_GRID = [1e-6, *(round(10 * step / 14, 2) for step in range(1, 15))]
RNASEQ = _build_data_design(
    "rnaseq", classes=["COAD", "LUAD"], draw={"samples": 136, "genes": 912}, folds=5
)
SPARSE = Setting("sparse_dwd", [0.25], units="relative")

PROTOCOLS = {
    "piling": Protocol("Data piling", {"demo": "piling"}, figure="1-2"),
    "geometry": Protocol("Distances and support vectors", {"demo": "geometry"}),
    "gaussian": Protocol("Gaussian classes", _build_simulation_design("gaussian"), REVIEW, "3"),
    "outliers": Protocol("Outliers", _build_simulation_design("outliers"), REVIEW, "4"),
    "spheres": Protocol("Nested spheres", _build_simulation_design("spheres"), REVIEW, "5"),
    "breast_cancer": Protocol(
        "Breast cancer",
        _build_data_design("breast_cancer", folds=10),
        {
            "mdp": Setting("mdp"),
            "lasso_logistic": Setting("lasso_logistic", BREAST_GRID, standardize=True),
            "svm": Setting("svm", BREAST_GRID, standardize=True),
            "dwd": Setting("dwd", BREAST_GRID),
            "dwd_standardized": Setting("dwd", None, standardize=True),
            "adaboost": Setting("adaboost", [1, 65, 246, 545, 962]),
        },
        "6",
    ),
    "rnaseq": Protocol(
        "RNA-Seq of colon and lung tumours",
        RNASEQ,
        {
            "mdp": Setting("mdp"),
            "lasso_logistic": Setting("lasso_logistic", RNASEQ_GRID, True, "reciprocal"),
            "svm": Setting("svm", RNASEQ_GRID),
            "dwd": Setting("dwd", RNASEQ_GRID),
            "adaboost": Setting("adaboost", [1, 12, 23, 34, 45, 57, 68, 79, 90, 101]),
        },
        "7",
    ),
    "rnaseq_draws": Protocol(
        "RNA-Seq over many draws of genes",
        RNASEQ,
        {"svm": Setting("svm", [5]), "dwd": Setting("dwd", [5]), "sparse_dwd": SPARSE},
    ),
    "gene_selection": Protocol(
        "Gene selection",
        _build_simulation_design("gaussian"),
        {
            "lasso_logistic": Setting("lasso_logistic", [0.01, 0.001], standardize=True),
            "dwd": Setting("dwd", [100]),
            "sparse_dwd": SPARSE,
        },
    ),
    "many_features": Protocol(
        "A signal spread over all features",
        _build_simulation_design("many_features"),
        {
            "mean_difference": Setting("mean_difference"),
            "lasso_logistic": REVIEW["lasso_logistic"],
            "svm_unscaled": REVIEW["svm_unscaled"],
            "dwd": Setting("dwd"),
            "sparse_dwd": SPARSE,
            "adaboost": REVIEW["adaboost"],
        },
    ),
    "solvers": Protocol("Three solvers of DWD", {"demo": "solvers"}),
    "marron_gaussian": Protocol(
        "Marron’s Gaussian classes", _build_simulation_design("gaussian"), MARRON
    ),
    "marron_outliers": Protocol(
        "Marron’s outliers", _build_simulation_design("marron_outliers"), MARRON
    ),
    "marron_wobble": Protocol("Marron’s wobble", _build_simulation_design("marron_wobble"), MARRON),
    "marron_spheres": Protocol(
        "Marron’s nested spheres", _build_simulation_design("marron_spheres"), MARRON
    ),
    "ridge": Protocol("Ridge regression", {"demo": "ridge"}),
    "srbct": Protocol(
        "Small round blue cell tumours",
        _build_data_design("srbct"),
        {
            "diagonal_lda": Setting("diagonal_lda"),
            "shrunken_centroids": Setting("shrunken_centroids", [4.34]),
            "svm": Setting("svm", None),
            "svm_hard": Setting("svm", [inf]),
        },
    ),
    "srbct_tree": Protocol("The margin tree of the blue cell tumours", {"demo": "margin_tree"}),
    "pancancer": Protocol("RNA-Seq of five tumour types", _build_data_design("rnaseq")),
}


def find_protocol(experiment: ExperimentResult) -> Protocol | None:
    """Find the protocol of the experiment's name; None if its design differs."""
    protocol = PROTOCOLS.get(experiment.name)
    config = dict(experiment.config)
    config["classes"] = sorted(config["classes"]) if "classes" in config else None
    if protocol and all(config.get(key) == value for key, value in protocol.design.items()):
        return protocol
    return None


def follows_protocol(experiment: ExperimentResult, method: str) -> bool:
    """Test whether `experiment` ran `method` with the settings of its protocol."""
    protocol = find_protocol(experiment)
    if not (protocol and method in protocol.methods and method in experiment.pipelines):
        return False
    setting = protocol.methods[method]
    is_tuned = experiment.kind == "data" and len(setting.grid or []) > 1
    return setting.matches(experiment.pipelines[method], is_tuned)


def format_protocol_method(experiment: str, method: str) -> str:
    """Format the name of a protocol's `method` for the middle of a sentence."""
    return format_method(method, PROTOCOLS[experiment].methods[method].standardize)


def list_supplied_files(experiment: ExperimentResult) -> list[str]:
    """List the downloaded files whose hashes, set in the config, are not UCI's."""
    checked = experiment.download["sha256"] if experiment.download else {}
    return [name for name, sha256 in checked.items() if sha256 != UCI_SHA256.get(name)]


def get_title(experiment: ExperimentResult) -> str:
    protocol = find_protocol(experiment)
    return protocol.title if protocol else experiment.name


def get_figure_name(experiment: ExperimentResult) -> str:
    """Get the stem of the figure's file names."""
    protocol = find_protocol(experiment)
    prefix = f"figure{protocol.figure}_" if protocol and protocol.figure else ""
    return prefix + experiment.name
