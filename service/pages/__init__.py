"""The pages. They call the same functions as the API, for a user who is known by a cookie."""

from datetime import timedelta
from hashlib import sha256
from urllib.parse import urlsplit

from flask import Flask
from flask_wtf import CSRFProtect

from hebblab.store import credentials

from ..lab import Lab
from . import account, entrance, visitor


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
    for module in (entrance, account):
        app.register_blueprint(module.pages)
