"""The first schema."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "1"
down_revision = None

WHOLE = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
SEARCHED = sa.JSON().with_variant(JSONB(), "postgresql")


def upgrade() -> None:
    op.create_table(
        "groups",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.Column("code", sa.Text()),
        sa.Column("created", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="groups_pk"),
        sa.UniqueConstraint("code", name="groups_code_uq"),
        sa.UniqueConstraint("folded_name", name="groups_folded_name_uq"),
    )
    op.create_table(
        "processes",
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("pid", WHOLE, nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("slots", WHOLE, nullable=False),
        sa.Column("rules", sa.JSON(), nullable=False),
        sa.Column("problems", sa.JSON(), nullable=False),
        sa.Column("memory_bytes", WHOLE, nullable=False),
        sa.Column("seen", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("worker", "pid", name="processes_pk"),
    )
    op.create_table(
        "secrets",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="secrets_pk"),
    )
    op.create_table(
        "users",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.Column("admin", sa.Boolean(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("limits", sa.JSON(), nullable=False),
        sa.Column("stored_bytes", WHOLE, nullable=False),
        sa.Column("used_seconds", sa.Double(), nullable=False),
        sa.Column("used_at", sa.Double(), nullable=False),
        sa.Column("password_hash", sa.Text()),
        sa.Column("made_by", sa.Text()),
        sa.Column("resets", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["made_by"], ["groups.id"], name="users_made_by_fk", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="users_pk"),
        sa.UniqueConstraint("folded_name", name="users_folded_name_uq"),
    )
    op.create_table(
        "datasets",
        sa.Column("number", WHOLE, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("blob", sa.Text()),
        sa.Column("file_blob", sa.Text()),
        sa.Column("stored_bytes", WHOLE, nullable=False),
        sa.Column("description", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["owner_id"], ["users.id"], name="datasets_owner_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("number", name="datasets_pk"),
        sa.UniqueConstraint("id", name="datasets_id_uq"),
        sqlite_autoincrement=True,
    )
    op.create_index("datasets_owner_id_ix", "datasets", ["owner_id"])
    op.create_table(
        "members",
        sa.Column("group_id", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("leader", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["group_id"], ["groups.id"], name="members_group_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="members_user_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("group_id", "user_id", name="members_pk"),
    )
    op.create_index("members_user_id_ix", "members", ["user_id"])
    op.create_table(
        "studies",
        sa.Column("number", WHOLE, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner_id", sa.Text(), nullable=False),
        sa.Column("conditions", sa.JSON(), nullable=False),
        sa.Column("runs_each", WHOLE, nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("group_id", sa.Text()),
        sa.Column("name", sa.Text()),
        sa.Column("tags", sa.Text(), nullable=False),
        sa.Column("notes", sa.Text()),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("stored_bytes", WHOLE, nullable=False),
        sa.Column("request_key", sa.Text()),
        sa.Column("request_hash", sa.Text()),
        sa.ForeignKeyConstraint(
            ["group_id"], ["groups.id"], name="studies_group_id_fk", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["owner_id"], ["users.id"], name="studies_owner_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("number", name="studies_pk"),
        sa.UniqueConstraint("id", name="studies_id_uq"),
        sa.UniqueConstraint("owner_id", "request_key", name="studies_owner_id_request_key_uq"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("expires", sa.Double()),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="tokens_user_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="tokens_pk"),
        sa.UniqueConstraint("hash", name="tokens_hash_uq"),
    )
    op.create_index("tokens_user_id_ix", "tokens", ["user_id"])
    op.create_table(
        "runs",
        sa.Column("number", WHOLE, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner_id", sa.Text(), nullable=False),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("study_id", sa.Text()),
        sa.Column("condition", sa.Text()),
        sa.Column("seed", WHOLE, nullable=False),
        sa.Column("fold", WHOLE),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("stop_reason", sa.Text()),
        sa.Column("epoch", WHOLE, nullable=False),
        sa.Column("best_epoch", WHOLE),
        sa.Column("train_seconds", sa.Double(), nullable=False),
        sa.Column("presentations", WHOLE, nullable=False),
        sa.Column("started", sa.Double()),
        sa.Column("ended", sa.Double()),
        sa.Column("blob", sa.Text()),
        sa.Column("waypoints", sa.JSON()),
        sa.Column("spec_bytes", WHOLE, nullable=False),
        sa.Column("loss", sa.Text(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("traceback", sa.Text()),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("notices", sa.JSON(), nullable=False),
        sa.Column("provenance", sa.JSON(), nullable=False),
        sa.Column("confusion", sa.JSON(), nullable=False),
        sa.Column("numbers", SEARCHED, nullable=False),
        sa.Column("words", SEARCHED, nullable=False),
        sa.Column("group_id", sa.Text()),
        sa.Column("name", sa.Text()),
        sa.Column("tags", sa.Text(), nullable=False),
        sa.Column("notes", sa.Text()),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("stored_bytes", WHOLE, nullable=False),
        sa.Column("request_key", sa.Text()),
        sa.Column("request_hash", sa.Text()),
        sa.ForeignKeyConstraint(
            ["group_id"], ["groups.id"], name="runs_group_id_fk", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["owner_id"], ["users.id"], name="runs_owner_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="runs_study_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("number", name="runs_pk"),
        sa.UniqueConstraint("id", name="runs_id_uq"),
        sa.UniqueConstraint("owner_id", "request_key", name="runs_owner_id_request_key_uq"),
        sqlite_autoincrement=True,
    )
    op.create_index("runs_epoch_number_ix", "runs", ["epoch", "number"])
    op.create_index("runs_group_id_number_ix", "runs", ["group_id", "number"])
    op.create_index("runs_group_id_owner_id_number_ix", "runs", ["group_id", "owner_id", "number"])
    op.create_index("runs_name_number_ix", "runs", ["name", "number"])
    op.create_index("runs_owner_id_number_ix", "runs", ["owner_id", "number"])
    op.create_index("runs_rule_number_ix", "runs", ["rule", "number"])
    op.create_index("runs_status_number_ix", "runs", ["status", "number"])
    op.create_index("runs_study_id_number_ix", "runs", ["study_id", "number"])
    op.create_index("runs_study_id_status_ix", "runs", ["study_id", "status"])
    op.create_table(
        "analyses",
        sa.Column("number", WHOLE, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner_id", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text()),
        sa.Column("study_id", sa.Text()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("request_key", sa.Text()),
        sa.Column("request_hash", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("stop_reason", sa.Text()),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("started", sa.Double()),
        sa.Column("ended", sa.Double()),
        sa.Column("expires", sa.Double()),
        sa.Column("error", sa.Text()),
        sa.Column("error_status", WHOLE),
        sa.Column("traceback", sa.Text()),
        sa.Column("blob", sa.Text()),
        sa.Column("media_type", sa.Text()),
        sa.Column("request_bytes", WHOLE, nullable=False),
        sa.Column("stored_bytes", WHOLE, nullable=False),
        sa.ForeignKeyConstraint(
            ["owner_id"], ["users.id"], name="analyses_owner_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="analyses_run_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="analyses_study_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("number", name="analyses_pk"),
        sa.UniqueConstraint("id", name="analyses_id_uq"),
        sa.UniqueConstraint("owner_id", "request_key", name="analyses_owner_id_request_key_uq"),
        sqlite_autoincrement=True,
    )
    op.create_index("analyses_expires_ix", "analyses", ["expires"])
    op.create_index("analyses_owner_id_status_ix", "analyses", ["owner_id", "status"])
    op.create_index("analyses_run_id_ix", "analyses", ["run_id"])
    op.create_index("analyses_study_id_ix", "analyses", ["study_id"])
    op.create_table(
        "chunks",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("last_epoch", WHOLE, nullable=False),
        sa.Column("names", sa.JSON(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="chunks_run_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "last_epoch", name="chunks_pk"),
    )
    op.create_table(
        "scores",
        sa.Column("run_number", WHOLE, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_number"], ["runs.number"], name="scores_run_number_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_number", "name", name="scores_pk"),
    )
    op.create_index("scores_name_value_run_number_ix", "scores", ["name", "value", "run_number"])
    op.create_table(
        "shares",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text()),
        sa.Column("study_id", sa.Text()),
        sa.Column("dataset_id", sa.Text()),
        sa.Column("group_id", sa.Text()),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name="shares_dataset_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["group_id"], ["groups.id"], name="shares_group_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="shares_run_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="shares_study_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="shares_pk"),
    )
    op.create_index("shares_dataset_id_ix", "shares", ["dataset_id"])
    op.create_index("shares_group_id_ix", "shares", ["group_id"])
    op.create_index("shares_run_id_ix", "shares", ["run_id"])
    op.create_index("shares_study_id_ix", "shares", ["study_id"])
    op.create_table(
        "specs",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("body", sa.JSON(), nullable=False),
        sa.Column("stated", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="specs_run_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name="specs_pk"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text()),
        sa.Column("analysis_id", sa.Text()),
        sa.Column("owner_id", sa.Text(), nullable=False),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("priority", WHOLE, nullable=False),
        sa.Column("worker", sa.Text()),
        sa.Column("spare", sa.Boolean(), nullable=False),
        sa.Column("attempt", WHOLE, nullable=False),
        sa.Column("crashes", WHOLE, nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("lease_ends", sa.Double(), nullable=False),
        sa.Column("cancelled", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["analysis_id"], ["analyses.id"], name="jobs_analysis_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="jobs_run_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="jobs_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("jobs_analysis_id_ix", "jobs", ["analysis_id"])
    op.create_index(
        "jobs_held_ix",
        "jobs",
        ["worker"],
        sqlite_where=sa.text("worker IS NOT NULL"),
        postgresql_where=sa.text("worker IS NOT NULL"),
    )
    op.create_index("jobs_run_id_ix", "jobs", ["run_id"])
    op.create_index(
        "jobs_waiting_ix",
        "jobs",
        ["owner_id", "priority", "id"],
        sqlite_where=sa.text("worker IS NULL"),
        postgresql_where=sa.text("worker IS NULL"),
    )
    op.create_table(
        "pieces",
        sa.Column("blob", sa.Text(), nullable=False),
        sa.Column("position", WHOLE, nullable=False),
        sa.Column("run_id", sa.Text()),
        sa.Column("dataset_id", sa.Text()),
        sa.Column("analysis_id", sa.Text()),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["analysis_id"], ["analyses.id"], name="pieces_analysis_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name="pieces_dataset_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="pieces_run_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("blob", "position", name="pieces_pk"),
    )
    op.create_index("pieces_analysis_id_ix", "pieces", ["analysis_id"])
    op.create_index("pieces_dataset_id_ix", "pieces", ["dataset_id"])
    op.create_index("pieces_run_id_ix", "pieces", ["run_id"])
    op.create_table(
        "awaited",
        sa.Column("job_id", WHOLE, nullable=False),
        sa.Column("awaited_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name="awaited_job_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", "awaited_id", name="awaited_pk"),
    )
    op.create_table(
        "needs",
        sa.Column("job_id", WHOLE, nullable=False),
        sa.Column("needed_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name="needs_job_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", "needed_id", name="needs_pk"),
    )
    op.create_index("needs_needed_id_ix", "needs", ["needed_id"])
