"""People and groups as the API and the pages show them."""

from collections.abc import Sequence
from datetime import UTC, datetime

from flask import request

from hebblab.store import groups
from hebblab.store.tables import Group, User

from .lab import lab
from .views import GroupView, UserView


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
