import pytest

from kitfox_core import sites


@pytest.mark.parametrize(
    ("url", "other", "is_same"),
    [
        ("https://api.shop.com/cart", "https://www.shop.com/", True),
        ("https://api.shop.co.uk/cart", "https://SHOP.co.uk./", True),
        ("http://localhost:8000/", "http://localhost:3000/", True),
        ("http://api.shop.test/", "blob:http://shop.test/1", True),
        ("https://metrics.co.uk/event", "https://shop.co.uk/", False),
        ("https://ada.github.io/", "https://bob.github.io/", False),
        ("http://10.0.0.1/", "http://127.0.0.1/", False),
        ("https://shop.com/", "about:blank", False),
    ],
)
def test_a_site_is_a_registered_domain(url, other, is_same):
    assert sites.is_same_site(url, other) == is_same
