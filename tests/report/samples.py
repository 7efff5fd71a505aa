"""Findings for the tests of reports, and ways to read what was written."""

import json
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from omdcheck import report
from omdcheck.finding import Case, Finding, Listing, Table

OUT = Path("reports")
HOLDS = Finding("stability", "holds", True, "B(x; x̃) ≤ η²/2 Σ xᵢgᵢ²", cases=1234, closest="lhs/rhs = 0.9999")
CASE = Case("claim", "claims.py:too_tight", {"x": [0.1, 0.9], "eta": 5e-324})
DETAILS = Table("Sides", ("lhs", "rhs"), (("2", "1"),)), Listing("Script", "print(2 <= 1)\n", "confirm.py")
REFUTED = Finding("too_tight", "refuted", False, "lhs ≤ rhs", "False at d = 2.", 7, case=CASE, details=DETAILS)
ERRATUM = replace(REFUTED, id="erratum", passed=True, message="The sign is reversed.")
SKIPPED = Finding("large_d", "skipped", True, "d = 1,000 works", "d is pinned.")
MARKUP = "<script>x</script> [/red] [a](b) ![a](b) *a* a*b*c __a__ `a` a|b ~~a~~ &lt; $x$ \\ :smile: {{ 1 }} ]]> #"


def write(*findings, **options):
    return report.write_run(findings, OUT, {"seed": "0"}, "omdcheck verify", **options)


def read(name):
    return (OUT / name).read_text(encoding="utf-8")


def strict(name):
    return json.loads(read(name), parse_constant=pytest.fail)


def everywhere(words):
    details = Table(words, (words,), ((words,),)), Listing(words, f"```\n{words}")
    return Finding(words, "wrong", False, words, words, 1, words, replace(CASE, input={"a": words}), words, details)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)
