"""Decides whether a demand to log in stood in for a page.

Forms, their place and the way there count in every language. Words only add to them, and an address or a
title is never enough.
"""

import re
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from recorder.capture.obstacles.arrival import Arrival
from recorder.capture.obstacles.login_addresses import is_login_address, journey
from recorder.capture.obstacles.login_forms import (
    LoginForm,
    Placement,
    document_tree,
    login_forms,
    offers_many_choices,
)
from recorder.model.errors import LimitError
from recorder.model.text import Extracted

# Lengths of a page's own prose, in characters.
_NEXT_TO_NOTHING, _A_FEW_LINES, _SHORT_PAGE, _LONG_NOTICE = 20, 220, 700, 3500
_SIGN_IN = (
    r"log[ -]?[io]n|sign[ -]?[io]n|single sign-on|anmeld(en|ung)|einloggen|connexion|se connecter"
    r"|(connectez|identifiez)-vous|inicia[r]? sesi[oó]n|iniciar sessão|entrar|accedi|inloggen|aanmelden"
    r"|logga in|logg inn|log ind|kirjaudu|zaloguj|logowanie|přihlá(sit|šení)|bejelentkezés|autentificare"
    r"|giriş yap|oturum aç|σύνδεση|войти|вход|увійти|تسجيل الدخول|התחברות"
    r"|ログイン|サインイン|登录|登入|로그인|đăng nhập|masuk"
)
_SAYS_SIGN_IN = re.compile(rf"(?:^|[|:·–—-] )\W*(?:please )?(?:{_SIGN_IN})(?![a-z])|(?:{_SIGN_IN})$", re.I)
_DEMAND = re.compile(
    r"(log|sign)(ged|ed)?[ -]?in (is required|required|again|to (continue|view|read|see|access))"
    r"|^\W*(you (must|need to)|please) (be )?(log|sign)(ged|ed)?[ -]?in\W*$",
    re.I | re.M,
)
_EXPIRY = re.compile(
    r"session (has )?(expired|timed out)|you (have been|were) (logged|signed) out|sitzung (ist )?abgelaufen"
    r"|session a expiré|sesión ha (caducado|expirado)|sessione (è )?scaduta|sessão expirou|sessie is verlopen"
    r"|sesja wygasła|сессия истекла|セッションの有効期限|会话已过期|세션이 만료",
    re.I,
)
_PASSWORD_FIELD = re.compile(rb"type\s*=\s*[\"']?password", re.I)
_LOG_OUT = re.compile(rb"(?:href|action)=[^<>\s]{0,200}(?:log|sign)[-_]?(?:out|off)", re.I)
_SAYS_SIGN_OUT = re.compile(
    r"\b(?:(?:log|sign)[ _-]?(?:out|off)|abmelden|ausloggen|déconne[cx]|cerrar sesión|terminar sessão|esci\b"
    r"|sair\b|uitloggen|afmelden|logg?a? u[td]\b|kirjaudu ulos|wyloguj|odhlásit|выйти|выход)"
    r"|ログアウト|退出|登出|로그아웃",
    re.I,
)
_IS_SIGN_IN = re.compile(rf"\W*(?:{_SIGN_IN})\W*", re.I)
_SITE_REGIONS = ("header", "navigation", "aside", "footer", "dialog")


def is_login_wall(arrival: Arrival) -> bool:
    if arrival.extracted is None:
        return False
    try:
        return _Examination(arrival, arrival.extracted).finds_wall()
    except LimitError:  # no login page is too large to parse
        return False


def is_visitor_view(arrival: Arrival) -> bool:
    """Whether a page that should greet a member shows a control to log in, and has none to log out."""
    if not arrival.expects_member_view or journey(arrival.addresses).asked_for_login:
        return False
    try:
        tree = document_tree(arrival.markup)
    except LimitError:
        return False
    controls = tree.css("a, button, [role=button], [role=menuitem], input[type=submit]")
    labels = [" ".join((node.text() or node.attributes.get("value") or "").split()) for node in controls]
    if _LOG_OUT.search(arrival.markup) or any(map(_SAYS_SIGN_OUT.search, labels)):
        return False
    shown = arrival.text.casefold()
    return any(_IS_SIGN_IN.fullmatch(label) and label.casefold() in shown for label in labels)


