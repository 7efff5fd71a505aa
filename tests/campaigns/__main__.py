"""Run a campaign, which is a measured run too long for CI: python -m tests.campaigns NAME [ARGUMENTS].

Each module of this folder that defines `main(arguments)` is one. `main` returns the exit status.
"""

import ast
import sys
from importlib import import_module
from pathlib import Path


def campaigns() -> dict[str, str]:
    """The docstring of each campaign, by its name. Reading the source is quicker than importing it."""
    found = {}
    for path in sorted(Path(__file__).parent.glob("[!_]*.py")):
        module = ast.parse(path.read_bytes())
        if any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in module.body):
            found[path.stem] = ast.get_docstring(module) or ""
    return found


def main(arguments: list[str]) -> int:
    known = campaigns()
    if not arguments or arguments[0] not in known:
        print("Usage: python -m tests.campaigns NAME [ARGUMENTS]. NAME --help says more. The names:\n")
        for name, docstring in known.items():
            summary = docstring.partition("\n")[0]
            print(f"  {name:<16}{summary}")
        return 0 if arguments in ([], ["--help"]) else 2
    name, *rest = arguments
    if rest == ["--help"]:
        print(known[name])
        return 0
    return import_module(f"tests.campaigns.{name}").main(rest)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
