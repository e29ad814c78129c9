from .blocking import BlockingBot as BlockingBot
from .bots import BotHandle as BotHandle
from .bots import BotSource as BotSource
from .bots import open_bot as open_bot
from .bots import write_files as write_files
from .llm import Answer as Answer
from .llm import ScriptedLlm as ScriptedLlm
from .memory import MemoryStore as MemoryStore
