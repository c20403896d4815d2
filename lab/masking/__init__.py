"""The one masker. Every view, error, report and saved notebook goes through it."""

from lab.masking.masker import HIDDEN, add, mask, mask_all, masker, watch
from lab.masking.secrets import SECRET_NAME, SLACK_TOKEN, secrets_in

__all__ = [
    "HIDDEN",
    "SECRET_NAME",
    "SLACK_TOKEN",
    "add",
    "mask",
    "mask_all",
    "masker",
    "secrets_in",
    "watch",
]
