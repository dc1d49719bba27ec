"""Makes tables of lines "measure|subject|ns|bytes". A measure's first subject is its baseline."""

import sys
from collections import defaultdict
from statistics import median, quantiles

measures = defaultdict(lambda: defaultdict(list))
for line in sys.stdin:
    if "|" not in line:  # such as a warning of the JVM
        sys.stderr.write(line)
        continue
    measure, subject, *numbers = line.split("|")
    measures[measure][subject].append([float(number) for number in numbers])

for measure, subjects in measures.items():
    print(f"\n| {measure} | ns an ID | time ratio | its quartiles | rate ratio | bytes an ID |")
    print("|---" * 6 + "|")
    baseline = next(iter(subjects.values()))
    for subject, turns in subjects.items():
        ns, *allocated = map(median, zip(*turns))
        ratios = [turn[0] / other[0] for turn, other in zip(turns, baseline)]
        low, ratio, high = quantiles(ratios, method="inclusive")
        print(
            f"| {subject} | {ns:.1f} | {ratio:.2f} | {low:.2f} to {high:.2f} | {1 / ratio:.2f}",
            f"| {''.join(f'{count:.2f}' for count in allocated)} |",
        )
