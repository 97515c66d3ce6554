"""One edit of a manifest, and its effect on a vault that is loaded."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Effect = Literal["safe", "rebuild", "refused"]


@dataclass(frozen=True)
class Edit:
    """One difference between a manifest and what is deployed.

    Attributes:
        object: What differs, such as `vault.sat_profile` or `source customers`.
        change: A sentence that says how.
        effect: `safe` if the next run applies it, `rebuild` if `dvflow rebuild` must, or `refused`.
        outcome: What happens to stored data. If the edit is refused, it is the reason and the way forward.
    """

    object: str
    change: str
    effect: Effect = "safe"
    outcome: str = ""
    # The rest is for dvflow's own use. These are the tables that a rebuild makes anew for it.
    tables: frozenset[str] = field(default=frozenset(), repr=False)
    # Whether a rebuild makes the source's landing anew, and so all that is loaded from that.
    relands: bool = field(default=False, repr=False)
    # Whether it counts even if this source has loaded nothing.
    is_about_other_source: bool = field(default=False, repr=False)

    def refused(self, outcome: str) -> Edit:
        return Edit(self.object, self.change, "refused", outcome)
