"""Where the browser may go. The public site is a name that a proxy on loopback answers for."""

import asyncio
import os
import socket
import sys
from subprocess import PIPE

import pytest

from kitfox_core import sites
from kitfox_core.settings import Settings
from kitfox_core.sites import Target
from kitfox_servers.browser.tools import open_tools
from kitfox_servers.network import peers
from kitfox_servers.network.gate import Gate
from kitfox_servers.network.rules import ConnectionDenied, Rules
from support.driver import Driver, html, until
from support.site import Page, Site


@pytest.mark.parametrize(
    ("reach", "hosts"),
    [
        ("forbidden", "169.254.169.254 0xa9fea9fe 2852039166 169.254.43518 [fe80::1] [::ffff:169.254.169.254]"),
        ("forbidden", "[fd00:ec2::254] 100.100.100.200 Metadata.Google.Internal. [64:ff9b::a9fe:a9fe]"),
        ("private", "127.1 localhost a.localhost 0.0.0.0 10.1.2.3 192.168.0.1 100.64.0.1 [::1] [fc00::1] nas.local"),
        ("public", "example.com 8.8.8.8 [2606:4700::1] 10.example.com localhost.example.com"),
    ],
)
def test_the_reach_of_a_name(reach, hosts):
    assert {sites.reach_of_name(sites.target_of(f"http://{host}/").host) for host in hosts.split()} == {reach}


def rules(*addresses, **lists):
    async def resolver(host):
        return list(addresses)

    return Rules(Settings(sites=lists), resolver)


async def test_a_name_is_judged_by_what_it_resolves_to(monkeypatch):
    monkeypatch.setattr("urllib.request.getproxies", dict)
    shop = Target("shop.test", 443)
    assert (await rules("8.8.8.8").route(shop)).reach == "public"
    assert (await rules("8.8.8.8", "10.0.0.1").route(shop)).reach == "private"
    assert (await rules("fe80::1", "10.0.0.1").route(shop)).addresses == ["10.0.0.1"]
    with pytest.raises(ConnectionDenied, match="metadata"):
        await rules("169.254.169.254", allow=["shop.test"], private=["shop.test"]).route(shop)


@pytest.mark.parametrize(
    ("host", "port", "barred_by"),
    [
        ("shop.test", 443, ""),
        ("cdn.shop.test", 80, ""),
        ("ads.shop.test", 443, "sites.deny"),
        ("myshop.test", 443, "sites.allow"),
        ("shop.test.evil.test", 443, "sites.allow"),
        ("localhost", 8080, ""),
        ("localhost", 8081, "sites.allow"),
    ],
)
def test_allow_and_deny_lists(host, port, barred_by):
    lists = rules(allow=["https://Shop.test/", "localhost:8080"], deny=["*.ads.shop.test"])
    if barred_by:
        with pytest.raises(ConnectionDenied, match=barred_by):
            lists.check_name(Target(host, port))
    else:
        assert lists.check_name(Target(host, port)) is None


@pytest.fixture(scope="module")
async def outside(engine):
    with Site() as proxy, Site() as trusted:
        lists = {"deny": ["ads.test"], "private": [trusted.url]}
        async with open_tools(Settings(browser={"engine": engine, "proxy": proxy.url}, sites=lists)) as tools:
            yield tools, proxy, trusted


@pytest.mark.parametrize("tool", ["open_tab", "fetch_snippet"])
async def test_a_public_page_cannot_redirect_to_a_private_or_denied_one(outside, site, tool):
    tools, proxy, trusted = outside
    web = Driver(tools, site, site)
    proxy.add("http://shop.test/go", lambda seen: Page(status=302, headers={"Location": seen.query["to"]}))
    inner = site.add("/admin", "Inside")
    assert "private address" in (await web.call(tool, True, url=f"http://shop.test/go?to={inner}")).text
    assert "sites.deny" in (await web.call(tool, True, url="http://shop.test/go?to=http://ads.test/")).text
    assert not site.seen and not proxy.requests("http://ads.test/")
    assert "Welcome" in (await web.call(tool, url=f"http://shop.test/go?to={trusted.add('/', 'Welcome')}")).text
    assert "Inside" in (await web.call(tool, url=inner)).text


