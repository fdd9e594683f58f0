"""Checks a WACZ: its manifest, its signature, the ZIP around them and the WARC files inside."""

import hashlib
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

from zlib_ng import zlib_ng

from recorder.model.errors import LimitError
from recorder.store.commits import record_at
from recorder.store.keys import encode_public, fingerprint, signed_by
from recorder.verification.digests import hasher, matches
from recorder.verification.events import FileSummary, TimestampToken
from recorder.verification.file_bytes import FileRange, PrefixDigests, digest_of
from recorder.verification.ledger import Ledger
from recorder.verification.package import (
    ZIP_ERRORS,
    is_warc,
    open_package,
    open_warc,
    stored_range,
    warc_names,
)
from recorder.verification.warc_check import WarcCheck

MANIFEST, MANIFEST_DIGEST = "datapackage.json", "datapackage-digest.json"
PAGES = "pages/pages.jsonl"
COMMENT_START = b"evidence-recorder zip signature "
COMMENT_LENGTH = len(COMMENT_START) + 128
_INDEX_ENDINGS = (".cdx", ".cdxj", ".cdx.gz", ".cdxj.gz", ".idx")
_LONGEST_MANIFEST = 8_000_000
_BYTES_WORTH_SHARING = 10_000_000


def check_wacz(path: Path, ledger: Ledger) -> FileSummary | None:
    try:
        with open_package(path) as package, path.open("rb") as file:
            return _WaczCheck(path, file, package, ledger).check()
    except ZIP_ERRORS as error:
        ledger.fault(path.name, f"it is not a sound ZIP file: {error}")
        return None


