"""What the prover proves, and that it proves nothing false.

python -m tests.campaigns proofs lemmas|theorems|false|neighbours|runs|fuzz
"""

import time
from collections import Counter
from contextlib import contextmanager, nullcontext
from unittest import mock

from omdcheck.claims import errata
from omdcheck.language.claim import Claim
from omdcheck.verify.prove import search
from omdcheck.verify.prove.attempt import attempt, is_proved
from omdcheck.verify.prove.hints import samples
from tests.prove import fuzz, hostile, near_misses, python_traps, run_neighbours, theorems
from tests.prove.neighbours import LEMMAS, neighbours
from tests.verify import false_claims

WRITTEN = [*vars(false_claims).values(), *false_claims.CUT, *vars(errata).values(), *vars(hostile).values()]
WRITTEN += [*vars(near_misses).values(), *vars(python_traps).values()]
FALSE_CLAIMS = [each for each in WRITTEN if isinstance(each, Claim)]
FUZZ_SEEDS = 1500
BLIND_STEPS = 30


@contextmanager
def blind(steps=BLIND_STEPS):
    """A search that does not look at sample points, so that only the rules stand between it and a false claim."""
    samples.seen_signs.cache_clear()
    with mock.patch.object(samples, "_points", lambda region: []), mock.patch.object(search, "MOST_STEPS", steps):
        yield
    samples.seen_signs.cache_clear()


def wrongly_proved(false_claims):
    """By a short blind search, or by the usual one."""
    wrong = []
    for name, way in (("blind", blind), ("usual", nullcontext)):
        with way():
            for count, claim in enumerate(false_claims, 1):
                wrong += [claim.id] if is_proved(attempt(claim)) else []
                if count % 25 == 0 or count == len(false_claims):
                    print(f"{name} search: {count} tried, {len(wrong)} proved", flush=True)
    return wrong


def timed(true_claims):
    for claim in true_claims:
        start = time.process_time()
        verdict = "proved" if is_proved(attempt(claim)) else "NOT PROVED"
        print(f"{claim.id}: {verdict} in {time.process_time() - start:.1f} s of CPU time", flush=True)
    return []


def false():
    print(f"{len(FALSE_CLAIMS)} false claims.")
    return wrongly_proved(FALSE_CLAIMS)


def false_neighbours(every):
    print(f"{len(every)} false neighbours: {dict(Counter(each.family for each in every))}", flush=True)
    return wrongly_proved([each.claim for each in every])


def random_claims():
    proved = []
    for seed in range(FUZZ_SEEDS):
        with blind():
            if is_proved(attempt(fuzz.random_claim(seed))):
                proved.append(seed)
    print(f"{len(proved)} of {FUZZ_SEEDS} random claims were proved.")
    return [seed for seed in proved if fuzz.counterexample(fuzz.random_claim(seed))]


def main(arguments):
    campaigns = {
        "lemmas": lambda: timed(LEMMAS),
        "theorems": lambda: timed(theorems.THEOREMS),
        "false": false,
        "neighbours": lambda: false_neighbours([each for lemma in LEMMAS for each in neighbours(lemma)]),
        "runs": lambda: false_neighbours(
            [each for true in run_neighbours.PROVED for each in run_neighbours.neighbours(true)]
        ),
        "fuzz": random_claims,
    }
    wrong = [claim for name in arguments or campaigns for claim in campaigns[name]()]
    print(f"Wrongly proved: {wrong or 'none'}. {time.process_time():.0f} s of CPU time.")
    return bool(wrong)
