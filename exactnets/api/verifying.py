"""`verify`: replay a certificate. Only a migration imports the prover or a third-party package."""

import os

from exactnets.storage.files import PathLike, read_bytes
from exactnets.storage.serialization import Certificate
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.specification.statement import INSTANCE

from .execution import check_certificate_bytes, replay_certificate, replay_dispatcher, run_with_timeout
from .result import Result


def _verify_object(certificate: Certificate, timeout: object) -> Result:
    def replay_object(_: Result) -> Result:
        return Result.from_checked_verdict(replay_certificate(certificate, replay_dispatcher.get()))

    return run_with_timeout(replay_object, Result(*certificate.get_id_and_scope()), timeout)


def _verify_file(path: str, timeout: object) -> Result:
    def replay_file(_: Result) -> Result:
        content = read_bytes(path)
        return Result.from_checked_verdict(check_certificate_bytes(content, path, replay_dispatcher.get()))

    return run_with_timeout(replay_file, Result(path, INSTANCE), timeout)


def verify(certificate: Certificate | PathLike, *, timeout: object = None) -> Result:
    """Replay `certificate`, an object or a path, and return its result. `timeout` is in seconds.

    An invalid certificate raises `InvalidCertificate`.
    """
    if isinstance(certificate, Certificate):
        return _verify_object(certificate, timeout)
    if isinstance(certificate, Result):
        raise BadInput("verify expected a certificate, but got a Result; pass its .certificate")
    if not isinstance(certificate, str | os.PathLike):
        raise BadInput(f"verify expected a certificate or its path, but got {quote_value(certificate)}")
    return _verify_file(os.fspath(certificate), timeout)
