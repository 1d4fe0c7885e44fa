import base64
import html
import io
import json
import random
import stat
from urllib.parse import quote, quote_plus

import keyring
import pyotp
import pytest
from keyring.backend import KeyringBackend

from kitfox.cli import main
from kitfox_core.errors import KitfoxError
from kitfox_core.masking import Masker
from kitfox_core.secret_store import Vault
from kitfox_core.text import shorten

SEED = "JBSWY3DPEHPK3PXP" * 2
ECHOES = [str, str.upper, quote, quote_plus, html.escape, json.dumps, lambda value: quote(quote(value, safe=""))]
ECHOES += [lambda value: base64.b64encode(value.encode()).decode()]


@pytest.mark.parametrize("seed", range(30))
def test_no_echo_and_no_cut_shows_a_value(seed):
    dice = random.Random(seed)
    value = "Zq" + "".join(dice.choices("abcXYZ019 &<>\"'\\/%+é😀", k=dice.randint(6, 30))) + "Kx"
    masker = Masker({value: "{{secret:a}}"})
    for echo in ECHOES:
        assert masker.text(f"Got: {echo(value)} ok").replace('"', "") == "Got: {{secret:a}} ok"
    at = dice.randint(1, len(value) - 1)
    assert masker.pieces(["Got " + value[:at], value[at:] + " ok"]) == ["Got {{secret:a}}", " ok"]
    assert masker.text(shorten(f"Got {value[:3]}{'ü' * 50}", 8)) == "Got {{secret:a}}…" or " " in value[:3]


def test_a_short_value_is_masked_only_as_a_word_and_a_name_is_left_alone():
    masker = Masker({"1234": "{{secret:pin}}", "secret": "{{secret:word}}"})
    assert masker.text("1234, 512345, {{secret:pin}}") == "{{secret:pin}}, 512345, {{secret:pin}}"


def store(monkeypatch, value, *arguments):
    monkeypatch.setattr("sys.stdin", io.StringIO(value))
    return main(["secret", "set", *arguments])


def test_without_a_keyring_the_file_is_the_owners_alone(monkeypatch, home, capsys):
    assert store(monkeypatch, "hunter 2!\r\n", "My-Shop", "shop.test") == 0
    assert store(monkeypatch, SEED, "my-shop", "https://shop.test/login", "--totp") == 0
    assert store(monkeypatch, "not base32!", "my-shop", "shop.test", "--totp") == 2
    assert store(monkeypatch, "x", "a/b", "shop.test") == store(monkeypatch, "", "a", "shop.test") == 2
    assert stat.S_IMODE((home / "secrets.json").stat().st_mode) == 0o600
    value, code = Vault().fill("{{secret:my-shop}}|{{totp:my_shop}}", "https://shop.test").split("|")
    assert value == "hunter 2!" and pyotp.TOTP(SEED).verify(code, valid_window=1)
    main(["secret", "list"])
    printed = capsys.readouterr().out
    assert "my_shop  https://shop.test  file  totp" in printed and "hunter" not in printed
    assert (main(["secret", "delete", "my-shop"]), main(["secret", "delete", "my-shop"]), Vault().all()) == (0, 2, {})


def test_a_keyring_holds_the_value_where_there_is_one(monkeypatch, home):
    held = {}

    class Memory(KeyringBackend):
        priority = 1

        def get_password(self, service, name):
            return held.get(name)

        def set_password(self, service, name, value):
            held[name] = value

        def delete_password(self, service, name):
            del held[name]

    monkeypatch.setattr(keyring.core, "_keyring_backend", Memory())
    store(monkeypatch, "hunter22", "shop", "shop.test")
    assert "hunter22" not in (home / "secrets.json").read_text()
    assert Vault().fill("{{secret:shop}}", "https://shop.test") == "hunter22"
    assert (main(["secret", "delete", "shop"]), held) == (0, {})


@pytest.mark.parametrize("origin", ["http://shop.test", "https://shop.test:8443", "https://a.shop.test", ""])
def test_a_secret_is_for_one_origin(monkeypatch, origin):
    monkeypatch.setenv("KITFOX_SECRET_SHOP", "hunter22")
    monkeypatch.setenv("KITFOX_SECRET_SHOP_ORIGIN", "https://shop.test/")
    with pytest.raises(KitfoxError, match=r"is for https://shop\.test, not"):
        Vault().fill("{{secret:shop}}", origin)


@pytest.mark.parametrize("text", ['{"version": 2}', "{"])
def test_a_store_that_cannot_be_read_is_never_written_over(monkeypatch, home, text):
    home.mkdir()
    (home / "secrets.json").write_text(text)
    assert store(monkeypatch, "x", "a", "shop.test") == 1 and (home / "secrets.json").read_text() == text
