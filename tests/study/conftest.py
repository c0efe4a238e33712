import pytest
from study_support import SHIPPED_CONFIG, make_study_results

from hdlss.study.report.figures import save_figures


@pytest.fixture(scope="session")
def figures(tmp_path_factory):
    """The folder of the whole study's figures."""
    directory = tmp_path_factory.mktemp("study") / "figures"
    save_figures(make_study_results(SHIPPED_CONFIG["run"]), directory)
    return directory
