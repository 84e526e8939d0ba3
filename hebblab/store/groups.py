"""Groups, such as a class or a lab, and the ways into them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sqlalchemy import delete, func, or_, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from hebblab.errors import BadInput, Conflict, NotFound
from hebblab.store import access, credentials, people
from hebblab.store.database import Database
from hebblab.store.paging import Page, Paging, page
from hebblab.store.tables import Group, Member, User, new_id

MOST_MEMBERS = 2000

TERMS = (
    "The group's leaders can see and cancel the runs that you submit to it, and none of your other "
    "work. But if this group made your account and you belong to no other, they can reset your "
    "password, which lets them sign in as you. A reset signs you out, and you will see who did it."
)


class Seen(NamedTuple):
    """A group as one user may see it. Only those who manage it see its code and all its members."""

    id: str
    name: str
    role: Literal["leader", "member"] | None
    code: str | None
    leaders: list[str]
    members: list[str] | None


class Invitation(NamedTuple):
    """What someone with a group's code is told before they join."""

    name: str
    leaders: list[str]
    terms: str = TERMS


class Enrolled(NamedTuple):
    name: str
    status: Literal["made", "member", "taken"]
    key: str | None = None
    """Of a new account's one-time link."""


def _new_code() -> str:
    letters = new_id().upper()
    return "-".join(letters[start : start + 4] for start in (0, 4, 8))


def create(db: Database, admin: User, name: str, leaders: Sequence[str]) -> Group:
    """With no leader named, the admin leads it."""
    access.require_admin(admin)
    chosen = {people.get(db, admin, who).id for who in leaders} or {admin.id}
    group = Group(name=name.strip(), folded_name=people.folded(name), code=_new_code())
    try:
        with db.write() as session:
            if not group.name or session.get(Group, group.folded_name) is not None:
                raise BadInput("name", "is blank, or is another group's id. Choose another.")
            session.add(group)
            session.flush()
            session.add_all(Member(group_id=group.id, user_id=one, leader=True) for one in chosen)
    except IntegrityError:
        raise BadInput("name", f"a group is already called {name!r}. Choose another.") from None
    return group


def get(db: Database, user: User, which: str) -> Group:
    """One of the user's groups, by id or by name."""
    wanted = or_(Group.id == which, Group.folded_name == people.folded(which))
    with db.read() as session:
        if group := session.scalar(select(Group).where(wanted, access.visible_groups(user))):
            return group
    raise NotFound(f"You are in no group {which[:200]!r}. GET /groups lists yours.")


def listed(db: Database, user: User, paging: Paging) -> Page[Group]:
    with db.read() as session:
        groups = select(Group).where(access.visible_groups(user))
        return page(session, groups, Group.folded_name, paging)


def joined(db: Database, user: User) -> list[str]:
    """The names of the groups that the user is in."""
    theirs = select(Group.name).join(Member).where(Member.user_id == user.id)
    with db.read() as session:
        return list(session.scalars(theirs.order_by(Group.folded_name)))


def seen(db: Database, user: User, groups: Sequence[Group]) -> list[Seen]:
    members: dict[str, list[tuple[str, str, bool]]] = {group.id: [] for group in groups}
    everyone = select(Member.group_id, User.id, User.name, Member.leader).join_from(Member, User)
    with db.read() as session:
        wanted = everyone.where(Member.group_id.in_(members)).order_by(User.folded_name)
        for group_id, user_id, name, leader in session.execute(wanted):
            members[group_id].append((user_id, name, leader))
        managed = set(session.scalars(select(Group.id).where(access.managed_groups(user))))
    views = []
    for group in groups:
        rows, whole = members[group.id], group.id in managed
        own = [leads for user_id, _, leads in rows if user_id == user.id]
        views.append(
            Seen(
                group.id,
                group.name,
                role=("leader" if own[0] else "member") if own else None,
                code=group.code if whole else None,
                leaders=[name for _, name, leads in rows if leads],
                members=[name for _, name, leads in rows if not leads] if whole else None,
            )
        )
    return views


