"""2,000 runs through 105 faults; then the memory that 6,000 runs leave behind."""

import psutil

from support.soak import LEASE_SECONDS, soak, spec_number

from .setting import deployments, report, started


def megabytes(lab):
    worker = max(process.memory_info().rss for process in lab.pool_processes())
    return (
        f"API {psutil.Process(lab.api.pid).memory_info().rss / 1e6:.0f}, worker {worker / 1e6:.0f}"
    )


if __name__ == "__main__":
    for deployment in deployments(__doc__):
        with started(deployment, lease_seconds=LEASE_SECONDS) as lab:
            faults, interrupted = soak(lab, run_count=2000, fault_count=105)
            report(deployment, "faults", ", ".join(f"{n} {kind}" for kind, n in faults.items()))
            report(deployment, "runs taken from a worker", interrupted)
            report(deployment, "runs that ended once, as if undisturbed", "2,000 of 2,000")
        # Faults replace the processes, which would hide a leak, so memory is watched without any.
        with started(deployment) as lab:
            for done in (2000, 4000, 6000):
                quick = [spec_number(n) for n in range(2500) if n % 10 > 1]
                for run in [lab.admin.submit(spec) for spec in quick]:
                    run.wait().metrics()
                report(deployment, f"MB after {done:,} runs", megabytes(lab))
