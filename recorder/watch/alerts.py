"""Tells people of changes: through Apprise until delivered, and in an Atom feed."""

import os
import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from recorder.catalogue import Catalogue
from recorder.model.base import iso, new_id, now
from recorder.model.errors import InputError
from recorder.model.records import Draft
from recorder.model.url_secrets import text_without_secrets
from recorder.model.watch import Check, Delivery
from recorder.store.files import new_file
from recorder.store.queries import sources

FEED_LENGTH = 200
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def targets() -> dict[str, str]:
    """The Apprise URLs in RECORDER_NOTIFY. They hold credentials, so only their labels are stored."""
    urls = os.environ.get("RECORDER_NOTIFY", "").split()
    if not urls:
        return {}
    try:
        import apprise
    except ImportError:
        raise InputError(
            'RECORDER_NOTIFY needs the notify extra: pip install ".[notify]" in a clone.'
        ) from None
    labelled: dict[str, str] = {}
    for number, url in enumerate(urls, 1):
        if not apprise.Apprise().add(url):
            raise InputError(f"Address {number} in RECORDER_NOTIFY is not a valid Apprise URL.")
        scheme = url.partition(":")[0].lower()
        labelled[f"{scheme} {1 + sum(label.startswith(f'{scheme} ') for label in labelled)}"] = url
    return labelled


def _title(check: Check) -> str:
    return " ".join(
        f"{check.source}: {'changed' if check.result == 'changed' else 'cannot be checked'}".split()
    )


def deliver(catalogue: Catalogue, labelled: dict[str, str]) -> int:
    """Sends what is pending, oldest first. Returns how many alerts are still undelivered."""
    undelivered = 0
    for label, url in labelled.items():
        import apprise

        pending = [*catalogue.sound(sources.undelivered_alerts(catalogue.index, label), Check)]
        for sent, check in enumerate(pending):
            (service := apprise.Apprise()).add(url)
            # No page may make a chat service ping everyone.
            body = re.sub(
                r"@(?=everyone|here|channel|all\b)|<(?=[!@#])", "\\g<0>\u200b", f"{check.alert}\n{check.url}"
            )
            if not service.notify(body, _title(check), body_format=apprise.NotifyFormat.TEXT):
                undelivered += len(pending) - sent
                break
            catalogue.store.commit(
                [Draft(Delivery(delivery_id=new_id("dlv"), check_id=check.id, target=label))]
            )
    return undelivered


def write_feed(catalogue: Catalogue, output: Path) -> None:
    def add(parent: Element, **texts: str) -> None:
        for name, text in texts.items():
            SubElement(parent, name).text = _NOT_XML.sub("", text)

    ids = sources.latest_alerts(catalogue.index, FEED_LENGTH)
    checks = [*catalogue.sound(ids, Check)]
    first_seal = sources.first_seal(catalogue.index)
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    add(
        feed,
        id=f"urn:recorder:archive:{first_seal}",
        title="Watched sources",
        updated=iso(checks[0].checked_at if checks else now()),
    )
    add(SubElement(feed, "author"), name="evidence-recorder")
    for check in checks:
        entry = SubElement(feed, "entry")
        add(
            entry,
            id=f"urn:recorder:check:{check.id}",
            title=_title(check),
            updated=iso(check.checked_at),
            content=text_without_secrets(check.alert or ""),
        )
        SubElement(entry, "link", href=check.url)
    catalogue.store.folder.refuse_as_output(output)
    with new_file(output) as file:
        file.write(tostring(feed, encoding="utf-8", xml_declaration=True))
