"""People and groups as the API and the pages show and change them."""

from collections.abc import Sequence
from datetime import UTC, datetime

from flask import request
from pydantic import Field
from werkzeug.datastructures import FileStorage

from hebblab.errors import BadInput
from hebblab.settings import Limits
from hebblab.store import access, credentials, groups, people
from hebblab.store.tables import Group, User
from hebblab.validation import Input, parse

from .auth import me
from .lab import lab
from .rosters import read_names
from .views import EnrolledView, GroupView, NewUserView, UserView


class UserChanges(Input):
    admin: bool | None = None
    limits: dict[str, float | None] = Field(default_factory=dict)
    """The limits to change for this person. One that is null goes back to the lab's."""


def base_url() -> str:
    return lab().settings.public_url or request.url_root.rstrip("/")


def link(key: str) -> str:
    return lab().settings.link(key, base_url())


def user_view(user: User) -> UserView:
    notices = [
        f"{reset['by']} reset your password, sign-ins and tokens on "
        f"{datetime.fromtimestamp(reset['at'], UTC):%Y-%m-%d at %H:%M} UTC."
        for reset in user.resets
    ]
    return UserView(
        id=user.id,
        name=user.name,
        admin=user.admin,
        has_password=user.password_hash is not None,
        stored_bytes=user.stored_bytes,
        limits=lab().limits(user),
        notices=notices,
    )


def group_views(user: User, found: Sequence[Group]) -> list[GroupView]:
    return [
        GroupView(
            **group._asdict(),
            join_url=f"{base_url()}/join?code={group.code}" if group.code else None,
            terms=groups.TERMS,
        )
        for group in groups.seen(lab().db, user, found)
    ]


def create(name: str) -> NewUserView:
    access.require_admin(me())
    user = people.create(lab().db, name)
    token, key = credentials.first_secrets(lab().db, user)
    return NewUserView(**dict(user_view(user)), token=token, link=link(key))


def change(user: str, changes: UserChanges) -> UserView:
    given = {name: value for name, value in changes.limits.items() if value is not None}
    limits = changes.limits | parse(Limits, given, "limits").model_dump(include=set(given))
    return user_view(people.change(lab().db, me(), user, changes.admin, limits))


def reset(user: str) -> str:
    """Returns the one-time link."""
    return link(credentials.reset(lab().db, me(), people.get(lab().db, me(), user)))


def enrol(group: Group, file: FileStorage | None, column: str | None) -> list[EnrolledView]:
    if file is None:
        raise BadInput("file", "is required. Send it as multipart form data: curl -F file=@my.csv")
    enrolled = groups.enrol(lab().db, me(), group, read_names(file.read(), column))
    return [
        EnrolledView(name=n, status=status, link=key and link(key)) for n, status, key in enrolled
    ]
