import jsonschema
import pytest
from support import ROOT
from workflow_support import Study

from hdlss.analysis.options import OPTION_SPECS, ROLES, AnalyzeOptions
from hdlss.config.schema import load_config_schema, read_yaml
from hdlss.errors import InputError
from hdlss.jobs.plan import Plan
from hdlss.study.simulations import SIMULATIONS

SCHEMA = load_config_schema()
SCHEMA_FILE = ROOT / "workflow" / "schemas" / "config.schema.yaml"


def build_plan(path=None, value=None):
    """Plan the published config, with `value` set at a `path` such as `a/b`."""
    config = parent = read_yaml(ROOT / "config" / "config.yaml")
    if path:
        *parent_keys, key = path.split("/")
        for parent_key in parent_keys:
            parent = parent.setdefault(parent_key, {})
        parent[key] = value
    return Plan(config, ROOT, ROOT / "workflow")


def get_jobs(plan, name):
    return next(each for each in plan.requested if each.name == name).jobs


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("sed", 1, "unknown key 'sed'; did you mean 'seed'"),
        ("run", ["gausian"], "did you mean 'gaussian'"),
        ("run", "gaussian", "config at run: .*array"),
        ("offline", "perhaps", "config at offline: .*boolean"),
        ("experiments/gausian/methods/dwd/grid", [1], "did you mean 'gaussian'"),
        ("experiments/gaussian/replicate", 3, "did you mean 'replicates'"),
        ("experiments/gaussian/simulation", "sphere", "did you mean 'spheres'"),
        ("experiments/gaussian/methods/dwdd", {"grid": [1]}, "method 'dwdd'; did you mean 'dwd'"),
        ("experiments/gaussian/methods/SVM", {}, "did you mean 'svm'"),
        ("experiments/gaussian/methods/dwd/gird", [1], "methods.dwd: .*did you mean 'grid'"),
        ("experiments/gaussian/methods/dwd/grid", [-1], "minimum"),
        ("experiments/gaussian/methods/dwd/grid", [], "non-empty"),
        ("experiments/gaussian/methods/dwd/options/kernal", "rbf", "did you mean 'kernel'"),
        ("experiments/gaussian/methods/mdp/grid", [1], "takes no grid"),
        ("experiments/gaussian/methods/$(x)", {}, "letters, digits"),
        ("experiments/rnaseq/data", "rnasec", "did you mean 'rnaseq'"),
        ("experiments/gaussian/data", "srbct", "exactly one of"),
        ("experiments/piling/replicates", 3, "`replicates` has no effect .* takes options"),
        ("experiments/gaussian/folds", 3, "`folds` has no effect with `simulation`"),
        ("experiments/srbct/dimensions", [5], "`dimensions` has no effect with `data`"),
        ("downloads/rnaseq/url", [], "did you mean 'urls'"),
        ("downloads/rnaseq/sha256/data.csv", "abc", "SHA-256"),
    ],
)
def test_config_error_is_one_line_that_names_the_cause(path, value, message):
    with pytest.raises(InputError, match=message) as caught:
        build_plan(path, value)
    assert "\n" not in str(caught.value)


def test_config_error_stops_snakemake_before_any_job(tmp_path):
    run = Study(tmp_path, run=["gausian"]).run(check=False)
    assert run.status != 0
    assert run.output.splitlines()[-1].endswith("did you mean 'gaussian'?")
    assert "Traceback" not in run.output
    assert not (tmp_path / "results").exists()


def test_strings_are_coerced_to_the_schema_type():
    assert build_plan("offline", "true").config["offline"] is True
    path = "experiments/gaussian/methods/dwd/grid"
    assert get_jobs(build_plan(path, ["1e-6"]), "gaussian") == get_jobs(
        build_plan(path, [1e-6]), "gaussian"
    )


def test_float_and_int_have_one_key():
    path = "experiments/gaussian/methods/dwd/grid"
    assert (
        get_jobs(build_plan(path, [100.0]), "gaussian").keys()
        == get_jobs(build_plan(), "gaussian").keys()
    )


def test_plan_has_a_job_per_method_and_value():
    counts = {"mdp": 1, "lasso_logistic": 15, "svm": 15, "dwd": 15, "adaboost": 10}
    names = [name for name, _ in get_jobs(build_plan(), "rnaseq")]
    assert {name: names.count(name) for name in counts} == counts


def test_false_removes_a_method():
    removed = build_plan("experiments/gaussian/methods/svm", False)
    assert "svm" not in {name for name, _ in get_jobs(removed, "gaussian")}


def test_schema_lists_the_simulations():
    experiment = SCHEMA["properties"]["experiments"]["additionalProperties"]
    assert experiment["properties"]["simulation"]["enum"] == list(SIMULATIONS)


def test_manual_explains_every_key():
    def list_keys(schema):
        for name, part in schema.get("properties", {}).items():
            yield name
            yield from list_keys(part)
        if isinstance(schema.get("additionalProperties"), dict):
            yield from list_keys(schema["additionalProperties"])

    manual = (ROOT / "config" / "README.md").read_text()
    assert [key for key in list_keys(SCHEMA) if f"{key}`" not in manual] == []


@pytest.mark.parametrize("name", ["config.yaml", "pancancer.yaml"])
def test_shipped_schema_accepts_shipped_config(name):
    config = read_yaml(ROOT / "config" / "config.yaml") | read_yaml(ROOT / "config" / name)
    jsonschema.validate(config, read_yaml(SCHEMA_FILE))


def test_shipped_schema_has_the_declared_options():
    assert read_yaml(SCHEMA_FILE) == SCHEMA, "run `make schema`"


def test_analyze_has_a_typed_keyword_for_each_option_and_role():
    keywords = {*OPTION_SPECS, *(role.keyword for role in ROLES.values())} - {"y"}
    assert keywords <= AnalyzeOptions.__optional_keys__
