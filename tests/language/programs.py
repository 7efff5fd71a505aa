"""Small programs from all the NumPy that a claim can use, run on plain arrays and in each arithmetic."""

import linecache
import math
import warnings
import zlib

import numpy as np

from omdcheck import claim, domains, eq
from omdcheck.language.floats import CheckedFloats, Floats
from omdcheck.language.paths import each_path
from omdcheck.language.precise import Precise
from omdcheck.mp.balls import working_at

UNARY = """exp expm1 exp2 log log1p log2 log10 sqrt cbrt square reciprocal sin cos tan arcsin arccos arctan sinh cosh
tanh arcsinh arccosh arctanh absolute fabs negative positive sign floor ceil trunc logical_not copy array asarray
float64 zeros_like ones_like transpose ravel flip squeeze diag diagonal trace sort argsort diff flatnonzero size ndim
median tril triu atleast_1d isscalar isfinite average"""
BINARY = """add subtract multiply divide floor_divide remainder power float_power minimum maximum fmin fmax hypot
logaddexp less less_equal greater greater_equal equal not_equal logical_and logical_or logical_xor isclose allclose
dot inner vdot matmul outer append heaviside"""
REDUCTIONS = "sum mean prod min max argmin argmax all any var std cumsum cumprod"
MATH = "exp expm1 exp2 log log1p log2 log10 sqrt cbrt fabs sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"

EXPRESSIONS = [
    *(f"np.{name}({{a}})" for name in UNARY.split()),
    *(f"np.{name}({{a}}, {{b}})" for name in BINARY.split()),
    *(f"math.{name}({{a}})" for name in [*MATH.split(), "floor", "ceil", "fsum", "gamma", "lgamma", "erf", "erfc"]),
    *(f"np.{name}({{a}})" for name in [*REDUCTIONS.split(), "amin", "amax", "ptp", "count_nonzero"]),
    *(f"np.{name}({{a}}, axis={axis})" for name in [*REDUCTIONS.split(), "sort", "diff"] for axis in (0, -1)),
    *(f"{{a}}.{name}({axis})" for name in REDUCTIONS.split() for axis in ("", "1")),
    *(f"{{a}} {op} {{b}}" for op in ["+", "-", "*", "/", "//", "%", "**", "@", "<", "<=", ">", ">=", "==", "!="]),
    *(f"({{a}} > 0.5) {op} ({{b}} < 1)" for op in ["&", "|", "^", "==", "!=", "*"]),
    *(f"np.{name}.{how}({{a}})" for name in ("minimum", "maximum", "logaddexp") for how in ("reduce", "accumulate")),
    *(f"np.linalg.norm({{a}}, {order})" for order in [None, 0, 1, 2, 3, "np.inf", "-np.inf", "'fro'", "axis=1"]),
    *(f"np.{name}([{{a}}, {{b}}])" for name in ("concatenate", "stack", "vstack", "hstack", "column_stack")),
    *(f"np.{name}([{{a}}, {{b}}])" for name in ("array", "sum", "max")),
    *(f"{{a}}[{index}]" for index in ("0", "-1", "1:", "::-1", "None", ":, 1", "..., 0", "[1, 0]")),
    *(f"{{a}}[{index}]" for index in ("{b}", "0, {b}", ":, {b}")),
    *"""-{a}; abs({a}); ~({a} > 0); np.invert({a} > 0); {a} ** 2; {a} ** -3; {a} ** 0.5; 2 ** {a}; 1 / {a}; {a} - 1 / 3
np.bitwise_and({a} > 0, {b} > 0); np.bitwise_or({a} > 1, {b} > 1); np.bitwise_xor({a} > 0, {b} > 1)
math.isclose({a}, {b}, abs_tol=0.5); divmod({a} * 1.0, 0.3)[1]
math.log({a}, 2); math.pow({a}, {b}); math.hypot({a}, {b}); {a} * math.e; {a} + 2**0.5; 0.1**k; 1 + 1 / k; float({a})
int({a}); min({a}, {b}); max({a}, 0.5); max({a}); sum({a}); sorted({a})[0]; len({a}); {a} if {b} > 0.5 else -{a}
{a}.T; {a}.transpose(); {a}.copy(); {a}.flatten(); {a}.reshape(-1, 1); np.reshape({a}, -1); {a}.dot({b}); {a}.argsort()
{a}.astype(float); ({a} > 0).astype(int); {a}.tolist()[0]; {a}.item(); {a}.shape[0]; np.shape({a})[-1]
{a}.sum(axis=0, keepdims=True); {a}.max(axis=(0, 1)); {a}.var(ddof=1); np.stack([{a}, {b}], axis=-1)
np.clip({a}, 0, 1); {a}.clip({b}, None); np.where({a} > 0.5, {a}, {b}); np.where({a} > 0.5)[0]; np.nonzero({a} > 1)[-1]
np.diff({a}, prepend=0); np.diff({a}, 2); np.roll({a}, 1); np.roll({a}, arm); np.tile({a}, 2); np.repeat({a}, 2)
np.delete({a}, arm); np.expand_dims({a}, 0); {a}[{a} > 0.5]; {a}[np.argmax({b})]; {a}[np.argsort({b})]
{a} == np.max({a})
np.arange(3) == np.argmin({a}); np.arange(1, 4) ** -0.5; np.arange(0, 1, 0.4) * {a}; np.linspace(0, 1, 3)
[0, 1, 2][arm]
np.zeros(3); np.ones(3) / 3; np.empty(3).shape[0]; np.empty_like({a}).size; np.eye(3)[arm]; np.identity(2); np.tri(3)
np.full(3, {a}); np.full_like({a}, 2); np.array([0.1, 0.2, 0.7]) @ {a}; np.zeros(3, int) + {a}; np.arange(3).dot({a})
np.linalg.solve({a}, {b}); np.linalg.inv({a}); np.linalg.det({a}); np.linalg.slogdet({a})[0]; np.linalg.slogdet({a})[1]
np.linalg.eigvalsh({a}); np.linalg.eigvalsh(np.outer({a}, {a})); np.average({a}, weights={b}); {a}.ravel("F")
np.average(A, axis=0, weights={a}); np.average(A, -1, {a}, keepdims=True); np.size({a}, 0); {a}.mean(axis=(0, 1))
np.outer({a}, {a}) + np.eye(3)""".replace("\n", "; ").split("; "),
]  # fmt: skip
try:
    import scipy.special
    import scipy.stats
