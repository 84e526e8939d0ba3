"""The client's methods for people, tokens and groups. Each takes ids or names."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hebblab.client.connection import Connection, path_of


class Accounts:
    connection: Connection

    def _fields(self, method: str, *steps: str, **body: Any) -> dict[str, Any]:
        return self.connection.json(method, path_of(*steps), body or None) or {}

    def me(self) -> dict[str, Any]:
        """Your account, with its limits, its storage and any resets."""
        return self._fields("GET", "me")

    def set_password(self, password: str, current: str = "") -> None:
        self._fields("PUT", "me", "password", password=password, current=current)

    def tokens(self) -> Iterator[dict[str, Any]]:
        return self.connection.items("/tokens")

    def create_token(self, name: str) -> dict[str, Any]:
        return self._fields("POST", "tokens", name=name)

    def revoke_token(self, token_id: str) -> None:
        self._fields("DELETE", "tokens", token_id)

    def share_dataset(
        self, dataset_id: str, groups: Iterable[str] = (), *, everyone: bool = False
    ) -> dict[str, Any]:
        """Let only these groups, or everyone, read a dataset."""
        audience = {"groups": list(groups), "everyone": everyone}
        return self._fields("PUT", "datasets", dataset_id, "sharing", **audience)

    def groups(self) -> Iterator[dict[str, Any]]:
        return self.connection.items("/groups")

    def group(self, group: str) -> dict[str, Any]:
        return self._fields("GET", "groups", group)

    def join(self, code: str) -> dict[str, Any]:
        return self._fields("POST", "me", "groups", code=code)

    # For a group's leaders.

    def enrol(self, group: str, roster: str | Path, column: str | None = None) -> list[Any]:
        """Make an account, with a one-time link, for each new name in a roster file."""
        files, form = {"file": Path(roster).read_bytes()}, {"column": column} if column else {}
        path = path_of("groups", group, "roster")
        return list(self.connection.send("POST", path, files=files, data=form).json()["items"])

    def new_code(self, group: str, *, closed: bool = False) -> dict[str, Any]:
        return self._fields("DELETE" if closed else "POST", "groups", group, "code")

    def set_role(self, group: str, user: str, role: str) -> dict[str, Any]:
        return self._fields("PUT", "groups", group, "members", user, role=role)

    def remove_member(self, group: str, user: str) -> None:
        self._fields("DELETE", "groups", group, "members", user)

    def delete_group(self, group: str) -> None:
        self._fields("DELETE", "groups", group)

    def reset_user(self, user: str) -> str:
        """Revoke their password, sign-ins and tokens, and return a one-time link for them."""
        return str(self._fields("POST", "users", user, "reset")["link"])

    # For admins.

    def create_group(self, name: str, leaders: Iterable[str] = ()) -> dict[str, Any]:
        return self._fields("POST", "groups", name=name, leaders=list(leaders))

    def users(self) -> Iterator[dict[str, Any]]:
        return self.connection.items("/users")

    def create_user(self, name: str) -> dict[str, Any]:
        return self._fields("POST", "users", name=name)

    def change_user(self, user: str, **changes: Any) -> dict[str, Any]:
        """Set `admin`, or `limits` such as `{"epochs": 1000}`. A limit of `None` is the lab's."""
        return self._fields("PATCH", "users", user, **changes)

    def erase_user(self, user: str) -> None:
        self._fields("DELETE", "users", user)

    def queue(self) -> dict[str, Any]:
        """The workers, the runs that they hold, and who is waiting."""
        return self._fields("GET", "queue")

    def cancel_queued(self, *, run: str | None = None, owner: str | None = None) -> int:
        """Cancel anyone's run, or all of one person's. Returns how many were cancelled."""
        return int(self._fields("POST", "queue", "cancel", run=run, owner=owner)["cancelled"])
