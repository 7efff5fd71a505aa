"""The containers and formats of a log, beyond CSV and JSON Lines."""

import gzip
import json
import shlex
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from omdcheck import f64
from omdcheck.cli import app
from omdcheck.gate.audit import audit, reading
from omdcheck.gate.audit.reading import files
from omdcheck.loading import UsageError
from tests.audit.logs import stated
from tests.audit.service import TIMES, audited, failures, serve, without, write_csv, write_json_lines


@cache
def log(**service):
    return list(serve(f64.Exp3(3, 0.05), 120, **service))


def read(data, d=None, **settings):
    Path("log").write_bytes(data if isinstance(data, bytes) else data.encode())
    with files.opened("log") as file:
        (found,) = reading.read(file, stated("exp3", d and {"d": str(d)}, **settings)).logs
    return found


def is_the_log(found, rows=None):
    rows = rows or log()
    expected = [[row[name] for row in rows] for name in ("arm", "loss", "p")]
    return [found.arms.tolist(), found.losses.tolist(), found.p.tolist()] == expected


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def nested(rows):
    return [
        {"decision": {"backend": row["arm"], "p": row["p"], "at": row["ts"]}}
        | {"outcome": None if row["loss"] is None else {"cost": row["loss"], "at": row["seen"]}}
        for row in rows
    ]


NESTED = {"arm": "decision.backend", "p": "decision.p", "loss": "outcome.cost"}
NESTED_TIMES = {"time": "decision.at", "loss_time": "outcome.at"}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_each_format_is_told_from_its_contents_packed_or_not(pack):
    csv = Path(write_csv("log.csv", log())).read_text()
    for text in (csv, as_lines(log()), json.dumps(log()), "\ufeff" + json.dumps(log(), indent=2)):
        assert is_the_log(read(pack(text.encode())))


def test_a_field_may_lie_inside_an_object_or_a_list():
    assert is_the_log(read(as_lines(nested(log())), columns=NESTED))
    assert not failures(nested(log(delay=2, lost=0.3)), columns=NESTED | NESTED_TIMES, eta=0.05)
    listed = [without(row, "loss") | {"o": [{"v": row["loss"]}]} for row in log()]
    assert is_the_log(read(as_lines(listed), columns={"loss": "o.0.v"}))
    with pytest.raises(UsageError, match=r"no column 'loss' or 'reward' among 'decision.backend, decision.p"):
        read(as_lines(nested(log())))


def test_a_cell_may_be_longer_than_the_default_limit_of_csv():
    p = [1 / 9001] * 9001
    assert read(f'arm,loss,p\n0,1,"{p}"\n').p.tolist() == [p]


@pytest.mark.usefixtures("no_hints")
def test_standard_input_is_audited_and_replayed():
    wrong = gzip.compress(as_lines(log()).encode())
    result = CliRunner().invoke(app, shlex.split("audit - --as exp3 --set eta=0.1"), input=wrong)
    assert result.exit_code == 1 and "standard input, line 2" in result.output
    case = "reports/" + json.loads(Path("reports/summary.json").read_bytes())["checks"][0]["case"]
    right = as_lines(serve(f64.Exp3(3, 0.1), 20))
    assert [CliRunner().invoke(app, ["replay", case], input=data).exit_code for data in (wrong, right, "")] == [1, 0, 2]


def test_a_cut_or_damaged_container_is_refused():
    packed = gzip.compress(as_lines(log()).encode(), compresslevel=0)
    whole_lines = as_lines(log())[:4000].count("\n")
    for data, message in {
        packed[:4015]: f"the archive is cut off or damaged, by line {whole_lines + 1}",
        packed.replace(b'"loss": 0.', b'"loss": 1.'): "the archive is cut off or damaged.*CRC",
        json.dumps(log(), indent=0)[:-30]: "the JSON array is cut off or malformed: .* line 1",
        json.dumps([*log(), 7]): "row 121 of the array is not an object",
        json.dumps([*log(), {"arm": 0}]): "row 121: 'loss' is empty",
        "[]": "there is no row",
        b"PK\x03\x04\x14\x00": "not UTF-8 text, gzip or Parquet",
    }.items():
        with pytest.raises(UsageError, match=message):
            read(data)


