import subprocess

import pytest
from support.browser import chromium
from support.data import require


@pytest.fixture(scope="module")
def browser():
    with chromium(smooth=False) as running:
        yield running


@pytest.fixture(scope="session")
def secrets(tmp_path_factory):
    """The parameters for TLS and a token, made as the manual says."""
    folder = tmp_path_factory.mktemp("secrets")
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=rig_nodes -keyout key.pem -out cert.pem"
    for arguments in f"{request} -addext subjectAltName=DNS:localhost", "rand -hex -out token.txt 12":
        subprocess.run([require("openssl"), *arguments.split()], cwd=folder, check=True, capture_output=True)
    return {"certificate": folder / "cert.pem", "key": folder / "key.pem", "token_file": folder / "token.txt"}
