import base64
import json
from urllib.parse import quote

import pytest

from kitfox_core.masking import Masker

ENCODINGS = [
    lambda data: base64.b64encode(data).decode(),
    lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
    lambda data: quote(base64.b64encode(data), safe=""),
    lambda data: base64.encodebytes(data).decode(),
]


@pytest.mark.parametrize("value", ['Tr0ub4dor&3 ü?>~"horse???>>>', "hunter2", "4471"])
def test_a_value_is_masked_wherever_it_stands_in_base64(value):
    masker = Masker({value: "{{secret:wiki}}"})
    for encode in ENCODINGS:
        for before in range(3):
            for held in (value, f"{value}:x", json.dumps({"password": value}), "x" * 48 + quote(value)):
                encoded = encode(b"u" * before + held.encode())
                assert masker.text(encoded).count("{{secret:wiki}}") == 1, encoded
        other = encode(b"nothing of the kind stands here")
        assert masker.text(other) == other
