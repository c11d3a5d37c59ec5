"""An option in the core's table is a scikit-learn parameter of each estimator that fits."""

import inspect
import pickle

import pytest
from sklearn.base import clone

import fitted
import mercer
import reference
from mercer._base import KernelMachine
from mercer._parameters import LIMITS, OPTIONS

LEARNERS = sorted(
    {type(one) for one, _, _ in fitted.KINDS.values() if isinstance(one, KernelMachine)}, key=str
)
X, y = reference.classes(1500)  # Few rows are always solved in float64.


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_learner_has_the_options_that_are_for_all(learner):
    names = {option.name for option in LIMITS + OPTIONS if option.is_everywhere}
    assert names <= set(inspect.signature(learner).parameters) == set(learner().get_params())
    assert repr(clone(learner(float64=True))) == f"{learner.__name__}(float64=True)"
    with pytest.raises(TypeError, match="float65"):
        learner(float65=True)


def test_an_added_option_is_checked_and_saved(tmp_path):
    with pytest.raises(ValueError, match="float64 must be a bool, not 'yes'"):
        mercer.SVC(float64="yes").fit(X, y)
    model = mercer.SVC(float64=True).fit(X, y)
    model.save(tmp_path / "m")
    assert mercer.load(tmp_path / "m").float64 is True
    assert pickle.loads(pickle.dumps(model)).float64 is True


def test_an_added_option_reaches_the_solver():
    usual, wide = (mercer.SVC(float64=value).fit(X, y) for value in (False, True))
    assert usual.dual_coef_.tolist() != wide.dual_coef_.tolist()
    gaps = usual.report_.gap + wide.report_.gap
    assert abs(usual.report_.objective - wide.report_.objective) <= gaps


def test_a_pickle_that_lacks_an_option_has_its_default():
    model = mercer.SVC()
    del model.float64
    opened = pickle.loads(pickle.dumps(model))
    assert opened.get_params() == mercer.SVC().get_params()
    assert opened.fit(X, y).report_.stop_reason == "converged"


def test_a_subclass_keeps_its_own_signature():
    class Strict(mercer.SVC):
        def __init__(self, C=5):
            super().__init__(C=C, float64=True)

    assert clone(Strict(2)).get_params() == {"C": 2}