def led_members(db: Database, user: User, group: Group) -> list[str]:
    """The names of a group's members other than its leaders, for one of those leaders."""
    with db.read() as session:
        access.require_leader(session, user, group)
    return seen(db, user, [group])[0].members or []


def set_code(db: Database, user: User, group: Group, *, closed: bool) -> Group:
    """Replace the join code, or close the group to all who have it."""
    with db.write() as session:
        access.require_manager(session, user, group)
        changed = session.get_one(Group, group.id)
        changed.code = None if closed else _new_code()
    return changed


def with_code(db: Database, code: str) -> Group:
    letters = code.upper().translate(str.maketrans("OIL", "011", " -"))
    with db.read() as session:
        group = session.scalar(select(Group).where(func.replace(Group.code, "-", "") == letters))
    if group is None:
        raise BadInput("code", "no group has that code. Check it, or ask a leader for the new one.")
    return group


def invitation(db: Database, code: str) -> Invitation:
    group = with_code(db, code)
    leaders = select(User.name).join(Member).where(Member.group_id == group.id, Member.leader)
    with db.read() as session:
        return Invitation(group.name, sorted(session.scalars(leaders)))


def join(db: Database, user: User, code: str) -> Group:
    group = with_code(db, code)
    with db.write() as session:
        _admit(session, group, [user.id])
    return group


def sign_up(db: Database, code: str, name: str, password: str) -> User:
    """Make an account with a group's code."""
    group, password_hash = with_code(db, code), credentials.hashed(password)
    with db.write() as session:
        user = people.add(session, name, password_hash=password_hash, made_by=group.id)
        _admit(session, group, [user.id])
    return user


def enrol(db: Database, user: User, group: Group, names: Sequence[str]) -> list[Enrolled]:
    """Make an account for each new name. One that exists may be a namesake's, so it is left out."""
    with db.write() as session:
        access.require_manager(session, user, group)
        members = set(session.scalars(select(Member.user_id).where(Member.group_id == group.id)))
        wanted = User.folded_name.in_([people.folded(name) for name in names])
        known = {one.folded_name: one.id for one in session.scalars(select(User).where(wanted))}
        results, made = [], []
        for name in names:
            if existing := known.get(people.folded(name)):
                results.append(Enrolled(name, "member" if existing in members else "taken"))
            else:
                made.append(people.add(session, name, made_by=group.id).id)
                key = credentials.add(session, made[-1], "link").secret
                results.append(Enrolled(name, "made", key))
        _admit(session, group, made)
    return results


def _admit(session: Session, group: Group, user_ids: Sequence[str]) -> None:
    session.get_one(Group, group.id, with_for_update={"key_share": True})
    members = set(session.scalars(select(Member.user_id).where(Member.group_id == group.id)))
    if len(members | set(user_ids)) > MOST_MEMBERS:
        raise Conflict(f"{group.name} may have {MOST_MEMBERS:,} members at most.")
    session.add_all(Member(group_id=group.id, user_id=one) for one in set(user_ids) - members)


def set_role(db: Database, user: User, group: Group, who: str, *, leader: bool) -> None:
    """A leader may change a member's role. Only an admin may also add someone."""
    with db.read() as session:
        access.require_manager(session, user, group)
    target = people.get(db, user, who)
    with db.write() as session:
        if user.admin:
            _admit(session, group, [target.id])
        if not (member := session.get(Member, (group.id, target.id))):
            raise NotFound(f"{target.name} is not in {group.name}. Give them its code.")
        member.leader = leader


def remove_member(db: Database, user: User, group: Group, who: str) -> None:
    target = people.get(db, user, who)
    with db.write() as session:
        access.require_may_remove(session, user, group, target)
        session.execute(delete(Member).filter_by(group_id=group.id, user_id=target.id))


def remove(db: Database, user: User, group: Group) -> None:
    """Its members keep their accounts and their work."""
    with db.write() as session:
        access.require_manager(session, user, group)
        session.execute(delete(Group).where(Group.id == group.id))
