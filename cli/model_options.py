"""The options of every `gym` action that asks a model or holds tournaments."""

import argparse
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..common.errors import SceneCheckError
from .batch_options import seconds
from .gym_options import open_studio
from .numbers import whole
from .paths import absolute_path

if TYPE_CHECKING:
    from ..batch.gym.chat import Chat, Model
    from ..batch.gym.judges import Judge
    from ..batch.gym.studio import Studio

JUDGES = "model", "checks", "random", "oracle"
KEY_VARIABLE = "SCENECHECK_API_KEY"
"""Not OPENAI_API_KEY, which would send that key to whatever address is given."""
MOST_K = 100
AT_ONCE, MOST_AT_ONCE = 4, 256
_MOST = 10**9
_REPLY_SECONDS = 600


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    hint = "of an OpenAI-compatible API, often ending in /v1; there is no default"
    add("--base-url", type=_address, metavar="URL", help=hint)
    add("--model", type=str.strip, metavar="NAME", help="the model's name there")
    hint = f"the environment variable that holds the key (default {KEY_VARIABLE})"
    add("--key-variable", metavar="NAME", help=hint)
    hint = "the most model calls in the whole run (default: no limit)"
    add("--budget", type=whole(1, _MOST), metavar="N", help=hint)
    add("--temperature", type=_temperature, metavar="T", help="0 to 2 (default: the server's)")
    hint = "in a reply (default: the server's)"
    add("--max-tokens", type=whole(1, _MOST), metavar="N", help=hint)
    hint = f"the time limit for each reply (default {_REPLY_SECONDS})"
    add("--reply-timeout", type=seconds, default=_REPLY_SECONDS, metavar="S", help=hint)
    hint = f"how many tasks ask the model at once (default {AT_ONCE})"
    add("--parallel", type=whole(1, MOST_AT_ONCE), default=AT_ONCE, metavar="N", help=hint)


def add_judge_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("judge").add_argument
    hint = f"one of {', '.join(JUDGES)} (default model)"
    add("--judge", type=str.lower, choices=JUDGES, default="model", metavar="J", help=hint)
    hint = "for --judge checks: one task for all instances, or a list with their ids"
    add("--task", type=absolute_path, metavar="FILE", help=hint)
    add("--seed", type=whole(0, _MOST), default=0, metavar="N", help="of the shuffles (default 0)")
    hint = "judge a repeated pair once: cheaper, for a judge that always answers alike"
    add("--cache-pairs", action="store_true", help=hint)


@contextmanager
def open_loop(
    options: argparse.Namespace, instances: Sequence[str], needs_model: bool
) -> Iterator[tuple["Studio", "Chat | None", "Judge"]]:
    """`instances` are the ids of those that will be judged. Workers start without any key."""
    from ..batch.gym import judges
    from ..batch.gym.chat import Chat
    from ..batch.privacy import take_variable
    from ..checks import CHECKS
    from ..task.loading import load_tasks

    if options.task and options.judge != "checks":
        raise SceneCheckError("--task goes with --judge checks")
    tasks = load_tasks(options.task, CHECKS) if options.task else []
    model = _model(options, needs_model) if needs_model or options.judge == "model" else None
    # The client would read its own variables, and send some of them along.
    names = {KEY_VARIABLE, options.key_variable}
    hidden = tuple(name for name in os.environ if name in names or name.startswith("OPENAI_"))
    with ExitStack() as stack:
        stack.callback(os.environ.update, {name: take_variable(name) for name in hidden})
        chat = Chat(model, options.out, options.budget) if model else None
        if chat:
            stack.callback(chat.close)
        studio = stack.enter_context(open_studio(options, hidden))
        judge: Judge
        if chat and options.judge == "model":
            judge = judges.ModelJudge(chat, options.shown_views)
        elif options.judge == "checks":
            judge = judges.ChecksJudge(studio, tasks, instances)
        elif options.judge == "oracle":
            judge = judges.OracleJudge(studio)
        else:
            judge = judges.RandomJudge()
        yield studio, chat, judge


def _model(options: argparse.Namespace, is_needed: bool) -> "Model":
    from ..batch.gym.chat import Model

    if not (options.base_url and options.model):
        other = "" if is_needed else ". Or choose --judge checks, random or oracle"
        raise SceneCheckError(
            f"a model needs --base-url and --model; there is no default host{other}"
        )
    key = os.environ.get(options.key_variable or KEY_VARIABLE, "").strip()
    # Neither is repeated: a key is easily typed in place of its variable's name.
    if options.key_variable and not key:
        raise SceneCheckError("the environment variable that --key-variable names is not set")
    if not re.fullmatch("[!-~]*", key):
        raise SceneCheckError("the key holds a space, or a character that is not ASCII")
    sampling = options.temperature, options.max_tokens
    return Model(options.base_url, options.model, key, *sampling, options.reply_timeout)


def _address(text: str) -> str:
    text = text.strip().rstrip("/").removesuffix("/chat/completions")
    try:
        parts = urlsplit(text)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise argparse.ArgumentTypeError("expected an address such as http://localhost:8000/v1")
    if "@" in parts.netloc or parts.query:
        raise argparse.ArgumentTypeError(f"it can't hold a login or a query; use {KEY_VARIABLE}")
    return text


def _temperature(text: str) -> float:
    if not (re.fullmatch(r"\d*\.?\d+", text.strip()) and float(text) <= 2):
        raise argparse.ArgumentTypeError(f'expected 0 to 2, found "{text}"')
    return float(text)
