"""A storage at guarded://, which serves a local folder to whoever has the password."""

from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from tests.support.lab import CUSTOMERS

PASSWORD = "open-sesame"


class GuardedFileSystem(LocalFileSystem):
    protocol = ("guarded", "file")

    def __init__(self, username=None, password=None, **others):
        super().__init__()
        if password != PASSWORD:
            raise PermissionError(f"The password {password} is wrong")

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(str(path).removeprefix("guarded://"))


def guarded_customers(lab):
    fsspec.register_implementation("guarded", GuardedFileSystem, clobber=True)
    return lab.manifest(CUSTOMERS.replace("customers/*", f"guarded://{Path(lab.directory, 'customers/*')}"))
