"""Checks bearer tokens as the documentation describes."""

import base64
import hashlib
import json
import secrets
import time

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

ACCOUNT = "myorg-myaccount"
USER = "driftd"


def new_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(65537, 2048)


def pem_of(key: rsa.RSAPrivateKey, passphrase: str = "") -> str:
    locked = serialization.BestAvailableEncryption(passphrase.encode()) if passphrase else serialization.NoEncryption()
    return str(key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked), "ascii")


def _decoded(part: str) -> bytes:
    if set(part) & set("=+/"):
        raise ValueError("not unpadded base64url")
    return base64.urlsafe_b64decode(part + "==")


class User:
    def __init__(self) -> None:
        self.subject = f"{ACCOUNT}.{USER}".upper()
        self.key = new_key()
        self.token = secrets.token_urlsafe(120)

    def admits(self, authorization: str, token_type: str | None) -> bool:
        scheme, _, token = authorization.partition(" ")
        if scheme != "Bearer":
            return False
        if token == self.token:
            return token_type in (None, "PROGRAMMATIC_ACCESS_TOKEN")
        try:
            return token_type in (None, "KEYPAIR_JWT") and self.is_valid_jwt(token)
        except (ValueError, KeyError, InvalidSignature):
            return False

    def is_valid_jwt(self, token: str) -> bool:
        header, payload, signature = token.split(".")
        public = self.key.public_key()
        public.verify(_decoded(signature), f"{header}.{payload}".encode(), padding.PKCS1v15(), hashes.SHA256())
        der = public.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
        fingerprint = base64.b64encode(hashlib.sha256(der).digest()).decode()
        claims = json.loads(_decoded(payload))
        return bool(
            json.loads(_decoded(header))["alg"] == "RS256"
            and claims["sub"] == self.subject
            and claims["iss"] == f"{self.subject}.SHA256:{fingerprint}"
            and claims["iat"] <= time.time() < min(claims["exp"], claims["iat"] + 3600)
        )
