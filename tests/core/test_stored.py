"""Stored files lose nothing to other writers or to a full disk."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from kitfox.cli import main
from kitfox.loop.observe.site_map import SiteMap
from kitfox.loop.page import Page
from kitfox.loop.place import Hop, Place
from kitfox.replay import script
from kitfox.tools import saved_approvals
from kitfox_core import paths, stored
from kitfox_core.secret_store import Vault
from kitfox_core.settings import load, save
from support.disk import room_for

SITE = "https://shop.example"


def test_writers_at_the_same_moment_keep_every_change():
    def change(number):
        Vault().set(f"site{number}", SITE, value=f"password-{number}")
        saved_approvals.add(f"topic {number}", SITE)
        save(f"shortcuts.s{number}", f"{SITE}/{number}?q={{query}}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(change, range(8)))
    assert len(Vault().all()) == len(saved_approvals.read()) == 8
    assert {f"s{number}" for number in range(8)} <= set(load().settings.shortcuts)


def test_two_runs_on_one_site_keep_each_others_places():
    for name, site in zip("ab", [SiteMap.load(SITE), SiteMap.load(SITE)], strict=True):
        site.places.append(Place(SITE, (Hop(name),), Page(f"{SITE}/{name}", name, {})))
        site.save()
    assert {place.names[0] for place in SiteMap.load(SITE).places} == {"a", "b"}


@pytest.mark.parametrize(
    "write",
    [
        stored.put,
        lambda path, text: stored.append(path, [text], "header"),
        lambda path, text: script.write(path, script.Script(task=text, steps=[script.Step(do="open", value=SITE)])),
    ],
)
def test_a_full_disk_names_the_file_and_leaves_it_whole(write, tmp_path):
    path = tmp_path / "files" / "kept.toml"
    write(path, "old")
    before = path.read_bytes()
    with pytest.raises(paths.WriteError, match=f"{re.escape(str(path))}.*Make room"), room_for(500):
        write(path, "new " * 500)
    assert path.read_bytes() == before
    assert not list(path.parent.glob(".*"))


def test_secret_takes_the_shared_flags_after_its_action(capsys):
    Vault().set("shop", SITE, value="password")
    assert main(["secret", "delete", "shop", "--yes", "--config", "other.toml"]) == 0
    assert Vault().all() == {}
