"""Large ensembles on a GPU: Weft against JAX, on the same card."""

import re
import sys
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from benchmark import contest
from benchmark.bench import LEARNT, Bench
from benchmark.catalog import BPTT, MINIBATCH, POPULATION
from benchmark.contest import Entrant, Result, Task, fastest, speedup
from benchmark.peers.jax_layout import Layout
from benchmark.peers.worker import Script, Workers
from benchmark.problem import Problem, Recipe
from benchmark.processes import output_of
from benchmark.report import MISSING, Report, duration, reaches, times, verdict
from benchmark.weft import Weft

_MEMBERS_LAST = [Layout("Wx", member_axis=-1), Layout("sum", member_axis=-1), Layout("lanes", member_axis=-1)]

# The recipe, its members, how many times faster than JAX Weft aims to be, and the layouts that JAX tries.
_WORKLOADS = [
    (POPULATION, 65_536, 10, [Layout("Wx"), Layout("sum"), *_MEMBERS_LAST]),
    (MINIBATCH, 1024, 2, [Layout("xW"), Layout("Wx")]),
    (BPTT, 1024, 2, [Layout(), Layout(hoist=True)]),
]

# A turn has to be long, since Weft's includes moving all the weights to the card and back.
_LEAST_SECONDS = 2.5

_JAX_ENVIRONMENT = {
    "JAX_PLATFORMS": "cuda",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # or it would leave Weft little of the card's memory
    "JAX_DEFAULT_MATMUL_PRECISION": "float32",  # by default, products keep only ten bits of each factor
}


@dataclass(frozen=True)
class _WeftOnGpu(Weft):
    def training_command(self, model: Path, output: Path, epochs: int, threads: int) -> list[object]:
        return [*super().training_command(model, output, epochs, threads), "--device", "cuda"]


def run(bench: Bench) -> Report:
    card = output_of("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").decode().splitlines()[0]
    header = ["Workload", "Members", "Weft", "Compile", "Best peer", "Its time", "Ratio", "Target", "Met"]
    report = Report(f"Ensembles on {card}, per update of one member", header, totals={"card": card})
    for recipe, members, target, layouts in _WORKLOADS:
        print(f"timing {recipe.name} on the GPU", file=sys.stderr)
        wefts, peers = _race(bench, bench.prepare(_with_members(recipe, members), "gpu"), layouts)
        report.add_failures(recipe.name, wefts + peers)
        best = fastest(peers)
        for weft in wefts:
            ratio = speedup(weft, best)
            met = reaches(ratio, target)
            own = [f"{members:,}", duration(weft.seconds), duration(weft.compile_seconds)]
            rival = [best.name, duration(best.seconds), times(ratio)] if best else [MISSING] * 3
            row = [bench.label(recipe.name, weft.side), *own, *rival, f"{target}x", verdict(met)]
            record = {"weft": asdict(weft), "peers": [asdict(peer) for peer in peers], "ratio": ratio}
            report.add(row, workload=recipe.name, members=members, **record, target=target, met=met)
    return report


def _with_members(recipe: Recipe, members: int) -> Recipe:
    return replace(recipe, text=f"members = {members}\n" + re.sub(r"(?m)^members = \d+$", "", recipe.text))


def _race(bench: Bench, problem: Problem, layouts: list[Layout]) -> tuple[list[Result], list[Result]]:
    files = problem.model.path, problem.file("weft")
    # The interpreter would take too long over so many members, so the CPU's compiled code gives the loss to match.
    loss = bench.wefts[0].train(*files, epochs=1).loss
    task = Task(problem.updates_per_epoch * problem.model.members, loss, LEARNT * problem.starting_loss)
    entrants = [Entrant(w.name, "", task, partial(_WeftOnGpu(w.name, w.command).train, *files)) for w in bench.wefts]
    with closing(Workers(_JAX_ENVIRONMENT)) as workers:
        for layout in [] if bench.weft_only else layouts:
            train = partial(workers.run, Script("jax_peer", (layout,)), problem)
            entrants.append(Entrant("JAX", str(layout), task, train))
        results = contest.hold(entrants, bench.rounds, max(bench.seconds, _LEAST_SECONDS))
    return results[: len(bench.wefts)], results[len(bench.wefts) :]
