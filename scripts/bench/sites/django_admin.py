"""Django's admin site on loopback, signed in, with users, groups and redirects that are made up."""

import itertools
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from bench.sites.wsgi import wsgi_server

FIRST_NAMES = ["Anna", "Bruno", "Carla", "Dmitri", "Elena", "Farid", "Greta", "Hugo", "Jonas", "Mira", "Tomas", "Zoe"]
LAST_NAMES = ["Abara", "Brandt", "Costa", "Dubois", "Ekberg", "Fischer", "Haddad", "Lindqvist", "Okafor", "Weber"]
_APPS = "admin auth contenttypes sessions messages staticfiles sites redirects"
_MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.RemoteUserMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
_PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
_ROWS = {
    "user": "select username, first_name, last_name, email, is_active, is_staff, is_superuser from auth_user",
    "group": "select id, name from auth_group",
    "member": "select id, user_id, group_id from auth_user_groups",
    "right": "select id, group_id, permission_id from auth_group_permissions",
    "own right": "select id, user_id, permission_id from auth_user_user_permissions",
    "redirect": "select id, old_path, new_path from django_redirect",
    "site": "select id, domain, name from django_site",
}


@dataclass
class Site:
    url: str
    database: Path

    def __post_init__(self) -> None:
        self._fresh = self.database.read_bytes()

    def reset(self) -> None:
        self.database.write_bytes(self._fresh)

    def stored(self) -> dict[str, str]:
        """Every field that has a value, like `{"group.1.name": "Editors"}`."""
        with closing(sqlite3.connect(self.database)) as db:
            db.row_factory = sqlite3.Row
            rows = [(f"{kind}.{row[0]}", dict(row)) for kind, sql in _ROWS.items() for row in db.execute(sql)]
        return {f"{key}.{name}": str(value) for key, row in rows for name, value in list(row.items())[1:] if value}


def _configure(database: Path) -> Any:
    import django
    from django.conf import settings

    templates = {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
    settings.configure(
        SECRET_KEY="benchmark",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF="admin_urls",
        STATIC_URL="/static/",
        SITE_ID=1,
        LOGGING={"version": 1, "loggers": {"django.request": {"level": "ERROR"}}, "disable_existing_loggers": False},
        INSTALLED_APPS=[f"django.contrib.{name}" for name in _APPS.split()],
        MIDDLEWARE=_MIDDLEWARE,
        AUTHENTICATION_BACKENDS=["django.contrib.auth.backends.RemoteUserBackend"],
        TEMPLATES=[templates | {"OPTIONS": {"context_processors": _PROCESSORS}}],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
    )
    django.setup()
    from django.contrib import admin
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.handlers.wsgi import WSGIHandler
    from django.urls import path

    sys.modules["admin_urls"] = urls = ModuleType("admin_urls")
    vars(urls)["urlpatterns"] = [path("", admin.site.urls)]
    return StaticFilesHandler(WSGIHandler())


def _fill() -> None:
    from django.contrib.auth.models import Group, User
    from django.contrib.redirects.models import Redirect
    from django.core.management import call_command
    from django.db import connections

    call_command("migrate", verbosity=0)
    User.objects.create_superuser("admin")
    for number, (first, last) in enumerate(itertools.product(FIRST_NAMES, LAST_NAMES)):
        email = f"{first.lower()}{number * 37 % 900 + 100}@example.invalid"
        User.objects.create_user(f"{first[0]}{last}".lower(), email, first_name=first, last_name=last)
    for name in ("Editors", "Finance", "Interns", "Support"):
        Group.objects.create(name=name)
    for old, new in {"/blog/": "/journal/", "/faq/": "/help/", "/jobs/": "/careers/open-roles/"}.items():
        Redirect.objects.create(site_id=1, old_path=old, new_path=new)
    connections.close_all()


@contextmanager
def serve() -> Iterator[Site]:
    """Once in a process, since Django is configured only once."""
    with tempfile.TemporaryDirectory() as folder, wsgi_server("admin") as (server, url):
        server.set_app(_configure(database := Path(folder, "site.db")))
        _fill()
        yield Site(url, database)