except ImportError:
    scipy = None
SCIPY = [
    *(f"special.{name}({{a}})" for name in ["expit", "log_expit", "logit", "entr", "gamma", "gammaln", "erf", "erfc"]),
    *(f"special.{name}({{a}}, {{b}})" for name in ["xlogy", "xlog1py", "rel_entr", "kl_div"]),
    *(f"special.{name}({{a}}{axis})" for name in ["logsumexp", "softmax", "log_softmax"] for axis in ("", ", 0")),
    *["special.logsumexp({a}, b=u)", "special.logsumexp({a}, -1, keepdims=True)", "stats.entropy(abs({a}), u, 2)"],
]
EXPRESSIONS += [f"scipy.{expression}" for expression in SCIPY if scipy]
ASSIGNMENTS = [
    *(f"{{a}} {op}= {{b}}" for op in ["+", "-", "*", "/", "**"]),
    "{a}[1:] -= {b}",
    *(f"{{a}}[{index}] = {{b}}" for index in ("0", "1:", ":", "arm", "0, arm", ":, 0", "np.argmin(g)", "{a} > 0.5")),
    "{a}[arm] += {b}",
    "{a}[0][1] = {b}",
    "{a}.T[0] = {b}",
    "{a}.sort()",
]
STEPS = [f"{{new}} = {expression}" for expression in EXPRESSIONS] + [f"{line}; {{new}} = 0" for line in ASSIGNMENTS]

