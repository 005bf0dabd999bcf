"""Which files of a user's folder hold secrets, and so are kept from an agent."""

import re
from pathlib import Path, PurePath

# A program cannot run without these, whatever they are called: `secrets.py`, `keys/index.js`.
_CODE = re.compile(
    r".*\.(py[ci]?|[cm]?[jt]sx?|node|wasm|so|rb|php|pl|lua|go|rs|java|jar)|package\.json"
)
# Yarn keeps a project's packages under these names.
_DOTTED_CODE = re.compile(r"\.yarn|\.pnp\..*")
_FOLDER = re.compile(r"secrets?|credentials?|keys|certs?", re.IGNORECASE)
_NAME = re.compile(
    r"""(.*[._-])?(secrets?|credentials?|passwords?|service[_-]?account|kubeconfig)([._-].*)?
      | (.*[._-])?(env|(api)?keys?|token|auth)(\.\w+)?
      | .*\.(pem|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|tfvars|tfstate)(\.\w+)?
      | id_(rsa|dsa|ecdsa|ed25519).*""",
    re.IGNORECASE | re.VERBOSE,
)
# In a file of its own, or as a string in JSON.
_PRIVATE_KEY = re.compile(rb"PRIVATE KEY( BLOCK)?-----(\s|\\[nr])+[\w+/:-]{8}")
_READ_BYTES = 2**16


def is_dotted(path: Path) -> bool:
    """Whether it is a dot file or folder, where tools keep logins, and holds no packages."""
    if not path.name.startswith(".") or _DOTTED_CODE.fullmatch(path.name):
        return False
    return not (path / "pyvenv.cfg").is_file()


def is_for_keys(folder: PurePath) -> bool:
    return bool(_FOLDER.fullmatch(folder.name.lstrip(".")))


def holds_secret(file: Path, top: Path) -> bool:
    """Whether a plain file in the folder `top` is a key or a login, by its name or its start."""
    if _CODE.fullmatch(file.name):
        return False
    with file.open("rb") as stream:
        start = stream.read(_READ_BYTES)
    if start.startswith((b"#!", b"\x7fELF")):
        return False
    if _PRIVATE_KEY.search(start):
        return True
    if file.suffix == ".pem" and b"BEGIN CERTIFICATE" in start:
        return False  # HTTP clients load their authorities as they start
    return bool(_NAME.fullmatch(file.name)) or any(map(is_for_keys, file.relative_to(top).parents))
