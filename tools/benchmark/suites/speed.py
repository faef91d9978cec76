"""Weft against the best of its peers, on the workloads of the catalog."""

from dataclasses import asdict

from benchmark.bench import Bench
from benchmark.catalog import WORKLOADS, Mode
from benchmark.contest import Result, fastest, speedup
from benchmark.report import MISSING, Report, duration, reaches, times, verdict

_UNITS = {Mode.TRAIN: "update", Mode.STREAM: "call", Mode.COLD: "process"}


def run(bench: Bench, names: list[str]) -> Report:
    header = ["Workload", "Per", "Weft", "Compile", "Best peer", "Its time", "Ratio", "Target", "Met", "Other peers"]
    report = Report("Workloads, on one core", header)
    for name in names:
        workload = WORKLOADS[name]
        wefts, peers = bench.race(name, workload)
        report.add_failures(name, wefts + peers)
        best = fastest(peers)
        for weft in wefts:
            ratio = speedup(weft, best)
            met = reaches(ratio, workload.target)
            report.add(
                [
                    bench.label(name, weft.side),
                    _UNITS[workload.mode],
                    duration(weft.seconds),
                    duration(weft.compile_seconds),
                    *([best.name, duration(best.seconds), times(ratio)] if best else [MISSING] * 3),
                    f"{workload.target}x" if best else MISSING,
                    verdict(met),
                    _others(weft, peers, best),
                ],
                workload=name,
                weft=asdict(weft),
                peers=[asdict(peer) for peer in peers],
                ratio=ratio,
                target=workload.target,
                met=met,
            )
    return report


def _others(weft: Result, peers: list[Result], best: Result | None) -> str:
    """Each other library at its best, with Weft's lead over it."""
    sides = dict.fromkeys(peer.side for peer in peers)
    leaders = (fastest(peer for peer in peers if peer.side == side) for side in sides)
    cells = [f"{p.side} {duration(p.seconds)} ({times(speedup(weft, p))})" for p in leaders if p and p is not best]
    return ", ".join(cells) or MISSING