def test_the_limits_of_size_are_named(monkeypatch):
    monkeypatch.setattr(files, "MOST_UNPACKED", 2**20)
    with pytest.raises(UsageError, match="unpacks to more than the limit"):
        read(gzip.compress(b"\n" * 2**21))
    monkeypatch.setattr(files, "LONGEST_LINE", 100)
    with pytest.raises(UsageError, match="line 2 is longer than the limit"):
        read("arm,loss,p0,p1\n" + "0" * 200)


def parquet(table):
    pytest.importorskip("pyarrow.parquet").write_table(table, "log.parquet", row_group_size=50)
    return Path("log.parquet").read_bytes()


@pytest.mark.usefixtures("no_hints")
def test_parquet_has_lists_structs_maps_and_nanoseconds():
    pa = pytest.importorskip("pyarrow")
    assert is_the_log(read(parquet(pa.Table.from_pylist(log()))))
    assert is_the_log(read(parquet(pa.Table.from_pylist(nested(log()))), columns=NESTED))
    named = [row | {"arm": "abc"[row["arm"]], "p": dict(zip("abc", row["p"]))} for row in log()]
    structs = pa.Table.from_pylist(named)
    maps = pa.array([list(row["p"].items()) for row in named], pa.map_(pa.string(), pa.float64()))
    assert is_the_log(read(parquet(structs))) and is_the_log(read(parquet(structs.set_column(2, "p", maps))))

    late = log(delay=3, lost=0.1)
    table = pa.Table.from_pylist([without(row, "ts", "seen") for row in late])
    for name, zone in (("ts", "UTC"), ("seen", "Asia/Tokyo")):
        times = [None if row[name] is None else 17 * 10**17 + round(row[name] * 10**4) for row in late]
        table = table.append_column(name, pa.array(times, pa.timestamp("ns", zone)))
    parquet(table)
    assert audit("log.parquet", stated("exp3", {"eta": "0.05"}, TIMES)).findings[0].verdict == "holds"
    assert "log.parquet, row " in audit("log.parquet", stated("exp3", {"eta": "0.1"}, TIMES)).findings[0].message
    with pytest.raises(UsageError, match="a file is cut off"):
        read(parquet(table)[:-100])


def test_a_folder_of_parquet_files_is_joined_in_the_order_of_their_numbers():
    pa = pytest.importorskip("pyarrow")
    for site in ("eu", "us"):
        Path(f"logs/site={site}").mkdir(parents=True)
        for part in range(12):
            rows = pa.Table.from_pylist(log()[10 * part : 10 * part + 10])
            Path(f"logs/site={site}/part-{part}.parquet").write_bytes(parquet(rows))
    Path("logs/_SUCCESS").touch()
    result = audit("logs", stated("exp3", {"eta": "0.05"}, by="site"))
    assert (result.findings[0].verdict, result.findings[0].cases) == ("holds", 240)
    assert "24 files" in result.header["notes"]
    Path("logs/site=eu/notes.txt").write_text("Not a part of the log.")
    with pytest.raises(UsageError, match=r"is not Parquet.*notes\.txt"):
        audit("logs", stated("exp3"))


def test_parquet_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, "omdcheck.gate.audit.reading.parquet", raising=False)
    monkeypatch.delattr(reading, "parquet", raising=False)
    with pytest.raises(UsageError, match="the extra `parquet`: pip install pyarrow"):
        read(b"PAR1")


def dsjson(rows):
    for row in rows:
        order = list(range(3))
        order[0], order[row["arm"]] = row["arm"], 0
        yield {
            "_label_cost": row["loss"] or 0,
            "_label_probability": row["p"][row["arm"]],
            "_label_Action": row["arm"] + 1,
            "_labelIndex": row["arm"],
            **({"_skipLearn": True} if row["loss"] is None else {}),
            "a": [arm + 1 for arm in order],
            "c": {"User": {"id": 7}, "_multi": [{"Action": {"id": arm}} for arm in range(3)]},
            "p": [row["p"][arm] for arm in order],
        }


def test_dsjson_has_p_in_the_order_of_a():
    assert is_the_log(read(as_lines(dsjson(log()))))
    assert is_the_log(read(json.dumps(list(dsjson(log()))), columns={"arm": "_labelIndex"}))
    header, found = audited(dsjson(log(lost=0.1)), columns={}, eta=0.05)
    assert [found[id].verdict for id in ("probabilities", "propensity", "sampling")] == ["holds"] * 3
    assert "never arrived" in header["losses"]
    assert not failures([without(row, "p") for row in dsjson(log())], columns={}, eta=0.05)


