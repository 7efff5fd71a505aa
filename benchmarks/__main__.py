"""Speed and accuracy beside the peers, as Markdown tables: `python -m benchmarks [SECTION ...]`."""

import argparse
import importlib
import os
import platform
from importlib.metadata import distributions

SECTIONS = "rounds", "functions", "accuracy", "search", "scaling", "startup"
PACKAGES = {"numpy", "scipy", "river", "smpybandits", "noregret", "pot", "entmax", "torch", "optax", "hypothesis"}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    sections = parser.parse_args().sections or SECTIONS
    if not set(sections) <= set(SECTIONS):
        parser.error(f"the sections are {', '.join(SECTIONS)}")
    # Before NumPy and PyTorch are imported. Idle threads spin, and that would count as CPU time.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    versions = sorted({f"{each.name} {each.version}" for each in distributions() if each.name.lower() in PACKAGES})
    print(f"Python {platform.python_version()} on {platform.machine()}; {', '.join(versions)}")
    for section in sections:
        print(f"\n## {section.capitalize()}\n")
        header = True
        for row in importlib.import_module(f"benchmarks.{section}").table():
            print("|", " | ".join(row), "|", flush=True)
            if header:
                print("|" + " --- |" * len(row))
            header = False


if __name__ == "__main__":
    main()
