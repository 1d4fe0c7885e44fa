"""Every setting, its type and its default. `config.toml` explains them."""

import re
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, model_validator

from kitfox_core import sites

FORMAT_VERSION = 1


def _service_url(value: str) -> str:
    value = value.strip()
    url = urlsplit(value if "://" in value else f"http://{value}")
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or " " in value:
        raise ValueError("it must be an http or https address")
    return url.geturl().rstrip("/")


def _model_host(value: str) -> str:
    """Read an address as Ollama reads OLLAMA_HOST: a bare host means port 11434, and 0.0.0.0 this machine."""
    value = value.strip()
    url = urlsplit(_service_url(f"127.0.0.1{value}" if value.startswith(":") else value))
    if "://" not in value and url.port is None:
        url = url._replace(netloc=f"{url.netloc}:11434")
    return url.geturl().replace("//0.0.0.0", "//127.0.0.1", 1)


def _proxy_url(value: str) -> str:
    if not (value := value.strip()):
        return ""
    url = urlsplit(value if "://" in value else f"http://{value}")
    try:
        has_address = bool(url.hostname) and url.port != 0
    except ValueError:  # its message would quote part of a password that holds a slash
        has_address = False
    if url.scheme not in ("http", "https", "socks5") or not has_address or url.path.strip("/") or " " in value:
        raise ValueError("it must be an http, https or socks5 address, with any user and password percent-encoded")
    if url.scheme == "socks5" and "@" in url.netloc:
        raise ValueError("browsers cannot sign in to a socks5 proxy")
    return f"{url.scheme}://{url.netloc}"


def profile_name(value: str) -> str:
    if value and not re.fullmatch(r"\w[\w-]{0,49}", value):
        raise ValueError("it must be a name of up to 50 letters, digits, - and _")
    return value


def _matching(pattern: str, problem: str) -> AfterValidator:
    def check(value: str) -> str:
        if (value := value.strip()) and not re.fullmatch(pattern, value):
            raise ValueError(problem)
        return value

    return AfterValidator(check)


def _time_zone(value: str) -> str:
    if value:
        from zoneinfo import available_timezones

        if (known := available_timezones()) and value not in known:
            raise ValueError("it must be a zone such as Europe/Berlin")
    return value


def _temperature(value: str | float) -> str | float:
    if str(value).strip().lower() == "auto":
        return "auto"
    with suppress(TypeError, ValueError):
        if 0 <= float(value) <= 2:
            return float(value)
    raise ValueError('it must be "auto", or a finite number from 0 to 2')


ServiceUrl = Annotated[str, AfterValidator(_service_url)]
Sites = list[Annotated[str, AfterValidator(sites.pattern)]]
Proxy = Annotated[str, AfterValidator(_proxy_url)]
Endpoint = Annotated[str, _matching(r"(http|ws)s?://[^\s/]\S*", "it must be an http or ws address")]
Locale = Annotated[str, _matching(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8})*", "it must be a tag such as de-DE")]
TimeZone = Annotated[str, AfterValidator(_time_zone)]
EngineName = Literal["auto", "camoufox", "chromium", "firefox"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class ModelSettings(Section):
    name: str = Field(default="qwen3.5:9b", min_length=1)
    host: Annotated[str, AfterValidator(_model_host)] = "http://localhost:11434"
    provider: Literal["ollama", "openai"] = "ollama"
    api_key: str = ""
    temperature: Annotated[float | Literal["auto"], PlainValidator(_temperature)] = "auto"
    seed: int = Field(default=0, ge=0, lt=2**31)
    thinking: bool = False
    context_tokens: int = Field(default=16384, ge=2048)
    tool_mode: Literal["auto", "native", "guided"] = "auto"


class SearxngSettings(Section):
    url: ServiceUrl = "http://localhost:8090"


class SearchSettings(Section):
    provider: Literal["searxng", "ddgs", "brave", "tavily", "exa"] = "searxng"
    api_key: str = ""
    fallback: bool = True


class BrowserSettings(Section):
    engine: EngineName = "auto"
    executable: str = ""
    headless: bool = True
    profile: Annotated[str, AfterValidator(profile_name)] = ""
    proxy: Proxy = ""
    endpoint: Endpoint = ""
    toolsets: list[Literal["pointer", "debug", "cookies"]] = []
    locale: Locale = ""
    timezone: TimeZone = ""
    device: str = ""
    humanize: bool = False
    default: str = ""


class RunningBrowser(NamedTuple):
    """The user's own."""

    kind: str
    container: str = ""
    folder: str = ""


class NamedBrowserSettings(Section):
    running: Literal["", "chrome", "firefox"] = ""
    container: str = ""
    folder: str = ""
    endpoint: Annotated[
        list[Endpoint],
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
        AfterValidator(lambda value: list(dict.fromkeys(filter(None, value)))),
    ] = []
    proxy: Proxy = ""
    engine: EngineName = "auto"
    executable: str = ""
    locale: Locale = ""
    timezone: TimeZone = ""
    location: Annotated[str, _matching(r"[^\x00-\x1f]{1,60}", "it must be one line of up to 60 characters")] = ""

    @model_validator(mode="after")
    def _fits_running(self) -> Self:
        given = self.model_dump(exclude_defaults=True).keys()
        if self.running and (others := given - {"running", "container", "folder", "location"}):
            raise ValueError(f"a running browser keeps its own {min(others)}")
        if (self.container and self.running != "firefox") or (self.folder and not self.running):
            raise ValueError('a container needs running = "firefox", and a folder a running browser')
        return self


class SitesSettings(Section):
    allow: Sites = []
    deny: Sites = []
    private: Sites = []


class ProfileSettings(Section):
    sites: Sites = []


class FilesSettings(Section):
    download_dir: str = ""
    max_download_mb: float = Field(default=200, gt=0)
    upload_dir: str = ""


class ActingSettings(Section):
    action_tool_style: Literal["separate", "interact"] = "separate"
    wait_timeout_ms: int = Field(default=5000, ge=0, le=120_000)
    wait_for_network: bool = True
    action_result_snippet: bool = True


class ApprovalsSettings(Section):
    mode: Literal["ask", "strict"] = "ask"
    read_only: bool = False


class ReadingSettings(Section):
    view_tokens: int = Field(default=1000, ge=100)
    deadline_seconds: float = Field(default=600, gt=0)
    max_pages: int = Field(default=200, ge=1)
    max_rows: int = Field(default=5000, ge=1)
    pace_seconds: float = Field(default=0.5, ge=0)


class ChunkingSettings(Section):
    chunk_tokens: int = Field(default=1500, ge=50)
    overlap_tokens: int = Field(default=40, ge=0)
    summarize_strategy: Literal["mapreduce", "refine"] = "mapreduce"


class AgentSettings(Section):
    max_steps: int = Field(default=100, ge=1)
    history_dir: str = ""
    ranking_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    scout_seconds: float = Field(default=30, ge=0)


class ServerSettings(Section):
    token: Annotated[str, _matching(r"[!-~]+(, +[!-~]+)*", "a token has ASCII letters, digits and signs only")] = ""
    host: str = Field(default="127.0.0.1", min_length=1)
    allowed_hosts: list[str] = []
    idle_minutes: float = Field(default=30, gt=0)

    @property
    def tokens(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self.token.split(",")))))


