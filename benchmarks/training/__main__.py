"""Time the rules beside their peers, check that the results agree, and print a Markdown table."""

import argparse
import sys
import warnings

from threadpoolctl import threadpool_info

from . import report
from .more_workloads import MORE_WORKLOADS
from .timing import compare
from .workloads import ODD_WORKLOADS, WORKLOADS


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.training", description=__doc__)
    parser.add_argument("workloads", nargs="*", help="starts of names; `odd` gives the odd sizes")
    parser.add_argument("--only", nargs="+", default=(), metavar="PEER", help="starts of names")
    parser.add_argument("--rounds", type=int, default=5, help="each time is the best of this many")
    parser.add_argument("--shuffle", action="store_true", help="hebblab shuffles; the peers don't")
    args = parser.parse_args()
    every = WORKLOADS | MORE_WORKLOADS | ODD_WORKLOADS
    names = [name for name in every if name.startswith(tuple(args.workloads))]
    if args.workloads and not names:
        parser.error(f"choose workloads from {', '.join(every)}")

    warnings.simplefilter("ignore")
    print("BLAS:", *(pool.get("architecture") for pool in threadpool_info()), file=sys.stderr)
    options = {"only": args.only, "rounds": args.rounds, "shuffle": args.shuffle}
    comparisons = []
    for name in names or WORKLOADS | MORE_WORKLOADS:
        comparisons.append(compare(name, every[name], **options))
        print(report.details(comparisons[-1]), file=sys.stderr)
    print(report.table(comparisons))
    wrong = [f"{t.peer.name} on {c.name}" for c in comparisons for t in c.disagreements()]
    if wrong:
        sys.exit(f"hebblab's score disagrees with {', '.join(wrong)}")


if __name__ == "__main__":
    main()
