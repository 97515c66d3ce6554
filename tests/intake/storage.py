"""A storage at drop:// that a test can make list, and fail, as any driver does."""

import io
from dataclasses import dataclass, field

import fsspec


@dataclass
class Drop:
    files: dict = field(default_factory=dict)  # by path: its bytes, and what the listing says beside the size
    faults: dict = field(default_factory=dict)  # by ("ls" or "open", path): a function that may raise
    opened: list = field(default_factory=list)

    def put(self, path, text, **details):
        self.files[path] = (text.encode(), details)

    def fail(self, action, path, error, times=1000):
        errors = [error] * times

        def fault():
            if errors:
                raise errors.pop()

        self.faults[action, path] = fault


class DropFileSystem(fsspec.AbstractFileSystem):
    protocol = "drop"
    drop = Drop()

    def __init__(self):  # like the SFTP driver, it takes none of fsspec's general options
        super().__init__()

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path).rpartition("@")[2]

    def ls(self, path, detail=True, **kwargs):
        self.drop.faults.get(("ls", path), lambda: None)()
        prefix = f"{path}/" if path else ""
        entries = {}
        for name, (content, details) in self.drop.files.items():
            if name.startswith(prefix):
                child = prefix + name.removeprefix(prefix).split("/")[0]
                kind = {"type": "file", "size": len(content), **details} if child == name else {"type": "directory"}
                entries[child] = {"name": child, "size": 0, **kind}
        if not entries:
            raise FileNotFoundError(path)
        return list(entries.values())

    def _open(self, path, mode="rb", **kwargs):
        self.drop.faults.get(("open", path), lambda: None)()
        if path not in self.drop.files:
            raise FileNotFoundError(path)
        self.drop.opened.append(path)
        return io.BytesIO(self.drop.files[path][0])
