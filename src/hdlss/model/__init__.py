"""The model that an analysis saves, and its predictions for new samples.

`parts` defines what a model consists of, and `trained` adds the public methods. These take one of
two routes, `direct_route` or `adapted_route`, to a `prediction`. What depends on the task is in
`outputs` and `adapters`, in a module named after the task.
"""

from hdlss.model.file import save_model
from hdlss.model.prediction import Prediction
from hdlss.model.trained import TrainedModel, load_model

__all__ = ["Prediction", "TrainedModel", "load_model", "save_model"]
