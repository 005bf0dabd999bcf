"""Waits for several slow answers at once."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def map_at_once(ask: Callable[[Item], Answer], items: Sequence[Item], most: int) -> list[Answer]:
    """The first error in the items' order is raised. Unlike in a pool, Ctrl-C waits for nothing."""
    answers, slots = [Future[Answer]() for _ in items], threading.Semaphore(most)

    def settle(item: Item, answer: Future[Answer]) -> None:
        with slots:
            if answer.set_running_or_notify_cancel():
                try:
                    answer.set_result(ask(item))
                except BaseException as error:
                    answer.set_exception(error)

    try:
        for pair in zip(items, answers, strict=True):
            threading.Thread(target=settle, args=pair, daemon=True).start()
        return [answer.result() for answer in answers]
    finally:
        for answer in answers:
            answer.cancel()
