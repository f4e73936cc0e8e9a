"""Anthropic's Messages API."""

import anthropic

from insights.extraction.model.config import ModelConfig
from insights.extraction.model.protocols.connection import Connection, Prompt, Reply

USAGE_FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


class AnthropicMessages(Connection):
    library = anthropic

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        # Its traces can hold whole prompts, and would go to a collector.
        self.client = anthropic.Anthropic(**self.client_options(), open_telemetry=False)

    def send(self, prompt: Prompt) -> Reply:
        output_config = {"format": {"type": "json_schema", "schema": prompt.schema}}
        message = self.client.messages.create(
            model=self.config.model,
            max_tokens=self.config.answer_tokens,
            system=prompt.system,
            messages=prompt.messages,
            output_config=output_config if self.sends_schema else anthropic.omit,
        )
        return Reply(
            text="".join(block.text for block in message.content if block.type == "text"),
            refused=message.stop_reason == "refusal",
            cut_off=message.stop_reason in ("max_tokens", "model_context_window_exceeded"),
            tokens=sum(getattr(message.usage, name, None) or 0 for name in USAGE_FIELDS),
        )
