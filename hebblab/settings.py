"""A lab's settings. Each is also an environment variable, such as HEBBLAB_LEASE_SECONDS."""

import os
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from hebblab.validation import Input

MB, GB = 10**6, 10**9
LARGEST_REQUEST = 2 * GB


class Limits(Input):
    """What one person may use."""

    queued_runs: int = Field(default=20_000, ge=0, le=10**9)
    """Runs and analyses that have not yet ended."""
    storage_bytes: int = Field(default=10 * GB, ge=0, le=10**15)
    """Datasets, specs, weights, metrics and analyses together."""
    upload_bytes: int = Field(default=250 * MB, ge=0, le=LARGEST_REQUEST)
    """One file."""
    epochs: int = Field(default=10_000_000, ge=0, le=10**9)
    """The epochs of one run."""
    run_seconds: float = Field(default=24 * 3600, gt=0, le=10**9)
    """The time that one run spends on workers."""
    memory_bytes: int = Field(default=4 * GB, ge=0, le=10**15)
    """The memory that one run adds to a worker's process."""

    def changed(self, changes: dict[str, Any]) -> Self:
        return self.model_copy(update=changes) if changes else self


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HEBBLAB_", env_nested_delimiter="__", env_ignore_empty=True
    )

    data_dir: Path = Path("~/.hebblab")
    database_url: str = Field(default="", repr=False)
    broker_url: str = Field(default="", repr=False)
    plugins_dir: Path | None = None
    host: str = "127.0.0.1"
    port: int = Field(default=8642, ge=0, le=65535)
    workers: int = Field(default=min(os.cpu_count() or 1, 8), ge=1)
    lease_seconds: float = Field(default=30, ge=1)
    grace_seconds: float = Field(default=5, gt=0)
    predict_seconds: float = Field(default=60, gt=0)
    read_seconds: float = Field(default=120, gt=0)
    public_url: str = Field(default="", pattern=r"^(https?://[^/?#]+[^?#]*)?$")
    limits: Limits = Limits()

    @property
    def token_file(self) -> Path:
        return self.data_dir / "admin-token"

    @property
    def local_url(self) -> str:
        """The API's address from this machine."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    def link(self, key: str, base: str | None = None) -> str:
        """The address of a one-time link."""
        return f"{self.public_url or base or self.local_url}/welcome?key={key}"

    @model_validator(mode="after")
    def _embedded_by_default(self) -> Self:
        self.data_dir = self.data_dir.expanduser().resolve()
        self.database_url = self.database_url or f"sqlite:///{self.data_dir}/hebblab.db"
        self.broker_url = self.broker_url or f"folder://{self.data_dir}/tickets"
        self.plugins_dir = (self.plugins_dir or self.data_dir / "plugins").expanduser().resolve()
        self.public_url = self.public_url.rstrip("/")
        return self
