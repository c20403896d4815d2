"""A task that defers for good. Its trigger keeps a file for as long as it runs."""

import asyncio
import os
from pathlib import Path

from airflow.sdk import BaseOperator
from airflow.triggers.base import BaseTrigger, TriggerEvent


class ChatterTrigger(BaseTrigger):
    def serialize(self):
        return "include.chatter.ChatterTrigger", {}

    async def run(self):
        Path(os.environ["NOTES"], "chatting").touch()
        await asyncio.sleep(600)
        yield TriggerEvent(None)

    async def cleanup(self):
        Path(os.environ["NOTES"], "chatting").unlink()


class Chatter(BaseOperator):
    def execute(self, context):
        self.defer(trigger=ChatterTrigger(), method_name="execute")
