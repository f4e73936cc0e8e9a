"""The ways to talk to a model. Each library takes a second to import, so only the one in use is loaded."""

from insights.extraction.model.config import ModelConfig
from insights.extraction.model.protocols.connection import Connection


def connect(config: ModelConfig) -> Connection:
    if config.protocol == "anthropic":
        from insights.extraction.model.protocols.anthropic_messages import AnthropicMessages

        return AnthropicMessages(config)
    from insights.extraction.model.protocols.openai_chat import OpenAIChat

    return OpenAIChat(config)
