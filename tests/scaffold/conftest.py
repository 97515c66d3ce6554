from dataclasses import dataclass

import pytest
import yaml

from tests.support.lab import Lab, cli


@dataclass
class Started(Lab):
    """A project that `init` wrote."""

    said: str = ""

    @property
    def written(self):
        return yaml.safe_load(self.path.read_text(encoding="utf-8"))

    @property
    def source(self):
        (source,) = self.written["sources"]
        return source

    @property
    def keys(self):
        return {hub["name"]: hub["business_key"] for hub in self.written.get("hubs", [])}

    @property
    def links(self):
        """Each link's participants, as `column>hub` or `column>hub:role`."""
        links = {}
        for link in self.written.get("links", []):
            links[link["name"]] = [
                f"{one['bk_column']}>{one['hub']}" + (f":{one['role']}" if "role" in one else "")
                for one in link["participants"]
            ]
        return links

    def load(self):
        result = self.run()
        assert not any(unit.rows_trapped for unit in result.units)
        return result


@pytest.fixture
def start():
    def started(lab, *samples, options=()):
        directory = lab.directory / "My new vault"
        outcome = cli("init", directory, "--from", *samples, *options)
        assert outcome.code == 0, outcome.text
        return Started(directory, lab.engine, lab.db, " ".join(outcome.out.split()))

    return started
