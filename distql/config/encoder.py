"""The `encoder` section."""

from typing import Any

EncoderSettings = dict[str, Any] | None
