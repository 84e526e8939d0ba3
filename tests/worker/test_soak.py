"""A short soak, with each kind of fault once. `python -m benchmarks.lab.soak` runs the long one."""

from support.soak import LEASE_SECONDS, faults_of, soak


def test_every_accepted_run_ends_once_as_if_undisturbed(own_lab):
    lab = own_lab(lease_seconds=LEASE_SECONDS)
    faults, _ = soak(lab, run_count=60, fault_count=len(faults_of(lab)))
    assert set(faults.values()) == {1}
