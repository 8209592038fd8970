"""The one reader of OpenAI, Anthropic and LangChain messages."""