class _Examination:
    def __init__(self, arrival: Arrival, extracted: Extracted) -> None:
        self._arrival, self._extracted = arrival, extracted
        self._journey = journey(arrival.addresses)
        self._was_sent_to_login = self._journey.ends_at_login or self._journey.promises_return

    def finds_wall(self) -> bool:
        arrival, way = self._arrival, self._journey
        if way.asked_for_login and not (arrival.logged_in and way.promises_return):
            return False
        may_ask_password = arrival.shows_password is not False and _PASSWORD_FIELD.search(arrival.markup)
        if not (may_ask_password or way.was_moved or len(arrival.text) < _LONG_NOTICE or self._dialog_text):
            return False
        return any(map(self._bars_the_way, login_forms(self._tree))) or self._demands_without_form()

    @cached_property
    def _tree(self) -> LexborHTMLParser:
        return document_tree(self._arrival.markup)

    @cached_property
    def _prose(self) -> int:
        """How much the page says, apart from its headings, its links and the site's furniture."""
        return sum(
            block.end - block.start - sum(link.end - link.start for link in block.links)
            for block in self._extracted.blocks
            if block.region not in _SITE_REGIONS and block.kind != "heading"
        )

    @cached_property
    def _dialog_text(self) -> str:
        """Only a browser can tell whether a dialog is up."""
        if self._arrival.shows_password is None or b"dialog" not in self._arrival.markup:
            return ""
        blocks = (block for block in self._extracted.blocks if block.region == "dialog")
        return "\n".join(self._extracted.text[block.start : block.end] for block in blocks)

    @cached_property
    def _is_headed_sign_in(self) -> bool:
        headings = (block for block in self._extracted.blocks if block.kind == "heading")
        first = next((block for block in headings if block.region not in _SITE_REGIONS), None)
        heading = self._extracted.text[first.start : first.end] if first else ""
        return any(_SAYS_SIGN_IN.search(line[:200]) for line in (self._arrival.title, heading))

    def _bars_the_way(self, form: LoginForm) -> bool:
        if form.has_password and self._arrival.shows_password is False:
            return False
        prose = self._prose - sum(map(len, form.lines))
        if form.placement is Placement.MARGIN:
            is_all_there_is = self._prose < _NEXT_TO_NOTHING and len(self._arrival.text) < _A_FEW_LINES
            is_login_page = self._journey.ends_at_login or self._is_headed_sign_in
            is_the_point = self._journey.promises_return and is_login_page
            return form.has_password and (is_all_there_is or is_the_point)
        if form.placement is Placement.DIALOG or self._is_over_the_page(form):
            is_login = form.has_password or form.names_user or _says_sign_in(form)
            return is_login and self._is_shown(form) and self._dialog_is_in_the_way(form)
        if form.has_password:
            return self._password_bars_the_way(form, prose)
        # The first step of a login that asks for the password on a later page.
        signs = [
            self._was_sent_to_login or self._journey.began_sign_on,
            self._journey.promises_return or self._journey.began_sign_on,
            self._journey.was_moved and self._arrival.logged_in,
            self._is_headed_sign_in or _says_sign_in(form),
            form.names_user and prose < _A_FEW_LINES,
            form.names_user and self._journey.was_moved,
            self._is_headed_sign_in and prose < _A_FEW_LINES,
            self._journey.ends_at_login and prose < _A_FEW_LINES,
            is_login_address(form.action),
        ]
        return sum(signs) >= 2 and prose < (_LONG_NOTICE if self._journey.was_moved else _SHORT_PAGE)

    def _password_bars_the_way(self, form: LoginForm, prose: int) -> bool:
        arrival, way = self._arrival, self._journey
        if self._was_sent_to_login or way.began_sign_on:
            return True
        if _LOG_OUT.search(arrival.markup) and not _says_sign_in(form) and arrival.logged_in:
            return False  # the login holds, and this form is the page
        if self._is_headed_sign_in or _DEMAND.search(arrival.text) or _EXPIRY.search(arrival.text):
            return prose < _LONG_NOTICE
        if self._precedes_content(form):
            return False
        if arrival.logged_in or form.takes_focus:
            return prose < _LONG_NOTICE
        if not (way.was_moved or _says_sign_in(form)) and offers_many_choices(self._tree):
            return False
        return prose < (_SHORT_PAGE if way.was_moved else _A_FEW_LINES)

    def _precedes_content(self, form: LoginForm) -> bool:
        """A form above the page's heading and its text is in the site's header, whatever the markup says."""
        markup = self._arrival.markup
        field, heading = _PASSWORD_FIELD.search(markup), re.search(rb"<h1\b", markup, re.I)
        is_above = field is not None and heading is not None and field.start() < heading.start()
        return is_above and self._prose - sum(map(len, form.lines)) >= _NEXT_TO_NOTHING

    def _is_shown(self, form: LoginForm) -> bool:
        """Many pages keep a login dialog ready, and hide it with a style sheet."""
        if self._arrival.shows_password is None:
            return form.is_open_dialog and self._prose < _A_FEW_LINES and self._arrival.logged_in
        if form.has_password and len(_PASSWORD_FIELD.findall(self._arrival.markup)) == 1:
            return True
        if not form.lines:
            return form.has_password
        text = self._arrival.text.casefold()
        return sum(line.casefold() in text for line in form.lines) > 0.6 * len(form.lines)

    def _dialog_is_in_the_way(self, form: LoginForm) -> bool:
        """Where its style sheet is lacking, a dialog that should be hidden is a box among the rest."""
        runs = self._extracted.layout.runs if self._extracted.layout else ()
        is_on_top = form.is_open_dialog or any(run.covered for run in runs)
        return is_on_top or self._arrival.logged_in or self._prose < _SHORT_PAGE

    def _is_over_the_page(self, form: LoginForm) -> bool:
        """Whether most of the text is covered while the form is not."""
        text, runs = self._extracted.text, self._extracted.layout.runs if self._extracted.layout else ()
        clear = " ".join(text[run.start : run.end] for run in runs if not run.covered).casefold()
        covered = sum(run.end - run.start for run in runs if run.covered)
        return covered > len(clear) and any(line.casefold() in clear for line in form.lines)

    def _demands_without_form(self) -> bool:
        arrival, way = self._arrival, self._journey
        if arrival.logged_in and (_EXPIRY.search(self._dialog_text) or _DEMAND.search(self._dialog_text)):
            return True
        if self._prose >= _SHORT_PAGE:
            return False
        if way.began_sign_on and (way.ends_at_login or self._prose < _A_FEW_LINES) and not self._came_back():
            return True
        if self._tree.css_first("form input[name=SAMLRequest]") and self._prose < _A_FEW_LINES:
            return True
        if self._prose >= _A_FEW_LINES and not way.promises_return:
            return False
        own_text = "\n".join(
            arrival.text[block.start : block.end]
            for block in self._extracted.blocks
            if block.region not in _SITE_REGIONS
        )
        if _DEMAND.search(own_text) or (_EXPIRY.search(own_text) and arrival.logged_in):
            return True
        is_about_login = self._was_sent_to_login or self._is_headed_sign_in or _EXPIRY.search(own_text)
        return bool(is_about_login or (way.was_moved and arrival.logged_in)) and self._offers_login(own_text)

    def _came_back(self) -> bool:
        """A sign-on that needed no answer ends on the site that was asked for, and not at its login."""
        first, last = (address.split("/")[2:3] for address in (self._arrival.addresses[i] for i in (0, -1)))
        return first == last and not self._journey.ends_at_login

    def _offers_login(self, own_text: str) -> bool:
        """Whether a link or button in the page's own text starts a login."""
        for control in self._tree.css("a[href], button, [role=button], form[action]")[:500]:
            label = " ".join(control.text(separator=" ").split())
            target = control.attributes.get("href") or control.attributes.get("action") or ""
            is_button = not target and (self._journey.ends_at_login and self._journey.promises_return)
            starts_login = is_button or is_login_address(target) or _SAYS_SIGN_IN.search(label[:200])
            if starts_login and label and label.casefold() in own_text.casefold():
                return True
        return False


def _says_sign_in(form: LoginForm) -> bool:
    return any(_SAYS_SIGN_IN.search(line[:200]) for line in form.lines)
