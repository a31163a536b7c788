"""The search's settings, from ours or from Kernel Tuner's words."""

from collections.abc import Mapping
from typing import Any

from ._core import InputError
from .jobs import logger

STRATEGIES = {
    "brute_force": "exhaustive",
    "random_sample": "random",
    "genetic_algorithm": "genetic",
    "simulated_annealing": "annealing",
}
OTHERS_OF_KERNEL_TUNER = (
    "adaptive_tabu_greywolf basinhopping bayes_opt diff_evo dual_annealing firefly_algorithm "
    "greedy_ils greedy_mls hybrid_vndx minimize mls ordered_greedy_mls pso skopt"
).split()
NO_LIMIT = 2**31 - 1


def search_settings(
    *,
    strategy: str | None,
    options: Mapping[str, Any] | None = None,
    budget: float | str | None,
    evaluations: int | None,
    runs: int | None,
    seed: int | None,
    jobs: int | None,
    objective: str | None,
    cold_cache: bool,
) -> dict[str, str]:
    """As the command line's flags would have them."""
    rest = dict(options or {})
    if not isinstance(strategy, str | None):
        raise InputError("strategy is a name; tuner cannot use a strategy object")
    if strategy in OTHERS_OF_KERNEL_TUNER:
        logger.warning("tuner has no strategy %s, so its guided search is used.", strategy)
        strategy = None
    share = rest.pop("fraction", None)
    if share is not None and not 0 < share <= 1:
        raise InputError("strategy_options['fraction'] is above 0 and at most 1")
    settings = {
        "strategy": STRATEGIES.get(strategy or "", strategy),
        "budget": rest.pop("time_limit", budget),
        "evaluations": rest.pop("max_fevals", evaluations),
        "fraction": share and 1 / share,
        "runs": runs,
        "seed": seed,
        "jobs": jobs,
        "objective": objective,
        "cold_cache": cold_cache or None,
    }
    if rest:
        raise InputError(
            f"tuner has no strategy_options {', '.join(rest)}; "
            "it has max_fevals, time_limit and fraction"
        )
    limits = (settings[key] for key in ("budget", "evaluations", "fraction"))
    if strategy == "brute_force" and all(limit is None for limit in limits):
        settings["evaluations"] = NO_LIMIT
    return {key: str(value) for key, value in settings.items() if value is not None}
