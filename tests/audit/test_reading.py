import json
from pathlib import Path

import numpy as np
import pytest

from omdcheck.gate.audit import digits, reading
from omdcheck.gate.audit.reading import files
from omdcheck.loading import UsageError
from tests.audit.logs import stated

HEADER = "arm,loss,p0,p1,p2\n"
BODY = "0,0.5,0.25,0.25,0.5\n2,1,0.125,0.375,0.5\n1,0,0.2,0.7,0.1\n"
CLEAN = HEADER + BODY
ARMS, LOSSES, P = [0, 2, 1], [0.5, 1, 0], [[0.25, 0.25, 0.5], [0.125, 0.375, 0.5], [0.2, 0.7, 0.1]]
JSON = "".join(json.dumps({"arm": a, "loss": loss, "p": p}) + "\n" for a, loss, p in zip(ARMS, LOSSES, P))
IN_ONE_CELL = "arm,p,loss\n" + "".join(f'{a},"{p}",{loss}\n' for a, loss, p in zip(ARMS, LOSSES, P))
IDS = ["205", "101", "7000"]
BY_ID = "arm,loss,p_205,p_101,p_7000\n" + "".join(IDS[int(line[0])] + line[1:] for line in BODY.splitlines(True))
OBJECTS = [
    {"arm": int(IDS[a]), "loss": loss, "p": dict(list(zip(IDS, p))[:: -1 if a else 1])}
    for a, loss, p in zip(ARMS, LOSSES, P)
]
JSON_OBJECTS = "".join(json.dumps(row) + "\n" for row in OBJECTS)
WITH_P50 = HEADER.replace("\n", ",p50\n") + BODY.replace("\n", ",12\n")
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def each_cell(change, text=CLEAN, separator=","):
    return "".join(separator.join(map(change, line.split(","))) + "\n" for line in text.splitlines())


def indexed(corner, separator=","):
    body = "".join(f'"{i}",{line}' for i, line in enumerate(BODY.splitlines(True), 1))
    return (corner + each_cell('"{}"'.format, HEADER) + body).replace(",", separator)


def contents(text, d=None, **settings):
    Path("log").write_bytes(text if isinstance(text, bytes) else text.encode())
    with files.opened("log") as file:
        return reading.read(file, stated("exp3", d and {"d": str(d)}, **settings))


def log(text, d=None, **settings):
    return contents(text, d, **settings).logs[0]


SAME = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.strip(),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": each_cell(lambda cell: f'"{cell.replace(".", ",")}"'),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "capitals": CLEAN.upper(),
    "quotes": each_cell('"{}"'.format),
    "write.csv": indexed('"",'),
    "write.csv2": indexed('"",', ";").replace(".", ","),
    "write.table": indexed("", " "),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "a final separator": HEADER + BODY.replace("\n", ",\n"),
    "a title": "Run 5, with three arms\n\n" + EUROPEAN,
    "a title in another encoding": b"Exp\xe9rience\n" + CLEAN.encode(),
    "arms as floats": HEADER + each_cell(lambda cell: str(float(cell)), BODY),
    "columns reversed": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
    "rewards": "arm,reward,p0,p1,p2\n0,0.5,0.25,0.25,0.5\n2,0,0.125,0.375,0.5\n1,1,0.2,0.7,0.1\n",
    "counted from 1": "arm,loss,p_1,p_2,p_3\n1,0.5,0.25,0.25,0.5\n3,1,0.125,0.375,0.5\n2,0,0.2,0.7,0.1\n",
    "truth values": CLEAN.replace("2,1,", "2,True,").replace("1,0,", "1,FALSE,"),
    "a list in one cell": IN_ONE_CELL,
    "a NumPy array in one cell": IN_ONE_CELL.replace(", ", "  ").replace('"', ""),
    "a list of NumPy's floats": "arm,loss,p\n"
    + "".join(f'{a},{loss},"{list(np.array(p))}"\n' for a, loss, p in zip(ARMS, LOSSES, P)),
    "a list beside a percentile": JSON.replace("}", ', "p95": 80}'),
    "a list between tabs": IN_ONE_CELL.replace(',"', "\t").replace('",', "\t").replace(",p,", "\tp\t"),
    "a dict in one cell": "arm,loss,p\n" + "".join('{arm},{loss},"{p}"\n'.format(**row) for row in OBJECTS),
    "JSON objects of labels": JSON_OBJECTS,
    "JSON Lines that end in a space": JSON.strip() + " ",
    "JSON Lines": JSON,
    "JSON Lines from Windows": "\ufeff" + JSON.upper().replace("\n", "\r\n\r\n"),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_of_a_log_reads_alike(form):
    found = log(SAME[form])
    assert (found.arms.tolist(), found.losses.tolist(), found.p.tolist()) == (ARMS, LOSSES, P)


