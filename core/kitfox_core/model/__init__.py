"""Clients for model servers."""

from kitfox_core.model.base import Model
from kitfox_core.model.names import served_name
from kitfox_core.model.ollama import OllamaModel
from kitfox_core.model.openai import OpenAIModel
from kitfox_core.model.types import (
    BadReply,
    Completion,
    Delta,
    Message,
    ModelError,
    ModelInfo,
    PromptTooLong,
    Request,
    ToolCall,
    ToolSpec,
    ToolsRefused,
    Usage,
)
from kitfox_core.settings.schema import ModelSettings

__all__ = [
    "BadReply",
    "Completion",
    "Delta",
    "Message",
    "Model",
    "ModelError",
    "ModelInfo",
    "PromptTooLong",
    "Request",
    "ToolCall",
    "ToolSpec",
    "ToolsRefused",
    "Usage",
    "connect",
    "served_name",
]


def connect(settings: ModelSettings) -> Model:
    """A client for the configured server. Nothing is sent until it is used."""
    return OllamaModel(settings) if settings.provider == "ollama" else OpenAIModel(settings)
