"""Settings, and the paper's results as functions that pose them.

Each such function raises ValueError if one of its conditions fails. By default m is 128d, and the
budget is the largest below 0.06d².
"""

from dataclasses import astuple, dataclass
from typing import Any

from mercer import _core
from mercer._parameters import AMOUNT, FINITE, NONE, Rule, check_parameters, either, integer

_RULES: dict[str, Rule] = {
    "d": either(integer(1), NONE),
    "m": either(integer(2), NONE),
    "budget": either(integer(0), NONE),
    "lam": AMOUNT,
    "target": FINITE,
    "inside": FINITE,
    "outside": FINITE,
    "sampling": ("a string such as 'pairs'", lambda value: isinstance(value, str)),
}
_NEEDS_D = {**_RULES, "d": integer(1)}


@dataclass(frozen=True, kw_only=True)
class Setting:
    """A family of random problems: minimise P(α) = (1/m) Σ loss((Kα)_t, y_t) + (lam/2) αᵀKα.

    Use `dataclasses.replace` to vary a setting. Its bounds follow.

    Attributes
    ----------
    d : int
        The kernel matrix K has at most 2d blocks.
    m : int
        The number of rows. It is even for "pairs", and a multiple of 2d for "signed_blocks".
    loss : str
        A loss of `mercer.KernelClassifier`.
    epsilon, tau : float
        The parameters of the epsilon-insensitive and quantile losses.
    target : float
        Every row's target, before it is multiplied by its block's sign.
    lam : float
        The regularisation λ.
    radius : float or None
        If given, αᵀKα must be at most its square.
    budget : int or None
        The most kernel entries that a learner may ask for.
    rank : int or None
        The rank limit for the library's methods and for feature maps.
    sampling : {"pairs", "independent", "signed_blocks"}
        How the rows are drawn.
    inside, outside : float
        The kernel's value within a block, and elsewhere.
    """

    d: int
    m: int
    loss: str = "absolute"
    epsilon: float = 0.1
    tau: float = 0.5
    target: float = 1.0
    lam: float = 0.0
    radius: float | None = None
    budget: int | None = None
    rank: int | None = None
    sampling: str = "pairs"
    inside: float = 1.0
    outside: float = 0.0

    def __post_init__(self) -> None:
        check_parameters(vars(self), {**_NEEDS_D, "m": integer(2)})
        _core.lab_bounds(astuple(self))

    @property
    def bounds(self) -> dict[str, float]:
        """Each result whose conditions hold, and its floor under the mean error."""
        return _core.lab_bounds(astuple(self))


def setting_from(fields: tuple[Any, ...]) -> Setting:
    return Setting(**dict(zip(Setting.__dataclass_fields__, fields, strict=True)))


def theorem1(d: int, *, m: int | None = None, budget: int | None = None) -> Setting:
    """Poses the absolute loss in the ball ‖f‖² ≤ 2, whose bound is 1/(70√d).

    Parameters
    ----------
    d : int
        The number of pairs of blocks.
    m : int, optional
        The number of rows. By default, 128d.
    budget : int, optional
        Kernel entries. By default, the most that is below 0.06d².

    Returns
    -------
    Setting

    Raises
    ------
    ValueError
        If a condition of the result fails.
    """
    check_parameters(locals(), _NEEDS_D)
    return setting_from(_core.lab_theorem1(d, m, budget))


def corollary1(budget: int, *, m: int | None = None) -> Setting:
    """Poses Theorem 1 at the smallest d that suits a budget.

    Parameters
    ----------
    budget : int
        Kernel entries.
    m : int, optional
        The number of rows. By default, 128d.

    Returns
    -------
    Setting

    Raises
    ------
    ValueError
        If a condition of the result fails.
    """
    check_parameters(locals(), {**_RULES, "budget": integer(0)})
    return setting_from(_core.lab_corollary1(budget, m))