class McpServerSettings(Section):
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: Annotated[str, _matching(r"https?://[^\s/]\S*", "it must be an http or https address")] = ""
    token: str = ""

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if self.command and self.url:
            raise ValueError("a server has a command or a url, not both")
        return self


class LoggingSettings(Section):
    level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(lambda v: str(v).upper())] = (
        "WARNING"
    )


class Settings(Section):
    model: ModelSettings = Field(default_factory=ModelSettings)
    searxng: SearxngSettings = Field(default_factory=SearxngSettings)
    search: SearchSettings = Field(default_factory=SearchSettings)
    browser: BrowserSettings = Field(default_factory=BrowserSettings)
    browsers: dict[Annotated[str, Field(min_length=1), AfterValidator(profile_name)], NamedBrowserSettings] = {}
    sites: SitesSettings = Field(default_factory=SitesSettings)
    profiles: dict[Annotated[str, AfterValidator(profile_name)], ProfileSettings] = {}
    files: FilesSettings = Field(default_factory=FilesSettings)
    acting: ActingSettings = Field(default_factory=ActingSettings)
    approvals: ApprovalsSettings = Field(default_factory=ApprovalsSettings)
    reading: ReadingSettings = Field(default_factory=ReadingSettings)
    chunking: ChunkingSettings = Field(default_factory=ChunkingSettings)
    agent: AgentSettings = Field(default_factory=AgentSettings)
    server: ServerSettings = Field(default_factory=ServerSettings)
    mcp_servers: dict[str, McpServerSettings] = {}
    shortcuts: dict[str, Annotated[str, _matching(r"https?://\S*\{query\}\S*", "it must be a URL with {query}")]] = {}
    logging: LoggingSettings = Field(default_factory=LoggingSettings)
    _guest: bool = False

    @property
    def is_guest(self) -> bool:
        return self._guest

    def running_browser(self, name: str | None = None) -> RunningBrowser | None:
        """The user's own browser that a name stands for, or the default one. A section of that name comes first."""
        if named := self.browsers.get(name := self.browser.default if name is None else name):
            return RunningBrowser(named.running, named.container, named.folder) if named.running else None
        kind, _, container = name.partition(":")
        is_known = kind.lower() == "firefox" or name.lower() == "chrome"
        return RunningBrowser(kind.lower(), container) if is_known else None

    def for_browser(self, name: str) -> list["Settings"]:
        """The settings of a named browser, one copy for each of its servers. It has none of the user's logins."""
        named = self.browsers[name]
        changes = {"profile": "", "default": ""} | named.model_dump(include={"locale", "timezone"})
        if named.endpoint:  # this machine's program and proxy mean nothing there
            changes |= {"engine": "auto", "executable": "", "proxy": ""}
        elif named.engine not in ("auto", self.browser.engine):
            changes["executable"] = ""
        changes |= named.model_dump(include={"engine", "executable", "proxy"}, exclude_defaults=True)
        browsers = [self.browser.model_copy(update=changes | {"endpoint": it}) for it in named.endpoint or [""]]
        return [self.model_copy(update={"browser": browser, "profiles": {}}) for browser in browsers]

    def for_guest(self) -> "Settings":
        """For a client that is not the owner: none of the owner's logins, secrets or files."""
        guest = self.model_copy(deep=True, update={"profiles": {}})
        guest.browser.profile, guest.files.upload_dir, guest._guest = "", "", True
        guest.browsers = {name: it for name, it in guest.browsers.items() if not it.running}
        guest.browser.default = "" if self.running_browser() else self.browser.default
        return guest
