"""The comparisons as Markdown."""

from statistics import geometric_mean


def table(comparisons):
    """A row for each workload, with how many times faster hebblab is, and the means of those."""
    rows = [
        ["Workload", "hebblab, ms", "Best library, ms", "Ratio", "Hand-tuned peer, ms", "Ratio"],
        ["---", "--:", "---", "--:", "---", "--:"],
    ]
    ratios = {False: [], True: []}
    for comparison in comparisons:
        row = [comparison.name, _ms(comparison.ours)]
        for by_hand in ratios:
            if best := comparison.fastest(by_hand):
                ratios[by_hand].append(best.seconds / comparison.ours.seconds)
                row += [f"{best.peer.name} {_ms(best)}", f"{ratios[by_hand][-1]:.1f}×"]
            else:
                row += ["", ""]
        rows.append(row)
    library, tuned = (f"{geometric_mean(r):.1f}×" if r else "" for r in ratios.values())
    rows.append(["geometric mean", "", "", library, "", tuned])
    shares = [
        f"\n{c.name} runs at {c.sgemm_share:.0%} of sgemm's rate, counted as dense products."
        for c in comparisons
        if c.sgemm_share
    ]
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), *shares])


def details(comparison):
    """Every contender's time and score on one workload."""
    lines = [comparison.name]
    for timing in sorted([comparison.ours, *comparison.peers], key=lambda timing: timing.seconds):
        name = timing.peer.name if timing.peer else "hebblab"
        scores = f"score {timing.score:<10.5g} hebblab's {timing.our_score:.5g}"
        lines.append(f"  {name:22} {_ms(timing):>9} ms  {scores}")
    return "\n".join(lines)


def _ms(timing):
    ms = timing.seconds * 1e3
    return f"{ms:,.0f}" if ms >= 100 else f"{ms:.3g}"