def theorem2(
    loss: str,
    lam: float,
    d: int,
    *,
    target: float = 1.0,
    epsilon: float = 0.1,
    tau: float = 0.5,
    m: int | None = None,
    budget: int | None = None,
) -> Setting:
    """Poses any loss that is never negative.

    The bound is (λd/60)·min over ½ ≤ p ≤ 2 of (2u₁ − u₂)², where u_k minimises
    loss(u, target) + pλd·u²/k.

    Parameters
    ----------
    loss, target, epsilon, tau
        As in Setting.
    lam : float
        The regularisation λ.
    d : int
        The number of pairs of blocks.
    m : int, optional
        The number of rows. By default, 128d.
    budget : int, optional
        Kernel entries. By default, the most that is below 0.06d².

    Returns
    -------
    Setting

    Raises
    ------
    ValueError
        If a condition of the result fails.
    """
    check_parameters(locals(), _NEEDS_D)
    return setting_from(_core.lab_theorem2(loss, epsilon, tau, lam, target, d, m, budget))


def corollary2(
    lam: float, d: int | None = None, *, m: int | None = None, budget: int | None = None
) -> Setting:
    """Poses the absolute loss with the target 1/(4λd), whose bound is 1/(960λd).

    Parameters
    ----------
    lam : float
        The regularisation λ.
    d : int, optional
        The number of pairs of blocks. By default, ⌈√(100·budget/3)⌉.
    m : int, optional
        The number of rows. By default, 128d.
    budget : int, optional
        Kernel entries. By default, the most that is below 0.06d².

    Returns
    -------
    Setting

    Raises
    ------
    ValueError
        If a condition of the result fails.
    """
    check_parameters(locals(), _RULES)
    return setting_from(_core.lab_corollary2(lam, d, m, budget))


def corollary3(
    lam: float, d: int | None = None, *, m: int | None = None, budget: int | None = None
) -> Setting:
    """Poses the hinge loss with λd ≤ ¼, whose bound is λd/60.

    Parameters
    ----------
    lam : float
        The regularisation λ.
    d : int, optional
        The number of pairs of blocks. By default, ⌊1/(4λ)⌋.
    m : int, optional
        The number of rows. By default, 128d.
    budget : int, optional
        Kernel entries. By default, the most that is below 0.06d².

    Returns
    -------
    Setting

    Raises
    ------
    ValueError
        If a condition of the result fails.
    """
    check_parameters(locals(), _RULES)
    return setting_from(_core.lab_corollary3(lam, d, m, budget))


def corollary4(
    lam: float, d: int | None = None, *, m: int | None = None, budget: int | None = None
) -> Setting:
    """Poses the squared loss, whose bound is λd/(60(1 + 2λd)⁴).

    Parameters
    ----------
    lam : float
        The regularisation λ.
    d : int, optional
        The number of pairs of blocks. By default, ⌈√(100·max(budget, 1/λ²)/3)⌉.
    m : int, optional
        The number of rows. By default, 128d.
    budget : int, optional
        Kernel entries. By default, the most that is below 0.06d².

    Returns
    -------
    Setting

    Raises
    ------
    ValueError
        If a condition of the result fails.
    """
    check_parameters(locals(), _RULES)
    return setting_from(_core.lab_corollary4(lam, d, m, budget))


def theorem3(lam: float, d: int, *, m: int | None = None) -> Setting:
    """Poses ridge regression on d features, whose bound is 1/(2(λd)²(1 + λd)).

    There is no budget. The bound is for a `FeatureMap` that ignores the targets.

    Parameters
    ----------
    lam : float
        The regularisation λ.
    d : int
        The number of features.
    m : int, optional
        The number of rows. By default, 16d.

    Returns
    -------
    Setting

    Raises
    ------
    ValueError
        If a condition of the result fails.
    """
    check_parameters(locals(), _NEEDS_D)
    return setting_from(_core.lab_theorem3(lam, d, m))
