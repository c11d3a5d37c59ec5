"""The methods of a classifier that may have probabilities."""

from abc import abstractmethod

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from mercer._arrays import Floats
from mercer._classifier import Classifier
from mercer._objects import Batch


class ProbabilisticClassifier(Classifier):
    """Each pair of classes has a sigmoid, and the pairs' probabilities are coupled."""

    @available_if(lambda self: self._offers_probabilities())
    def predict_proba(self, X: Batch) -> Floats:
        """The probability of each class, in the order of `classes_`.

        `predict` goes by the decision values and their class weights, so as in scikit-learn's SVC
        it need not give the likeliest class.
        """
        x = self._input(X)
        if not self._model.has_probabilities:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        values = self._model.probabilities(x.rows, self._callbacks(x.pools), *self._execution())
        return values.reshape(-1, len(self.classes_))

    @available_if(lambda self: self._offers_probabilities())
    def predict_log_proba(self, X: Batch) -> Floats:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            logarithms: Floats = np.log(self.predict_proba(X))
        return logarithms

    @abstractmethod
    def _offers_probabilities(self) -> bool:
        """Whether the estimator has those two methods."""
