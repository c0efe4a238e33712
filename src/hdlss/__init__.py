"""Prediction when genes far outnumber samples.

Public names are imported on first use, so that a workflow job imports only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

# Add a public name both here and below; tests/estimators/test_typing.py checks that they agree.
_MODULE_BY_NAME = {
    "analyze": "procedure",
    "DWD": "estimators.dwd",
    "DWDBatchAdjustment": "estimators.adjustment",
    "DWDCV": "estimators.dwd",
    "dwd_path": "estimators.dwd",
    "diproperm": "estimators.diproperm",
    "SparseDWD": "estimators.sparse",
    "SparseDWDCV": "estimators.sparse",
    "LassoLogistic": "estimators.sparse",
    "sparse_dwd_path": "estimators.sparse",
    "WeightedDWD": "estimators.screening",
    "ForwardSelection": "estimators.screening",
    "RidgeLogistic": "estimators.logistic",
    "SVM": "estimators.svm",
    "MarginTree": "estimators.margin_tree",
    "AdaBoost": "estimators.adaboost",
    "MaximalDataPiling": "estimators.directions",
    "MeanDifference": "estimators.directions",
    "DiagonalLDA": "estimators.discriminant",
    "ShrunkenCentroids": "estimators.discriminant",
    "RegularizedDiscriminant": "estimators.discriminant",
    "RidgeRegression": "estimators.outcomes",
    "RidgeCox": "estimators.outcomes",
    "WeightedRidgeRegression": "estimators.outcomes",
    "WeightedRidgeCox": "estimators.outcomes",
    "ElasticNetRegression": "estimators.outcomes",
    "ElasticNetCox": "estimators.outcomes",
    "ScreenedLassoRegression": "estimators.outcomes",
    "ScreenedLassoCox": "estimators.outcomes",
    "SupervisedPCARegression": "estimators.outcomes",
    "SupervisedPCACox": "estimators.outcomes",
    "ridge_path": "estimators.ridge",
    "load_model": "model",
    "Result": "result",
}

if TYPE_CHECKING:
    from hdlss.estimators.adaboost import AdaBoost as AdaBoost
    from hdlss.estimators.adjustment import DWDBatchAdjustment as DWDBatchAdjustment
    from hdlss.estimators.diproperm import diproperm as diproperm
    from hdlss.estimators.directions import MaximalDataPiling as MaximalDataPiling
    from hdlss.estimators.directions import MeanDifference as MeanDifference
    from hdlss.estimators.discriminant import DiagonalLDA as DiagonalLDA
    from hdlss.estimators.discriminant import RegularizedDiscriminant as RegularizedDiscriminant
    from hdlss.estimators.discriminant import ShrunkenCentroids as ShrunkenCentroids
    from hdlss.estimators.dwd import DWD as DWD
    from hdlss.estimators.dwd import DWDCV as DWDCV
    from hdlss.estimators.dwd import dwd_path as dwd_path
    from hdlss.estimators.logistic import RidgeLogistic as RidgeLogistic
    from hdlss.estimators.margin_tree import MarginTree as MarginTree
    from hdlss.estimators.outcomes import ElasticNetCox as ElasticNetCox
    from hdlss.estimators.outcomes import ElasticNetRegression as ElasticNetRegression
    from hdlss.estimators.outcomes import RidgeCox as RidgeCox
    from hdlss.estimators.outcomes import RidgeRegression as RidgeRegression
    from hdlss.estimators.outcomes import ScreenedLassoCox as ScreenedLassoCox
    from hdlss.estimators.outcomes import ScreenedLassoRegression as ScreenedLassoRegression
    from hdlss.estimators.outcomes import SupervisedPCACox as SupervisedPCACox
    from hdlss.estimators.outcomes import SupervisedPCARegression as SupervisedPCARegression
    from hdlss.estimators.outcomes import WeightedRidgeCox as WeightedRidgeCox
    from hdlss.estimators.outcomes import WeightedRidgeRegression as WeightedRidgeRegression
    from hdlss.estimators.ridge import ridge_path as ridge_path
    from hdlss.estimators.screening import ForwardSelection as ForwardSelection
    from hdlss.estimators.screening import WeightedDWD as WeightedDWD
    from hdlss.estimators.sparse import LassoLogistic as LassoLogistic
    from hdlss.estimators.sparse import SparseDWD as SparseDWD
    from hdlss.estimators.sparse import SparseDWDCV as SparseDWDCV
    from hdlss.estimators.sparse import sparse_dwd_path as sparse_dwd_path
    from hdlss.estimators.svm import SVM as SVM
    from hdlss.model import load_model as load_model
    from hdlss.procedure import analyze as analyze
    from hdlss.result import Result as Result
else:
    __all__ = list(_MODULE_BY_NAME)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module 'hdlss' has no attribute {name!r}")
        return getattr(import_module(f"hdlss.{_MODULE_BY_NAME[name]}"), name)

    def __dir__() -> list[str]:
        return sorted(_MODULE_BY_NAME)