class _WaczCheck:
    def __init__(self, path: Path, file: IO[bytes], package: zipfile.ZipFile, ledger: Ledger) -> None:
        self._path, self._file, self._package, self._ledger = path, file, package, ledger
        self._hashed: dict[str, PrefixDigests] = {}
        """The WARC files that were hashed for the manifest, so that their seals need no second pass."""

    def check(self) -> FileSummary | None:
        ledger, summaries = self._ledger, list[FileSummary]()
        raw, manifest = self._json(MANIFEST)
        if not raw:
            ledger.fault(MANIFEST, "it is missing")
        with ThreadPoolExecutor(1) as thread:
            early = thread.submit(self._container_digest) if "recorder_format" in manifest else None
            self._check_resources(manifest.get("resources"))
        for name in warc_names(self._package):
            with open_warc(self._package, name, self._path) as file:
                on_disk = stored_range(self._package, name, self._path)
                check = WarcCheck(name, file, on_disk=on_disk, digests=self._hashed.pop(name, None))
                if summary := ledger.add(check.run()):
                    summaries.append(summary)
        if not summaries:
            ledger.fault(self._path.name, "it holds no WARC file")
        self._check_required_files()
        is_ours = "recorder_format" in manifest or any(summary.is_ours for summary in summaries)
        key = self._check_signature(raw, manifest, is_ours)
        if key:
            # The signature covers the files inside, whether or not they have seals of their own.
            ledger.signers[fingerprint(key)] += 1
            ledger.unsigned_files = 0
        if is_ours and key:
            self._check_container(key, early.result() if early else self._container_digest())
        ledger.resolve(self._read, is_whole=is_ours)
        return summaries[-1] if summaries else None

    def _read(self, name: str, offset: int) -> bytes:
        with open_warc(self._package, name, self._path) as file:
            return record_at(file, name, offset).payload

    def _json(self, name: str) -> tuple[bytes, dict[str, Any]]:
        if name not in self._package.namelist():
            return b"", {}
        if self._package.getinfo(name).file_size > _LONGEST_MANIFEST:
            raise LimitError(f"{name} is longer than {_LONGEST_MANIFEST:,} bytes")
        raw = self._package.read(name)
        try:
            if isinstance(parsed := json.loads(raw), dict):
                return raw, parsed
        except (ValueError, RecursionError):
            pass
        self._ledger.fault(name, "it is not a JSON object")
        return raw, {}

    def _check_resources(self, resources: object) -> None:
        names = [name for name in self._package.namelist() if not name.endswith("/")]
        present, ledger = set(names), self._ledger
        if len(present) != len(names):
            ledger.fault(self._path.name, "two files in it have the same name")
        resources = resources if isinstance(resources, list) else []
        listed = {str(resource.get("path")): resource for resource in resources if isinstance(resource, dict)}
        for name in sorted(present - {*listed, MANIFEST, MANIFEST_DIGEST}):
            ledger.fault(name, f"this file was added: {MANIFEST} does not list it")
        for name, resource in listed.items():
            stated = str(resource.get("hash"))
            if name not in present:
                ledger.fault(name, "this file is listed but missing")
            elif (digest := hasher(stated)) is None:
                ledger.cannot_check(name, "it is listed without a hash that can be checked")
            elif not self._has_digest(name, stated, digest):
                ledger.fault(name, f"it does not match its hash in {MANIFEST}")

    def _check_required_files(self) -> None:
        """A package can be made without them, so their lack is no sign of change. A listed one's is."""
        names = self._package.namelist()
        if not any(name.startswith("indexes/") and name.endswith(_INDEX_ENDINGS) for name in names):
            problem = "it lacks the CDXJ index that WACZ requires, so replay tools may find nothing in it"
            self._ledger.cannot_check("indexes/", problem)
        if PAGES not in names:
            problem = "it lacks the list of pages that WACZ requires, so what it should hold is not known"
            self._ledger.cannot_check(PAGES, problem)

    def _has_digest(self, name: str, stated: str, digest: Any) -> bool:
        try:
            with self._package.open(name) as file:
                if digest.name == "sha256" and (on_disk := self._large_stored_warc(name)):
                    return self._stored_warc_has_digest(name, on_disk, stated)
                while piece := file.read(1 << 20):
                    digest.update(piece)
        except ZIP_ERRORS:
            return False
        return matches(stated, digest.digest())

    def _large_stored_warc(self, name: str) -> FileRange | None:
        member = self._package.getinfo(name)
        is_large = member.compress_size == member.file_size > _BYTES_WORTH_SHARING
        return stored_range(self._package, name, self._path) if is_large and is_warc(name) else None

    def _stored_warc_has_digest(self, name: str, on_disk: FileRange, stated: str) -> bool:
        """It checks the ZIP's own checksum too, as the zip module would."""
        checksum = size = 0

        def feed(piece: bytes) -> None:
            nonlocal checksum, size
            checksum, size = zlib_ng.crc32(piece, checksum), size + len(piece)

        self._hashed[name] = PrefixDigests(on_disk.within(self._file))
        digest = bytes.fromhex(self._hashed[name].of_first(on_disk.size, feed))
        return (checksum, size) == (self._package.getinfo(name).CRC, on_disk.size) and matches(stated, digest)

    def _check_signature(self, raw: bytes, manifest: dict[str, Any], is_ours: bool) -> str | None:
        """Returns the public key that validly signed the manifest."""
        ledger = self._ledger
        raw_digest, digest = self._json(MANIFEST_DIGEST)
        stated, signed = f"sha256:{hashlib.sha256(raw).hexdigest()}", digest.get("signedData")
        if raw_digest and digest.get("hash") != stated:
            ledger.fault(MANIFEST, f"it does not match its hash in {MANIFEST_DIGEST}")
        if not isinstance(signed, dict):
            if is_ours or signed:
                ledger.fault(MANIFEST_DIGEST, "the signature has been removed")
            else:
                ledger.cannot_check(self._path.name, "it is not signed, so anyone could have made its hashes")
            return None
        key = self._public_key(signed)
        if signed.get("hash") != stated or not signed_by(key, str(signed.get("signature")), stated.encode()):
            ledger.fault(MANIFEST_DIGEST, "the signature is not valid for this manifest")
            return None
        if signed.get("created") != manifest.get("created"):
            ledger.fault(MANIFEST_DIGEST, "the signature's date is not the manifest's")
        if "timeSignature" in signed:
            token = TimestampToken(
                str(signed["timeSignature"]),
                covers=signed["signature"],
                file=MANIFEST_DIGEST,
                offset=None,
                certificates=str(signed.get("timestampCert") or ""),
                is_ours=False,
            )
            ledger.tokens.append(token)
        return key

    def _public_key(self, signed: dict[str, Any]) -> str:
        if "domainCert" not in signed:
            return str(signed.get("publicKey"))
        from cryptography import x509

        self._ledger.cannot_check(
            MANIFEST_DIGEST, f"whether the signing certificate belongs to {signed.get('domain')}"
        )
        try:
            key: Any = x509.load_pem_x509_certificates(str(signed["domainCert"]).encode())[0].public_key()
        except ValueError:
            return ""
        return encode_public(key)

    def _container_digest(self) -> str:
        with self._path.open("rb") as file:
            return digest_of(file, self._path.stat().st_size - COMMENT_LENGTH)

    def _check_container(self, key: str, digest: str) -> None:
        """The ZIP's comment signs every byte before it, headers included."""
        self._file.seek(max(self._path.stat().st_size - COMMENT_LENGTH, 0))
        comment = self._file.read()
        signature = comment.removeprefix(COMMENT_START).decode("latin-1")
        is_signed = signed_by(key, signature, container_statement(digest))
        if not comment.startswith(COMMENT_START) or not is_signed:
            self._ledger.fault(self._path.name, "the ZIP file is not byte for byte the one that was signed")


def container_statement(digest: str) -> bytes:
    return f"zip sha256:{digest}".encode()
