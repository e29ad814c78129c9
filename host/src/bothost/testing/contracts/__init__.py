"""The promises that each kind of part makes to the host, as tests. They need only pytest.

class TestMyStore(StoreContract):
    part = "my_store"
"""

import pytest

pytest.register_assert_rewrite(
    *(f"{__name__}.{suite}" for suite in ("channels", "dialogue", "stores", "texts"))
)

from bothost.testing.contracts.channels import ChannelContract, WebhookChannelContract  # noqa: E402
from bothost.testing.contracts.dialogue import (  # noqa: E402
    ActionContract,
    PolicyContract,
    TrackerContract,
)
from bothost.testing.contracts.stores import StoreContract  # noqa: E402
from bothost.testing.contracts.texts import ComponentContract, KnowledgeContract  # noqa: E402

__all__ = [
    "ActionContract",
    "ChannelContract",
    "ComponentContract",
    "KnowledgeContract",
    "PolicyContract",
    "StoreContract",
    "TrackerContract",
    "WebhookChannelContract",
]
