"""Labels of a pipeline's settings, for tables and axes."""

from math import inf

from hdlss import methods
from hdlss.report.style import format_number
from hdlss.study.report.results import Config

SYMBOLS = {"lam": "λ", "l1": "λ₁", "gamma": "γ"}
UNITLESS = {"gamma", "trees"}  # relative values of these are the values themselves


def format_parameter(pipeline: Config) -> str:
    """Format the name of the grid's parameter, in its units; empty if there is none."""
    custom_name = pipeline["options"].get("parameter") if pipeline["method"] == "custom" else None
    name = custom_name or methods.load_method(pipeline["method"]).PARAMETER or ""
    units = (
        "absolute" if name in UNITLESS and pipeline["units"] == "relative" else pipeline["units"]
    )
    name = custom_name or SYMBOLS.get(name, name)
    labels = {"absolute": name, "relative": f"relative {name}", "reciprocal": f"1/{name}"}
    return labels[units]


def format_value(value: float | None) -> str:
    return "default" if value is None else "∞" if value == inf else format_number(value)


def format_setting(pipeline: Config, value: float | None) -> str:
    return f"{format_parameter(pipeline)} = {format_value(value)}"


def describe_pipeline(name: str, pipeline: Config) -> str:
    """List the settings of `pipeline` that `name` does not imply, except its scaling."""
    grid, options, method = pipeline["grid"], pipeline["options"], pipeline["method"]
    if method == "custom":
        method, options = options["classifier"], options["arguments"]
    parts = [] if name.startswith(method) else [method]
    if format_parameter(pipeline) and grid != [None]:
        values = "; ".join(map(format_value, grid))
        parts.append(f"{format_parameter(pipeline)} = {values}")
    if pipeline["method"] == "dwd" and None in grid:
        parts.append("Marron’s default penalty" if grid == [None] else "the default is Marron’s")
    parts += [f"{option} = {value}" for option, value in options.items()]
    return ", ".join(parts) or ("default" if format_parameter(pipeline) else "no parameter")
