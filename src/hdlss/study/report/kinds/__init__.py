"""A module for each kind of experiment, with a template of the same name.

Each defines ``draw_figure(experiment)`` and ``build_context(experiment)``, which returns the
template's variables. They include `summary`, the result in a sentence.
"""

from hdlss.study.report.kinds import data, geometry, margin_tree, piling, ridge, simulation, solvers

KINDS = {
    module.__name__.rpartition(".")[2]: module
    for module in (data, geometry, margin_tree, piling, ridge, simulation, solvers)
}
