"""Who may see and do what. Every decision of that kind is made here.

- The owner of a run, a study or a dataset may do anything with it. A study's runs go with it.
- Those it is shared with may read it, and use it in their own runs.
- An analysis, such as a probe, is its owner's alone. It can read only what its owner may.
- A group's leaders may read and cancel what is submitted to it, and manage its members.
- An admin manages people, groups and the queue, and reads others' work only as a leader.
"""

from sqlalchemy import ColumnElement, Select, or_, select, true
from sqlalchemy.orm import InstrumentedAttribute, Session

from hebblab.errors import Forbidden
from hebblab.store.tables import Analysis, Dataset, Group, Member, Run, Share, Study, User, Work

Owned = Run | Study | Dataset


def _groups(user: User) -> Select[str]:
    return select(Member.group_id).where(Member.user_id == user.id)


def _led(user: User) -> Select[str]:
    return _groups(user).where(Member.leader)


def share_key(kind: type[Owned]) -> InstrumentedAttribute[str | None]:
    return {Run: Share.run_id, Study: Share.study_id, Dataset: Share.dataset_id}[kind]


def visible(user: User, kind: type[Owned]) -> ColumnElement[bool]:
    """The condition on rows that `user` may read."""
    return or_(*ways_to_see(user, kind))


def ways_to_see(user: User, kind: type[Owned]) -> list[ColumnElement[bool]]:
    audience = or_(Share.group_id.is_(None), Share.group_id.in_(_groups(user)))
    ways = [kind.owner_id == user.id, kind.id.in_(select(share_key(kind)).where(audience))]
    if issubclass(kind, Work):
        ways.append(kind.group_id.in_(_led(user)))
    if kind is Run:
        ways.append(Run.study_id.in_(select(Share.study_id).where(audience)))
    return ways


def visible_analyses(user: User) -> ColumnElement[bool]:
    return Analysis.owner_id == user.id


def visible_groups(user: User) -> ColumnElement[bool]:
    return true() if user.admin else Group.id.in_(_groups(user))


def managed_groups(user: User) -> ColumnElement[bool]:
    return true() if user.admin else Group.id.in_(_led(user))


def visible_users(user: User) -> ColumnElement[bool]:
    members = select(Member.user_id).where(Member.group_id.in_(_led(user)))
    return true() if user.admin else or_(User.id == user.id, User.id.in_(members))


def leads(session: Session, user: User, group_id: str | None) -> bool:
    return session.scalar(_led(user).where(Member.group_id == group_id)) is not None


def require_admin(user: User) -> None:
    if not user.admin:
        raise Forbidden("Only an admin can do that.")


def require_owner(user: User, thing: Owned) -> None:
    if thing.owner_id != user.id:
        raise Forbidden(f"Only its owner, {thing.owner.name}, can do that.")


def require_manager(session: Session, user: User, group: Group) -> None:
    if not session.scalar(select(Group.id).where(Group.id == group.id, managed_groups(user))):
        raise Forbidden(f"Only a leader of {group.name} can do that.")


def require_leader(session: Session, user: User, group: Group) -> None:
    if not leads(session, user, group.id):
        raise Forbidden(f"Only a leader of {group.name} can see its work.")


def require_may_cancel(session: Session, user: User, work: Run | Study) -> None:
    if not leads(session, user, work.group_id):
        require_owner(user, work)


def require_may_remove(session: Session, user: User, group: Group, member: User) -> None:
    if member.id != user.id:
        require_manager(session, user, group)


def require_may_reset(session: Session, user: User, target: User) -> None:
    """A reset hands over the account, so a leader may reset only one that is their group's."""
    if user.admin:
        return
    theirs = session.scalars(_groups(target)).all()
    if target.admin or theirs != [target.made_by] or not leads(session, user, target.made_by):
        raise Forbidden(
            "Only an admin can reset this account. A leader can reset one that their group made, "
            "while it belongs to no other group."
        )