DOMAINS = {
    "g": domains.vector(-2, 2),
    "u": domains.vector(0, 1),
    "A": domains.matrix(-2, 2),
    "B": domains.sequence(-2, 2),
    "s": domains.scalar(0, 1),
    "t": domains.scalar(1, 2),
    "arm": domains.arm(),
    "k": domains.integer(1, 9),
}
LANES = 3
SHAKE = 1e-11
"""Far above rounding, and far below any gap between random numbers."""
CLOSE = 1e-7
"""A program is kept only if shaking moves it by less than this. Rounding then moves it by far less."""


def cases(seed):
    rng = np.random.default_rng(seed)
    shapes = {"g": (3,), "u": (3,), "A": (3, 3), "B": (2, 3), "s": (), "t": ()}
    return [
        {name: rng.uniform(DOMAINS[name].low, DOMAINS[name].high, shape) for name, shape in shapes.items()}
        | {"arm": seed % 3, "k": 2 + seed % 5}
        for _ in range(LANES)
    ]


def in_numpy(lines, case, shake=None):
    """The value of every variable at the end."""
    variables = {name: np.array(value)[()] if np.ndim(value) or name in "st" else value for name, value in case.items()}
    for line in lines:
        with warnings.catch_warnings(action="error"):
            exec(line, {"np": np, "math": math, "scipy": scipy}, variables)
        for name, value in variables.items() if shake else ():
            if np.asarray(value).dtype == float:
                noise = shake.uniform(-SHAKE, SHAKE, np.shape(value)) * (1 + np.abs(value))
                if isinstance(value, np.ndarray) and value.flags.writeable:
                    value += noise
                else:
                    variables[name] = value + noise
    return variables


def is_stable(lines, all_cases):
    """Whether NumPy runs the program, and it rests on no tie that rounding could break either way."""
    shake = np.random.default_rng(0)
    try:
        for case in all_cases:
            plain = in_numpy(lines, case)
            if any(np.asarray(x).dtype not in (float, int, bool) or np.size(x) > 100 for x in plain.values()):
                return False
            for _ in range(3):
                shaken = in_numpy(lines, case, shake)
                if not all(_agree(shaken[name], value) for name, value in plain.items()):
                    return False
    except Exception:
        return False
    return True


def _agree(got, expected):
    expected = np.asarray(expected, float)
    return np.shape(got) == expected.shape and (abs(got - expected) <= CLOSE * (1 + abs(expected))).all()


def as_claim(lines):
    """A claim that states each variable, and whose source Python knows, as it does that of a notebook's cell."""
    names = [*DOMAINS, *(f"v{i}" for i in range(len(lines)))]
    stated = ", ".join(f"{name!r}: eq({name}, 0)" for name in names)
    source = f"def program(m, {', '.join(DOMAINS)}):\n" + "".join(f"    {line}\n" for line in lines)
    source += f"    return {{{stated}}}\n"
    filename = f"<program {zlib.crc32(source.encode())}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    namespace = {"np": np, "math": math, "scipy": scipy, "eq": eq, "__name__": "program"}
    exec(compile(source, filename, "exec"), namespace)
    return claim(**DOMAINS)(namespace["program"])


def assert_equal_to_numpy(lines, all_cases):
    """Raises `Unsupported` where the program is refused."""
    program = as_claim(lines)
    expected = [in_numpy(lines, case) for case in all_cases]

    def assert_lane(arithmetic, statements, column, lane):
        for name, value in expected[lane].items():
            if np.size(value):
                sides = statements[name].lhs
                got = sides[..., min(column, sides.shape[-1] - 1)].astype(float)
                assert _agree(got, value), f"{lines}: {name} is {got} in {arithmetic}, and {value} in NumPy"

    def run_batch(lanes, path):
        arrays = {name: np.stack([all_cases[lane][name] for lane in lanes], -1) for name in "guABst"}
        return program.run(Floats(path), all_cases[0] | arrays)

    for ending in each_path(run_batch, LANES, lambda: True):
        if ending.error:
            raise ending.error
        for lane, column in zip(ending.lanes, ending.columns):
            assert_lane("a batch", ending.result, column, lane)
    assert_lane("float64", program.run(CheckedFloats(), program.as_batch(all_cases[0])), 0, 0)
    with working_at(1024):
        assert_lane("balls", program.run(Precise(), program.as_batch(all_cases[0])), 0, 0)
