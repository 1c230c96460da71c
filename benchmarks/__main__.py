"""Runs benchmarks on one thread, and writes their figures and plots: `python -m benchmarks [NAME...]`."""

import argparse
import json
from importlib import import_module
from pathlib import Path

from jostle.runtime.threads import use_single_threaded_libraries

FINDING = ("find", "growth", "generated", "moved")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", default=FINDING, help="modules of benchmarks/ (default: %(default)s)"
    )
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--out", type=Path, default=Path("out/benchmarks"))
    arguments = parser.parse_args()
    modules = {name: import_module(f"benchmarks.{name}") for name in arguments.names}
    use_single_threaded_libraries()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, module in modules.items():
        results = module.measure(arguments.data)
        (arguments.out / f"{name}.json").write_text(json.dumps(results, indent=1, default=float))
        if hasattr(module, "plot"):
            module.plot(results).savefig(arguments.out / f"{name}.png", dpi=100)
        print("\n".join(_lines(name, results)), flush=True)


def _lines(title: str, results: dict) -> list[str]:
    """One line for the numbers of each level. Lists are left to the file."""
    numbers = [f"{key} {value:.4g}" for key, value in results.items() if isinstance(value, int | float)]
    lines = [f"{title}: {', '.join(numbers)}"] if numbers else []
    for key, value in results.items():
        lines += _lines(f"{title} / {key}", value) if isinstance(value, dict) else []
    return lines


if __name__ == "__main__":
    main()
