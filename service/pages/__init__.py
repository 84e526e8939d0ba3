"""The pages. They call the same functions as the API, for a user who is known by a cookie."""

from datetime import timedelta
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode, urlsplit

from flask import Flask, request
from flask_wtf import CSRFProtect

import hebblab
from hebblab.drawing import MEDIA_TYPES
from hebblab.store import credentials
from hebblab.studies.comparison import headline

from .. import live
from ..lab import Lab
from . import (
    account,
    admin,
    assets,
    datasets,
    entrance,
    experiments,
    groups,
    keeping,
    listing,
    new_run,
    probes,
    reference,
    run,
    studies,
    visitor,
    wording,
)

_MODULES = (
    account,
    admin,
    assets,
    datasets,
    entrance,
    experiments,
    groups,
    keeping,
    listing,
    new_run,
    probes,
    reference,
    run,
    studies,
)
_SECTIONS = {
    "New run": "new_run_pages.new",
    "Runs": "listing_pages.runs",
    "Studies": "studies_pages.listed",
    "Datasets": "datasets_pages.listed",
    "Experiments": "experiments_pages.gallery",
    "Groups": "groups_pages.listed",
    "Admin": "admin_pages.queue",
}
"""The navigation."""


def install(app: Flask, lab: Lab) -> None:
    public = urlsplit(lab.settings.public_url)
    key = credentials.cookie_key(lab.db)
    app.config.update(
        SECRET_KEY=key,
        # Browsers share cookies between ports, so two labs on one machine need two names.
        SESSION_COOKIE_NAME=f"hebblab-{sha256(key.encode()).hexdigest()[:6]}",
        SESSION_COOKIE_PATH=public.path or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=public.scheme == "https",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=credentials.DAYS["session"]),
        WTF_CSRF_CHECK_DEFAULT=False,  # the API takes no cookie, so only pages are checked
        WTF_CSRF_SSL_STRICT=False,  # it needs a referrer, which pages withhold
        WTF_CSRF_TIME_LIMIT=None,
    )
    CSRFProtect(app)
    app.context_processor(lambda: {"visitor": visitor.known()})
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(
        changed=_changed,
        fingerprint=live.fingerprint,
        headline=headline,
        pictures=_pictures,
        here=visitor.here,
        is_part=live.is_part,
        sections=_SECTIONS.items(),
        version=hebblab.__version__,
    )
    for function in wording.FILTERS:
        app.add_template_filter(function)
    for module in _MODULES:
        app.register_blueprint(module.pages)


def _changed(**changes: Any) -> str:
    """This page's address, with some of its parameters changed or, by `None`, removed."""
    return "?" + urlencode({k: v for k, v in (request.args.to_dict() | changes).items() if v})


def _pictures(address: str, query: str = "") -> dict[str, str]:
    """A figure's address in each kind of file, pictures first."""
    kinds = sorted(MEDIA_TYPES, key=lambda kind: kind == "json")
    return {kind: f"{address}.{kind}?{query}".rstrip("?") for kind in kinds}
