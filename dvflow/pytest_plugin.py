"""The fixture `trial_vault`. pytest loads this module in every run, so its imports wait until a test needs them."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from dvflow.testing import TrialVault


@pytest.fixture
def trial_vault(tmp_path_factory: pytest.TempPathFactory) -> Callable[[str | os.PathLike[str]], TrialVault]:
    """Make trial vaults, each in a temporary directory of its own.

    Returns:
        A function that takes a manifest's path, and returns an empty `dvflow.testing.TrialVault`. It raises
        `ManifestError` if the manifest has mistakes.
    """
    from dvflow.testing import TrialVault

    return lambda manifest: TrialVault(manifest, tmp_path_factory.mktemp("vault"))
