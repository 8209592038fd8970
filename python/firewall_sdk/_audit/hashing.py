"""Pseudonyms for the identities in audit records."""

import os

from firewall_sdk._audit.records import logger_named
from firewall_sdk._config.arguments import require_optional_text, require_text

_DEFAULT_SALT = "change-me-in-prod"
_SALT_VARIABLE = "AGENTHACKER_HASH_SALT"
_HASH_LENGTH = 16

_salt: str | None = None
_warned_of_salt = False


def use_salt(salt: str | None) -> None:
    global _salt
    _salt = salt


def forget_salt() -> None:
    global _salt, _warned_of_salt
    _salt, _warned_of_salt = None, False


def hash_email(email: str) -> str:
    """A stable pseudonym for an address, whatever its letter case."""
    require_text("email", email)
    return _keyed_hash(email.lower())


def derive_user_hash(
    email: str | None = None, session_id: str | None = None, ip: str | None = None
) -> str | None:
    """The pseudonym of the first identity given, or `None` if there is none."""
    require_optional_text("email", email)
    require_optional_text("session_id", session_id)
    require_optional_text("ip", ip)
    if email:
        return hash_email(email)
    if session_id:
        return _keyed_hash(f"sess:{session_id}")
    if ip:
        return _keyed_hash(f"ip:{ip}")
    return None


def _keyed_hash(identity: str) -> str:
    import hmac

    key, message = (text.encode("utf-8", "surrogatepass") for text in (_current_salt(), identity))
    return hmac.digest(key, message, "sha256").hex()[:_HASH_LENGTH]


def _current_salt() -> str:
    global _warned_of_salt
    salt = _salt if _salt is not None else os.environ.get(_SALT_VARIABLE) or _DEFAULT_SALT
    if salt in (_DEFAULT_SALT, "") and not _warned_of_salt:
        _warned_of_salt = True
        logger_named("firewall_sdk.logger").warning(
            "Identities are hashed with the insecure salt %r, so anyone can test a guess against "
            "the log. Pass a secret salt to setup_logging, or set %s.",
            salt,
            _SALT_VARIABLE,
        )
    return salt