@pytest.mark.parametrize("place", [0, 20])
def test_what_vowpal_wabbit_passes_over_is_counted_and_a_cut_record_is_refused(place):
    lines = as_lines(dsjson(log())).splitlines(True)
    lines[place:place] = ["checkpoint 1\n", '{"RewardValue": 1, "EventId": "late"}\n', '{"a": [], "p": []}\n']
    assert is_the_log(read("".join(lines)))
    notes = audit("log", stated("bandit")).header["notes"]
    assert f"no record passed over: 1, from line {place + 1}." in notes and "no actions passed over: 2," in notes
    with pytest.raises(UsageError, match="line 124 is cut off"):
        read("".join(lines) + '{"_label_cost": 0')
    with pytest.raises(UsageError, match="line 1 is cut off, or is not JSON Lines"):
        read("checkpoint 1\n" + as_lines(log()))


def test_distributions_that_were_normalised_in_float32_pass_and_others_as_far_off_do_not():
    weights = np.exp(np.random.default_rng(0).random((120, 3), np.float32))
    single = (weights * (1 / weights.sum(axis=1, keepdims=True))).astype(float)

    def failed(p):
        return list(failures(dsjson(row | {"p": x} for row, x in zip(log(), p.tolist())), "bandit", {}))

    assert failed(single) == []
    assert failed(single * (1 + 1e-12)) == failed((single * 1.00001).astype(np.float32)) == ["distributions"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": [1, 1, 2]}, "'a' must list the actions from 1"),
        ({"_labelIndex": 5}, "'_labelIndex' is 5, but 'a' says"),
        ({"p": [0.5, 0.5]}, "'p' has 2 entries and 'a' has 3"),
        ({"_label_cost": None}, "'_label_cost' is empty, and '_skipLearn' is not true"),
        ({"pdrop": 0.5}, "'pdrop' says that rows were dropped"),
    ],
)
def test_dsjson_that_could_be_misread_is_refused(change, message):
    rows = list(dsjson(log()))
    rows[4] |= change
    with pytest.raises(UsageError, match=f"line 5: {message}"):
        read(as_lines(rows))


def label(row, action):
    return f"{action}:{row['loss']!r}:{row['p'][row['arm']]!r}"


def one_line(row):
    return f"{label(row, row['arm'] + 1)} 'id|user age:25 arm\n"


def several_lines(row, shared="shared |user age:25\n"):
    return shared + "".join(f"{label(row, 0) * (arm == row['arm'])} |arm id={arm}\n" for arm in range(3)) + "\n"


@pytest.mark.parametrize(
    ("example", "d"),
    [
        (one_line, 3),
        (lambda row: one_line(row) + "\n", 3),
        (several_lines, None),
        (lambda row: several_lines(row, ""), None),
    ],
)
def test_vowpal_wabbits_text_gives_the_propensities(example, d):
    found = read("".join(map(example, log())), d)
    assert found.arms.tolist() == [row["arm"] for row in log()]
    assert found.losses.tolist() == [row["loss"] for row in log()]
    assert found.p[:, 0].tolist() == [row["p"][row["arm"]] for row in log()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1:0:0.5 | a\n2:1:0.5 | a\n1:0:0.", "line 3 is cut off"),
        ("1:0:0.5 | a\n2:1:0.5 | a\n1:0 | a\n", "line 3 is cut off, or is not of the form"),
        ("1:0:0.5 | a\n2:x:0.5 | a\n", "line 2: 'loss' is 'x'"),
        ("0:0:0.5 | a\n| b\n\n0:1:0.5 | a\n", "the example on line 4 should have 2 actions, and has 1"),
        ("0:0:0.5 | a\n| b\n\n0:1:0.5 | a\n0:1:0.5 | b\n", "the example on line 4 has 2 labels"),
    ],
)
def test_text_that_could_be_misread_is_refused(text, message):
    with pytest.raises(UsageError, match=message):
        read(text, 2)


def test_csv_with_bars_and_times_of_day_is_not_taken_for_that_text():
    assert read("|at|arm|loss|p0|p1\n0|10:00:01|1|0.5|0.5|0.5\n").arms.tolist() == [1]


def test_a_file_that_is_not_there_is_named():
    with pytest.raises(UsageError, match=r"gone.csv: cannot read it: No such file"):
        audit("gone.csv", stated("exp3"))
    assert audit(write_json_lines("here", log()), stated("exp3")).findings[0].passed