async def test_nor_can_it_embed_fetch_or_link_to_one(outside, site):
    tools, proxy, _ = outside
    web, inner = Driver(tools, site, site), site.add("/admin", "Inside")
    page = f"<iframe src={inner}></iframe><img src={inner}><script>fetch('{inner}')</script><a href={inner}>On</a>"
    proxy.add("http://shop.test/", html(page))
    await web.visit("http://shop.test/")
    assert "private address" in (await web.click("On", error=True)).text
    assert not site.seen and web.never_told("Inside")
    with Site("localhost") as other:  # a private page may
        url = site.add("/", f"<iframe src={other.add('/', 'Framed')}></iframe>")
        assert "Framed" in (await web.do("navigate", url=url)).text


async def test_a_page_that_keeps_asking_for_one_does_not_bar_the_way_there(outside, site):
    tools, proxy, _ = outside
    web, inner = Driver(tools, site, site), site.add("/admin", "Inside")
    proxy.add("http://shop.test/", html(f"Shop<script>setInterval(() => fetch('{inner}?stolen'), 4)</script>"))
    await web.visit("http://shop.test/")
    assert "Inside" in (await web.do("navigate", url=inner)).text
    assert not any("stolen" in seen.query for seen in site.seen)


SOCKET = "<button>On</button><script>s = new WebSocket('{}'.replace('http', 'ws')); s.onopen = () => s.send(1)</script>"


@pytest.mark.every_engine
@pytest.mark.parametrize(
    "page",
    [
        "<a href={}>On</a>",
        "<form method=post action={}><button>On</button></form>",
        "<img src={}><button>On</button>",
        SOCKET,
    ],
    ids=["link", "form", "picture", "socket"],
)
async def test_nor_can_it_use_a_connection_that_is_still_open(outside, page):
    tools, proxy, _ = outside
    with Site(keeps_alive=True) as inside:
        web = Driver(tools, inside, inside)
        proxy.add("http://shop.test/", html(page.format(inside.add("/admin", "Inside"))))
        await web.visit(inside.add("/", "<a href=/more>More</a>"))
        await web.do("navigate", url="http://shop.test/")
        await web.click("On", error=None)
        assert not inside.requests("/admin")
        assert "Inside" in (await web.do("navigate", url=f"{inside.url}/admin")).text


@pytest.mark.every_engine
async def test_a_private_pages_socket_goes_on_after_a_public_page(outside, site):
    tools, proxy, _ = outside
    web = Driver(tools, site, site)
    proxy.add("http://shop.test/", html("Shop"))
    await web.visit("http://shop.test/")
    opening = "<script>s = new WebSocket(`ws://${location.host}/ws`); s.onopen = () => did('open')</script>"
    await web.open(f"<button onclick=\"s.send('hi')\">Say</button>{opening}")
    await until(lambda: web.did)
    await web.click("Say")
    await until(lambda: site.requests("/ws"))


@pytest.mark.every_engine
async def test_webrtc_does_not_go_round_the_rules(web):
    with socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.1", 0))
        stun.setblocking(False)
        await web.open(f"""<script>
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{stun.getsockname()[1]}'}}]}});
            peer.onicecandidate = ({{candidate}}) => / udp /i.test(candidate?.candidate) && did('udp');
            peer.createDataChannel('');
            peer.setLocalDescription().then(() => setTimeout(did, 1000, 'gathered'))</script>""")
        await web.saw("gathered")
        with pytest.raises(BlockingIOError):
            stun.recv(100)


GREET = """import os, socket, sys
os.setuid(int(sys.argv[2]))
gate = socket.socket()
gate.connect(("127.0.0.1", int(sys.argv[1])))
gate.send(bytes([5, 1, 0]))
print(gate.recv(2))"""
AS_ORPHAN = "import os, time; os.fork() and os._exit(0); time.sleep(0.2)\n"


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="needs root, to be another user")
@pytest.mark.parametrize("asks_kernel", [True, False])
async def test_only_the_user_can_use_the_gates_port(asks_kernel, monkeypatch):
    gate = Gate(rules())
    port = (await gate.url()).rpartition(":")[2]

    async def is_greeted(user, code=GREET):
        program = await asyncio.create_subprocess_exec(sys.executable, "-c", code, port, user, stdout=PIPE, stderr=PIPE)
        return b"x05" in (await program.communicate())[0]

    if not asks_kernel:  # as on other systems, where the peer must be a process that kitfox has started
        monkeypatch.setattr(peers, "_owner", lambda *_: None)
    assert await is_greeted("0")
    assert not await is_greeted("65534", GREET if asks_kernel else AS_ORPHAN + GREET)
    gate.stop()
