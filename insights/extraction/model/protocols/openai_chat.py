"""OpenAI's chat completions, which Ollama, vLLM and most other servers speak too."""

from typing import Any

import openai

from insights.extraction.model.config import ModelConfig
from insights.extraction.model.protocols.connection import Connection, Prompt, Reply


class OpenAIChat(Connection):
    library = openai

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.client = openai.OpenAI(**self.client_options())
        # Ollama silently ignores the newer name, while OpenAI's reasoning models refuse this one and say so.
        self.limit_name = "max_tokens"

    def adapt(self, complaint: str) -> bool:
        if self.limit_name == "max_tokens" and "max_completion_tokens" in complaint:
            self.limit_name = "max_completion_tokens"
            return True
        return super().adapt(complaint)

    def send(self, prompt: Prompt) -> Reply:
        options: dict[str, Any] = {self.limit_name: self.config.answer_tokens}
        if self.sends_schema:
            json_schema = {"name": "rules", "strict": True, "schema": prompt.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        completion = self.client.chat.completions.create(
            model=self.config.model,
            messages=[{"role": "system", "content": prompt.system}, *prompt.messages],
            **options,
        )
        choice = completion.choices[0]
        return Reply(
            text=choice.message.content or "",
            refused=bool(choice.message.refusal) or choice.finish_reason == "content_filter",
            cut_off=choice.finish_reason == "length",
            tokens=completion.usage and completion.usage.total_tokens,
        )
