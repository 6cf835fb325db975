"""How often precision_debug names the mechanism of a simulated fault."""

from collections import Counter

from tests.support.accuracy import checked, rank_of
from tests.support.faults.ambiguous import AMBIGUOUS
from tests.support.faults.catalog import FAULTS, correct, faulty

# Held out: work on the detectors with seeds below 1,000.
FIRST_SEED = 1_000_000
SEEDS, CORRECT_KERNELS = 20, 500


def _report(title, ranks):
    first, three = (
        sum(rank is not None and rank <= most for rank in ranks) / len(ranks) for most in (1, 3)
    )
    print(f"{title}: {len(ranks):,} cases, first {first:.1%}, first three {three:.1%}")


def run(_folder):
    ranks, with_reruns, right, answers = {name: [] for name in FAULTS}, [], Counter(), Counter()
    for name in FAULTS:
        for seed in range(FIRST_SEED, FIRST_SEED + SEEDS):
            sample = faulty(name, seed)
            outcome = checked(sample.actual, sample.golden)
            ranks[name].append(rank := rank_of(sample, outcome))
            answer = outcome.hypotheses[0].confidence if outcome.hypotheses else outcome.pattern
            answers[answer] += 1
            right[answer] += rank == 1
            if sample.reruns:
                rank = rank_of(sample, checked(sample.actual, sample.golden, sample.reruns))
            with_reruns.append(rank)
    for title, names in (("All", set(FAULTS)), ("Not ambiguous", set(FAULTS) - AMBIGUOUS)):
        _report(f"{title}, {len(names)} kinds", [rank for name in names for rank in ranks[name]])
    _report("All, with reruns of races", with_reruns)
    for answer, count in answers.most_common():
        print(
            f"  {answer}: {count / answers.total():.1%} of cases, right in"
            f" {right[answer] / count:.1%}"
        )
    samples = map(correct, range(FIRST_SEED, FIRST_SEED + CORRECT_KERNELS))
    print(
        "Correct kernels:",
        dict(Counter(checked(each.actual, each.golden).pattern for each in samples)),
    )
