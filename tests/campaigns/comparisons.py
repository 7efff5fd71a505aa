"""Compare right rewrites and wrong versions of ten algorithms with their textbook versions, on many seeds.

python -m tests.campaigns comparisons rewrites --seeds 20 --rounds 1500
python -m tests.campaigns comparisons faults --seeds 5
"""

import argparse

from omdcheck.gate.settings import read_settings
from omdcheck.gate.subjects import Subject
from omdcheck.gate.suite import Suite
from tests.change.algorithms import ALGORITHMS, PROGRAM


def compared(source, algorithm, seed, rounds):
    given = algorithm.ranges | {"against": algorithm.oracle, "seed": seed, "rounds": rounds}
    suite = Suite(Subject(source, is_command=source == PROGRAM), read_settings(algorithm.kind, given))
    with suite.session.running():
        return suite.finding("change.behaviour")


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("subjects", choices=["rewrites", "faults"])
    parser.add_argument("--seeds", type=int, default=5, metavar="N")
    parser.add_argument("--rounds", type=int, metavar="N")
    options = parser.parse_args(arguments)
    are_right = options.subjects == "rewrites"
    judged_rightly = []
    for algorithm in ALGORITHMS:
        rewrite = PROGRAM if algorithm.name == "Prod" else algorithm.rewrite
        for source in [rewrite] if are_right else algorithm.faults:
            for seed in range(options.seeds):
                finding = compared(source, algorithm, seed, options.rounds)
                judged_rightly.append(finding.passed == are_right)
                remark = finding.message if finding.passed or are_right else finding.closest
                print(f"{source.rpartition('/')[2]}\tseed {seed}\t{finding.verdict}\t{remark}", flush=True)
    print(f"{sum(judged_rightly)} of {len(judged_rightly)} {'pass' if are_right else 'fail'}")
    return int(not all(judged_rightly))
