"""Translate a model as Rasa describes it, with LiteLLM's keys, into this plugin's settings."""

import os
from typing import Any

from bothost import BotError
from bothost.documents import Section, expand_variables
from bothost.jsonio import JsonObject

SERVERS = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com/v1",
    "cerebras": "https://api.cerebras.ai/v1",
    "deepseek": "https://api.deepseek.com/v1",
    "fireworks_ai": "https://api.fireworks.ai/inference/v1",
    "gemini": "https://generativelanguage.googleapis.com/v1beta/openai",
    "groq": "https://api.groq.com/openai/v1",
    "mistral": "https://api.mistral.ai/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "together_ai": "https://api.together.xyz/v1",
    "xai": "https://api.x.ai/v1",
}
"""Where each provider serves OpenAI's API. These need a key."""
SELF_HOSTED = ("self-hosted", "hosted_vllm", "lm_studio", "litellm_proxy", "openai_like")
OLLAMA = ("ollama", "ollama_chat")

_RENAMED = {
    "type": "provider",
    "_type": "provider",
    "model_name": "model",
    "deployment_name": "deployment",
    "engine": "deployment",
    "base_url": "api_base",
    "openai_api_base": "api_base",
    "openai_api_key": "api_key",
    "openai_api_type": "api_type",
    "openai_api_version": "api_version",
    "request_timeout": "timeout",
    "max_completion_tokens": "max_tokens",
    "max_retries": "retry_attempts",
    "num_retries": "retry_attempts",
    "extra_headers": "headers",
}
_SERVER_KEYS = ("timeout", "retry_attempts", "headers")
_CHAT_KEYS = ("temperature", "top_p", "max_tokens", "frequency_penalty", "presence_penalty")
_BODY_KEYS = ("seed", "stop", "reasoning_effort", "verbosity")


def normalised(entry: Section) -> JsonObject:
    """With each key under its current name, and a provider."""
    model = {_RENAMED.get(key, key): value for key, value in entry.without().items()}
    prefix, _, rest = str(model.get("model", "")).partition("/")
    is_azure = model.get("api_type") == "azure" or "deployment" in model
    implied = prefix if rest and prefix in (*SERVERS, *OLLAMA, "azure") else "openai"
    provider = str(model.get("provider", implied)).lower()
    model["provider"] = "azure" if is_azure and provider == "openai" else provider
    if rest and prefix == model["provider"]:
        model["model"] = rest
    return model


def server_settings(model: JsonObject, is_chat: bool) -> JsonObject:
    """Raise `BotError` with the reason if the model cannot be called from here."""
    provider = model["provider"]
    if provider not in (*SERVERS, *SELF_HOSTED, *OLLAMA, "azure"):
        raise BotError(f"bothost cannot call the provider '{provider}'.")
    model = expand_variables(model)

    def setting(key: str, default: str | None = None) -> str:
        variable = f"{provider.removesuffix('_chat')}_{key}".upper().replace("-", "_")
        if (value := model.get(key) or os.environ.get(variable) or default) is None:
            raise BotError(f"It has no '{key}', and {variable} is not set.")
        return str(value)

    if not (name := model.get("deployment") or model.get("model")):
        raise BotError("It has no 'model'.")
    if not isinstance(model.get("headers", {}), dict):
        raise BotError("Its headers should be 'key: value' lines.")
    kept = [*_SERVER_KEYS, *(_CHAT_KEYS if is_chat else ["dimensions"])]
    settings: dict[str, Any] = {key: model[key] for key in kept if key in model}
    settings["model"] = str(name)
    if is_chat:
        settings["body"] = {key: model[key] for key in _BODY_KEYS if key in model}

    if provider == "azure":
        address = f"{setting('api_base').rstrip('/')}/openai/deployments/{name}"
        settings["apibase"] = f"{address}?api-version={setting('api_version')}"
        settings["headers"] = {"api-key": setting("api_key"), **settings.get("headers", {})}
    elif provider in OLLAMA:
        address = setting("api_base", "http://127.0.0.1:11434").rstrip("/")
        settings |= {"apibase": f"{address.removesuffix('/v1')}/v1", "key": setting("api_key", "")}
    else:
        address = settings["apibase"] = setting("api_base", SERVERS.get(provider))
        settings["key"] = setting("api_key", None if address == SERVERS.get(provider) else "")
    return settings
