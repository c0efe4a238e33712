"""The names, options and experiments of an analysis of several assays."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from hdlss.config.experiments import RESERVED_DIRECTORIES, has_several_labels
from hdlss.config.schema import Config
from hdlss.errors import ConfigError, InputError
from hdlss.utils.text_format import quote_text
from hdlss.validation.pipeline import BEST

MAX_ASSAYS = 6  # each of their combinations has its own weights
UNSUPPORTED_KEYS = (
    *("cohort", "draw", "genes", "reference_genes", "signature"),
    *("sensitivity", "specificity", "prevalence"),
)


def expand_assays(config: Config, name: str) -> dict[str, Config]:
    """Return by assay, if the experiment `name` has any, one with that matrix in a subdirectory."""
    path, experiment = ["experiments", name], config["experiments"][name]
    if not (isinstance(data := experiment.get("data"), dict) and "assays" in data):
        return {}
    check_assays(data["assays"], experiment | data)
    if "matrix" in data or has_several_labels(experiment) or not experiment["analysis"]:
        raise ConfigError(path, "`assays` replaces `matrix`, and needs an analysis of one label")
    if taken := {f"{name}_{assay}" for assay in data["assays"]} & set(config["experiments"]):
        raise ConfigError(["experiments", min(taken)], f"{name} needs this name for an assay")
    shared = {key: value for key, value in data.items() if key != "assays"}
    parent = experiment.get("folder", f"results/{name}")
    return {
        assay: experiment | {"data": shared | {"matrix": file}, "folder": f"{parent}/{assay}"}
        for assay, file in data["assays"].items()
    }


def check_assays(names: Collection[Any], settings: Mapping[str, Any]) -> None:
    """Raise an InputError unless `names` can name directories, and `settings` suit all assays."""
    if not 2 <= len(names) <= MAX_ASSAYS:
        raise InputError(f"the number of assays is {len(names)}; give 2 to {MAX_ASSAYS}")
    taken = {BEST, *RESERVED_DIRECTORIES}
    for name in names:
        if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z]\w{0,39}", name, re.ASCII)):
            raise InputError(
                f"the assay name {quote_text(str(name))} must be a letter, followed by up to 39 "
                "letters, digits or underscores"
            )
        if name.lower() in taken:
            raise InputError(f"the assay name {quote_text(name)} is reserved or repeated")
        taken.add(name.lower())
    for key in UNSUPPORTED_KEYS:
        if settings.get(key) is not None and settings.get(key) != {}:
            raise InputError(f"`{key}` cannot be combined with several assays; omit it")
    if settings.get("scale") not in (None, "auto"):
        raise InputError("`scale` cannot be given with several assays, as each has its own")
