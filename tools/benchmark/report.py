"""What a suite found, for people as Markdown and for programs as JSON."""

import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from benchmark.contest import Result

MISSING = "-"


@dataclass
class Report:
    title: str
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)  # the numbers behind the rows
    notes: list[str] = field(default_factory=list)
    totals: dict[str, Any] = field(default_factory=dict)  # the numbers behind the notes
    failures: list[str] = field(default_factory=list)

    def add(self, row: list[str], **record: Any) -> None:
        self.rows.append(row)
        self.records.append(record)

    def add_failures(self, subject: str, results: Iterable[Result]) -> None:
        self.failures += [f"{subject}, {result.name}: {result.failure}" for result in results if result.failure]

    def json(self) -> dict[str, Any]:
        return {"rows": self.records, "totals": self.totals, "failures": self.failures}

    def markdown(self) -> str:
        failures = [f"**Failed:** {failure}" for failure in self.failures]
        return "\n\n".join(part for part in [f"### {self.title}", self._table(), *self.notes, *failures] if part)

    def _table(self) -> str:
        """Leaves out columns with nothing in them, such as those of peers that did not run."""
        columns = [c for c in zip(self.header, *self.rows, strict=True) if set(c[1:]) - {MISSING}]
        widths = [max(map(len, column)) for column in columns]
        ruled = [[c[0], "-" * width, *c[1:]] for c, width in zip(columns, widths, strict=True)]
        lines = (" | ".join(map(str.ljust, cells, widths)) for cells in zip(*ruled, strict=True))
        return "\n".join(f"| {line} |" for line in lines)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    for unit, size in ("ns", 1e-9), ("µs", 1e-6), ("ms", 1e-3):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"


def times(ratio: float | None) -> str:
    return MISSING if ratio is None else f"{ratio:.2f}x"


def reaches(ratio: float | None, target: float) -> bool | None:
    return None if ratio is None else ratio >= target


def verdict(met: bool | None) -> str:
    return {True: "yes", False: "no", None: MISSING}[met]


def cpu_name() -> str:
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    if "model name" not in fields:
        return platform.machine()
    # A virtual machine's CPU often has a vague name, so add what tells the generations apart.
    vectors = [name for name in ("avx512f", "avx2") if name in fields.get("flags", "").split()]
    details = [f"family {fields.get('cpu family')}", f"model {fields.get('model')}", *vectors[:1]]
    return f"{fields['model name']} ({', '.join(details)})"


def package_versions(*names: str) -> dict[str, str]:
    """Of those that are installed."""
    return {name: package.version for name in names for package in metadata.distributions(name=name)}
