"""pytest finds this by itself. It imports the rest only for a test that asks."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from dvflow.testing import TrialVault


@pytest.fixture
def trial_vault(tmp_path_factory: pytest.TempPathFactory) -> Callable[[str | os.PathLike[str]], TrialVault]:
    """Makes an empty `dvflow.testing.TrialVault` of the manifest at a path."""
    from dvflow.testing import TrialVault

    return lambda manifest: TrialVault(manifest, tmp_path_factory.mktemp("vault"))