def test_rows_keep_their_lines_and_nothing_is_passed_over_in_silence():
    found = contents('Title\narm,loss,propensity,why\n0,1,0.5,"two\nlines"\n\n1,1,0.5,x\n', d=2)
    assert found.logs[0].lines.tolist() == [3, 6]
    assert found.notes == [
        "The header is on line 2, and the text above it was not read.",
        "Columns not used: 'why'.",
        "Empty rows passed over: 1, from line 5.",
    ]


def test_columns_are_mapped_and_arms_may_be_labels():
    text = "Action,click,pr_red,pr_blue\nred,1,0.75,0.25\nblue,0,0.5,0.5\n"
    found = log(text, columns={"arm": "action", "reward": "click", "p": "pr"}, arms=["blue", "red"])
    assert (found.arms.tolist(), found.losses.tolist(), found.p[0].tolist()) == ([1, 0], [0, 1], [0.25, 0.75])


@pytest.mark.parametrize("names", ["p_205,p_101,p_7000", "p205,p101,p7000", "205,101,7000", "p0,p1,p2"])
def test_numbers_may_be_labels(names):
    found = log(BY_ID.replace("p_205,p_101,p_7000", names), arms=IDS)
    assert (found.arms.tolist(), found.p.tolist()) == (ARMS, P)


def test_a_list_is_in_the_order_of_the_labels_even_if_they_are_small_numbers():
    found = log(JSON, arms=["2", "0", "1"])
    assert (found.arms.tolist(), found.p.tolist()) == ([1, 0, 2], P)


def test_an_object_is_put_in_the_order_of_the_labels_that_are_listed():
    found = log(JSON_OBJECTS, arms=IDS[::-1])
    assert (found.arms.tolist(), found.p[:, ::-1].tolist()) == ([2, 0, 1], P)
    with pytest.raises(UsageError, match="other arms than the log's 205, 101, 7000"):
        log(JSON_OBJECTS, arms=["a", "b", "c"])


def test_the_spaces_in_a_long_printed_vector_are_not_the_separator():
    p = np.random.default_rng(0).dirichlet(np.ones(20), 30).round(6)
    assert log("arm,loss,p\n" + "".join(f'0,0.5,"{row}"\n' for row in p)).p.tolist() == p.tolist()


@pytest.mark.parametrize("names", ["p50,p95", "p1,p99", "p1,p2"])
def test_percentiles_are_not_taken_for_probabilities(names):
    found = contents(f"arm,loss,propensity,{names}\n0,1,0.5,12,80\n", d=3)
    assert found.logs[0].p.tolist() == [[0.5]] and "Columns not used" in found.notes[0]
    assert log(WITH_P50, d=3).p.tolist() == P


@pytest.mark.parametrize(("one", "other"), [("red", "blue"), (205, 101)])
def test_the_labels_of_propensities_need_no_order(one, other):
    found = log(f"arm,loss,propensity\n{one},1,0.3\n{other},0,0.4\n{one},1,0.2\n", d=3)
    assert (found.arms.tolist(), len(found.labels), found.is_full) == ([0, 1, 0], 3, False)


