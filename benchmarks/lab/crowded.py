"""Submitting 10,000 runs; then lists, comparisons and exports with 100,000 runs stored."""

import random

from sqlalchemy import insert, select, text

from hebblab.store.database import Database
from hebblab.store.tables import Run, Score, Spec, new_id

from .setting import IRIS, deployments, median_ms, report, seconds, started


def crowd(db, run_id, count):
    """Copy an ended run many times, each with its own seed, rate and scores."""
    rng = random.Random(0)
    with db.write() as session:
        db.take_time(connection := session.connection())
        run = dict(connection.execute(select(Run.__table__).filter_by(id=run_id)).mappings().one())
        spec = session.get_one(Spec, run_id).body
        rows = [
            run
            | {"id": new_id(), "number": 10**6 + n, "seed": n, "request_key": None, "blob": None}
            | {"summary": {name: rng.random() for name in run["summary"]}}
            | {"numbers": run["numbers"] | {"params.learning_rate": rng.randrange(1, 21) / 20}}
            for n in range(count)
        ]
        connection.execute(insert(Run), rows)
        connection.execute(
            insert(Spec), [{"run_id": row["id"], "body": spec, "stated": []} for row in rows]
        )
        scores = [
            {"run_number": row["number"], "name": name, "value": value}
            for row in rows
            for name, value in row["summary"].items()
        ]
        connection.execute(insert(Score), scores)
    if not db.file:  # as autovacuum does within a minute
        with db.write() as session:
            session.execute(text("ANALYZE"))


def measure(deployment, lab):
    modeller, student = lab.person(), lab.person()
    rates = [n / 10_000 for n in range(1, 10_001)]
    for shape, design in {
        "10 conditions × 1,000 seeds": {
            "grid": {"params.learning_rate": rates[:10]},
            "seeds": 1000,
        },
        "10,000 conditions": {"grid": {"params.learning_rate": rates}},
    }.items():
        time = seconds(lambda design=design: modeller.submit_study({"base": IRIS} | design))
        report(deployment, f"submit {shape}", f"{time:.2f} s")
        study = next(modeller.studies())
        report(deployment, "cancel them", f"{seconds(study.cancel):.2f} s")
        report(deployment, "delete them", f"{seconds(study.delete):.2f} s")
    student.submit_study({"base": IRIS, "seeds": 100}).wait()
    crowd(Database(lab.database_url), modeller.train(IRIS).id, 100_000)
    for who, person in (("their owner", modeller), ("someone with 100", student)):
        for search in (
            {},
            {"sort": "-summary.test_accuracy"},
            {"sort": "params.learning_rate"},
            {"sort": "-train_seconds"},
            {"where": "params.learning_rate=0.05 and summary.test_accuracy>0.9"},
            {"tag": "absent"},
            {"status": "failed"},
        ):
            time = median_ms(lambda p=person, search=search: list(p.runs(100, **search)), 5)
            report(deployment, f"list 100 of 100,000 as {who}: {search}", f"{time:.0f} ms")
    some = modeller.choose(where="params.learning_rate<=0.1")
    report(deployment, "compare 10,000 of them", f"{seconds(some.comparison):.2f} s")
    report(deployment, "export those as CSV", f"{seconds(some.frame):.2f} s")


if __name__ == "__main__":
    for deployment in deployments(__doc__):
        with started(deployment) as lab:
            measure(deployment, lab)
