"""How a page is captured: device, timing, interactions, credentials and limits."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from recorder.model.base import Frozen

Lifecycle = Literal["domcontentloaded", "load", "networkidle", "settled"]
HeaderText = Annotated[str, Field(pattern=r"^[ -~]+$")]
MEGABYTE = 1_000_000


class Setting(Frozen):
    model_config = ConfigDict(extra="forbid")


class Viewport(Setting):
    width: int = Field(1280, ge=200, le=7680)
    height: int = Field(720, ge=200, le=4320)


class Limits(Setting):
    seconds: float = Field(30, gt=0, le=3600)
    body_bytes: int = Field(100 * MEGABYTE, gt=0, le=1000 * MEGABYTE)
    decoded_bytes: int = Field(200 * MEGABYTE, gt=0, le=1000 * MEGABYTE)
    requests: int = Field(1500, gt=0)
    height: int = Field(150_000, ge=200, le=1_000_000)
    scroll_rounds: int = Field(12, ge=0)
    documents: int = Field(20, ge=0, le=1000)
    document_bytes: int = Field(200 * MEGABYTE, gt=0, le=1000 * MEGABYTE)
    states: int = Field(200, ge=1, le=5000)
    rows: int = Field(20_000, ge=1, le=200_000)
    retries: int = Field(2, ge=0, le=10)
    pages_per_host: int = Field(8, ge=1, le=64)


class Step(Setting):
    action: Literal["click", "fill", "select", "wait"]
    selector: str
    value: str | None = None
    value_env: str | None = None

    @model_validator(mode="after")
    def _has_value_where_needed(self) -> Self:
        values = (self.value is not None) + (self.value_env is not None)
        if self.action in ("fill", "select") and values != 1:
            raise ValueError(f"a {self.action} step needs either value or value_env")
        if self.action in ("click", "wait") and values:
            raise ValueError(f"a {self.action} step takes no value")
        return self


class Login(Setting):
    """Names where credentials are kept; it never holds one."""

    storage_state: str | None = None
    origin: str | None = None
    username_env: str | None = None
    password_env: str | None = None
    headers_env: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _says_where_credentials_go(self) -> Self:
        if (self.username_env is None) != (self.password_env is None):
            raise ValueError("basic auth needs both username_env and password_env")
        if (self.username_env or self.headers_env) and not self.origin:
            raise ValueError('say which origin may receive the credentials: origin = "https://..."')
        return self


class Profile(Setting):
    name: str = "custom"
    description: str = ""
    user_agent: HeaderText | None = None
    locale: str = Field("en-US", pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$")
    timezone: str = "UTC"
    viewport: Viewport = Field(default_factory=lambda: Viewport.model_validate({}))
    scale: float = Field(1, ge=1, le=4)
    mobile: bool = False
    javascript: bool = True
    wait_until: Lifecycle = "settled"
    wait_for_selector: str | None = None
    wait_for_text: str | None = None
    consent: Literal["leave", "decline", "hide"] = "leave"
    open_sections: bool = True
    steps: tuple[Step, ...] = ()
    print_pdf: bool = False
    ca_file: str | None = None
    accept_bad_certificate: bool = False
    login: Login = Field(default_factory=Login)
    limits: Limits = Field(default_factory=lambda: Limits.model_validate({}))

    @property
    def interacts(self) -> bool:
        return self.consent != "leave" or bool(self.steps)