def test_where_arms_may_count_from_0_or_1_the_choice_is_stated_and_can_be_changed():
    text = HEADER + "1,1,0.25,0.25,0.5\n"
    assert log(text).arms.tolist() == [1] and "count from 0" in contents(text).notes[0]
    assert log(text, first_arm=1).arms.tolist() == [0]


BAD = {
    "the file is empty": "\n",
    "a header but no row": HEADER,
    "not UTF-8": CLEAN.encode("utf-16"),
    "no header with a column 'arm'.*action, loss.*--column arm=": CLEAN.replace("arm", "action"),
    "no column 'loss' or 'reward'": CLEAN.replace("loss", "cost"),
    "no column 'propensity', and no p0, p1": CLEAN.replace("p", "x"),
    "no column p1": CLEAN.replace("p1", "x"),
    "'p_101' and no column p1.*--arms 101,205,7000": BY_ID,
    "no column 'propensity'.*--arms A,B if columns are named": BY_ID.replace("p_", ""),
    "'p50' and no column p3.*--set d=3": WITH_P50,
    "'p50' and no column p1.*--column propensity=NAME": "arm,loss,prob,p50,p95\n0,1,0.5,12,80\n",
    "line 2 should have 3 cells, and has 4.*needs quotes": "arm,loss,p\n0,1,[0.2,0.8]\n",
    "line 3: 'p' is not a list of 3 numbers, as on line 2": IN_ONE_CELL.replace("0.125, ", ""),
    "line 2: 'p' is not an object with the labels 205, 101, 7000": JSON_OBJECTS.replace('"205": 0.125', '"9": 0.125'),
    "'p' is not a list in the first row.*--column propensity=p": "arm,loss,p\n0,1,0.5\n",
    "2 columns named 'loss'": CLEAN.replace("p2", "Loss"),
    "Give --set d=N": "arm,loss,propensity\n0,1,0.5\n",
    "line 3: the arm '2' is not one of the 2 arms": CLEAN.replace("p2", "x"),
    "line 5: the arm '-1'": CLEAN + "-1,0,0.2,0.7,0.1\n",
    "line 5: 'loss' is 'arm'": CLEAN + CLEAN.replace("arm,loss", "loss,arm"),
    "line 2: the arm 'red'.*--arms": HEADER + "red,0,0.2,0.7,0.1\n",
    "line 4 should have 5 cells, and has 3. It is cut off": CLEAN[:-10],
    "line 4 is cut off": SAME["quotes"][:-3],
    "line 3 should have 5 cells, and has 6": CLEAN.replace("0.125", "0,125"),
    "line 3: 'p0' is 'n/a', which is not a finite number": CLEAN.replace("0.125", "n/a"),
    "line 3: 'p0' is 'NaN'": CLEAN.replace("0.125", "NaN"),
    "line 3: 'p0' is empty": CLEAN.replace("0.125", ""),
    "line 3 is cut off, or is not JSON Lines": JSON[:-5],
    "line 2: 'p' is not a list of 3 numbers": JSON.replace("0.125, ", ""),
    "line 2: 'loss' is empty": JSON.replace('"loss": 1, ', ""),
    "line 2: 'p_0' is inf": JSON.replace("0.125", "Infinity"),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_log_is_refused_with_the_cause_and_the_line(message):
    with pytest.raises(UsageError, match=message):
        log(BAD[message])


@pytest.mark.parametrize(
    ("form", "said"),
    [
        (".4g", "4 significant digits"),
        (".4f", "4 decimals"),
        (".9e", "10 significant digits"),
        (".17g", "14 digits or more"),
    ],
)
def test_the_digits_are_told_and_bound_the_rounding(form, said):
    exact = np.concatenate([10 ** np.random.default_rng(0).uniform(-40, 0, 2000), [0, 1, 0.099996, 0.99999]])
    written = np.array([float(format(value, form)) for value in exact])
    seen = digits.seen(written)
    assert str(seen) == said
    assert np.all(np.abs(written - exact) <= seen.error(written))
    assert form == ".17g" or np.max(np.abs(written - exact) / seen.error(written)) > 0.99
