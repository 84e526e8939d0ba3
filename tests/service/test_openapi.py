"""Schemathesis, on requests made from the OpenAPI document."""

import subprocess
import sys

from support.classes import new_group, small_dataset
from support.specs import scripted

CHECKS = "not_a_server_error,response_schema_conformance,content_type_conformance"


def test_no_request_fails_the_server_or_belies_the_document(lab, me, tmp_path):
    lab.admin.change_user(
        me.user["name"], admin=True, limits={"epochs": 100, "run_seconds": 5, "queued_runs": 50}
    )
    ids = {
        "run_id": me.train(scripted()).id,
        "study_id": me.submit_study({"base": scripted(), "grid": {"epochs": [1, 2]}}).id,
        "analysis_id": me.train(scripted()).submit_probe("noise", wait=60, repeats=1).id,
        "file": "table.md",
        "experiment": "voices",
        "dataset_id": small_dataset(me),
        "group": new_group(lab, me)["id"],
        "user": lab.person().user["id"],
    }
    # Deleting comes in a second pass, so that the other routes meet things that exist.
    settings = "".join(f'"path.{name}" = "{value}"\n' for name, value in ids.items())
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"query.wait" = 0\n{settings}')
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{lab.url}/api/v1/openapi.json"]
    command += ["--url", lab.url, "-H", f"Authorization: Bearer {me.user['token']}"]
    command += ["--checks", CHECKS, "--phases", "fuzzing", "--max-examples", "20", "--seed", "1"]
    command += ["--request-timeout", "120"]
    command += ["--suppress-health-check", "all", "--generation-database", "none"]
    for methods in ("--exclude-method", "--include-method"):
        done = subprocess.run(
            [*command, methods, "DELETE"], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr
