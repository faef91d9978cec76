"""Weft against JAX on random models."""

from dataclasses import asdict
from statistics import geometric_mean

from benchmark import random_models
from benchmark.bench import Bench
from benchmark.catalog import Peer, Workload, jax_variants
from benchmark.contest import fastest, speedup
from benchmark.peers.jax_layout import Layout
from benchmark.processes import Failure
from benchmark.random_models import RandomModel
from benchmark.report import MISSING, Report, duration, reaches, times, verdict

WORST_TARGET = 1.2
MEAN_TARGET = 2.5


def run(bench: Bench, seed: int, count: int) -> Report:
    header = ["Model", "Description", "Weft", "Compile", "JAX", "Ratio", "JAX at its best"]
    report = Report(f"Random models of seed {seed}, per update, on one core", header)
    ratios: dict[str, dict[str, float]] = {}
    for model in (random_models.draw(seed, number) for number in range(count)):
        try:
            wefts, peers = bench.race(model.name, Workload(model.recipe(), WORST_TARGET, _peers(model)))
        except Failure as failure:
            report.failures.append(f"{model.name} ({model}): {failure}")
            continue
        report.add_failures(model.name, wefts + peers)
        best = fastest(peers)
        for weft in wefts:
            if ratio := speedup(weft, best):
                ratios.setdefault(weft.side, {})[model.name] = ratio
            report.add(
                [
                    bench.label(model.name, weft.side),
                    str(model),
                    duration(weft.seconds),
                    duration(weft.compile_seconds),
                    *([duration(best.seconds), times(ratio), best.variant] if best else [MISSING] * 3),
                ],
                model=model.name,
                description=str(model),
                weft=asdict(weft),
                peers=[asdict(peer) for peer in peers],
                ratio=ratio,
            )
    for side, by_model in ratios.items():
        _add_summary(report, side, by_model)
    return report


def _peers(model: RandomModel) -> list[Peer]:
    """Every set of flags, with the plain layout and the one that is likeliest to beat it."""
    if any(layer.is_recurrent for layer in model.layers):
        return jax_variants(Layout(), Layout(hoist=True))
    return jax_variants(Layout(), Layout("sum" if model.batch == 1 else "Wx"))


def _add_summary(report: Report, side: str, ratios: dict[str, float]) -> None:
    def judged(ratio: float, target: float) -> str:
        return f"{times(ratio)} (target {target}x, met: {verdict(reaches(ratio, target))})"

    worst, mean = min(ratios, key=ratios.__getitem__), geometric_mean(ratios.values())
    report.totals[side] = {"worst": ratios[worst], "geometric_mean": mean}
    report.notes.append(
        f"{side}: the worst ratio is {worst}'s, {judged(ratios[worst], WORST_TARGET)}; "
        f"the geometric mean is {judged(mean, MEAN_TARGET)}."
    )
