"""Writes one translation unit for each target of a build, with its compile command, and prints the largest first.

Most of clang-tidy's time goes on the headers, which a unit reads once. Its analyser looks into the sources that a unit
includes only if the unit's name holds "UnifiedSource".
"""

import json
import sys
from collections import defaultdict
from pathlib import Path


def main(build: Path) -> None:
    by_target: defaultdict[str, list[dict[str, str]]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if not entry["file"].endswith(".pb.cc"):
            by_target[Path(entry["output"]).parent.name].append(entry)

    folder = build / "tidy"
    folder.mkdir(exist_ok=True)
    commands = []
    for target, entries in sorted(by_target.items(), key=lambda item: -len(item[1])):
        parts = [build / entry["file"] for entry in entries]
        unit = folder / f"UnifiedSource-{target}.cpp"
        unit.write_text("".join(p.read_text() if "-unity" in p.name else f'#include "{p}"\n' for p in parts))
        command = entries[0]["command"].replace(f" -c {entries[0]['file']}", f" -c {unit}")
        commands.append({"directory": str(build), "command": command, "file": str(unit)})
        print(unit)
    (folder / "compile_commands.json").write_text(json.dumps(commands))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
