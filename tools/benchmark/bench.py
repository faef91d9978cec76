"""One run of the benchmark: who takes part, and how a workload becomes a contest."""

import sys
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmark import contest
from benchmark.catalog import COLD_EPOCHS, Mode, Peer, Workload
from benchmark.contest import Entrant, Result, Task
from benchmark.peers import fann_peer
from benchmark.peers.worker import Script, Workers
from benchmark.problem import Problem, Recipe
from benchmark.processes import one_core
from benchmark.trial import Runner, Trial, from_outside
from benchmark.weft import Weft

# Training has to bring the loss below this share of the one that it began with. It is so near 1 because a short
# turn gives a slow peer few epochs, and some random models learn slowly.
LEARNT = 0.999


@dataclass(frozen=True)
class Bench:
    wefts: list[Weft]
    fann: Path
    workers: Workers
    folder: Path
    weft_only: bool
    rounds: int
    seconds: float

    def label(self, subject: str, weft: str) -> str:
        """Names the build too, if there are several."""
        return f"{subject}, {weft}" if len(self.wefts) > 1 else subject

    def prepare(self, recipe: Recipe, subfolder: str = "") -> Problem:
        return Problem.prepare(recipe, self.folder / subfolder, self.wefts[0])

    def task(self, problem: Problem, mode: Mode) -> Task:
        def interpreted_loss(epochs: int) -> float:
            return self.wefts[0].train(problem.model.path, problem.file("weft"), epochs, interpret=True).loss

        if mode is Mode.STREAM:
            return Task(problem.shape.rows, interpreted_loss(0))
        updates = problem.updates_per_epoch * problem.model.members
        task = Task(updates, interpreted_loss(1), LEARNT * problem.starting_loss)
        return replace(task, units_per_pass=1 / COLD_EPOCHS, passes=COLD_EPOCHS) if mode is Mode.COLD else task

    def race(self, name: str, workload: Workload) -> tuple[list[Result], list[Result]]:
        """The results of each Weft, and those of the peers."""
        print(f"timing {name}", file=sys.stderr)
        mode, problem = workload.mode, self.prepare(workload.recipe)
        task = self.task(problem, mode)
        entrants = [Entrant(weft.name, "", task, _weft_runner(weft, problem, mode)) for weft in self.wefts]
        if not self.weft_only:
            entrants += [self._peer_entrant(peer, problem, task, mode) for peer in workload.peers]
        if mode is Mode.COLD:
            entrants = [replace(entrant, run=from_outside(entrant.run)) for entrant in entrants]
        with one_core():
            results = contest.hold(entrants, self.rounds, self.seconds)
        return results[: len(self.wefts)], results[len(self.wefts) :]

    def _peer_entrant(self, peer: Peer, problem: Problem, task: Task, mode: Mode) -> Entrant:
        if peer.recipe:
            problem = self.prepare(peer.recipe)
            task = self.task(problem, mode)
        run: Runner
        if peer.script is None:
            run = fann_peer.runner(self.fann, problem, "stream" if mode is Mode.STREAM else "train")
        else:
            run = partial(_run_afresh if mode is Mode.COLD else self.workers.run, peer.script, problem)
        return Entrant(peer.side, peer.variant, task, run)


def _weft_runner(weft: Weft, problem: Problem, mode: Mode) -> Runner:
    if mode is Mode.STREAM:
        return partial(weft.stream, problem.untrained, problem.csv)
    return partial(weft.train, problem.model.path, problem.file("weft"))


def _run_afresh(script: Script, problem: Problem, passes: int) -> Trial:
    with closing(Workers()) as workers:
        return workers.run(script, problem, passes)
