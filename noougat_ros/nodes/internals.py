"""Every use of rclpy's private names, and of what differs between its releases."""

import importlib.util
from collections.abc import Callable, Iterable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.subscription import Subscription

Taken = tuple[Any, dict[str, Any]]
"""A message, and what the middleware says of it."""


def overrides(node: Node) -> dict[str, Parameter]:
    """What the command line and parameter files set."""
    return node._parameter_overrides


def free_state_machine(node: Node) -> None:
    """rclpy forgets a lifecycle node's, which would keep the node, and its shared memory, from being freed."""
    node._state_machine.destroy_when_not_in_use()


def take(subscription: Subscription, most: int) -> list[Taken]:
    """What has come, without an executor."""
    taken: list[Taken] = []
    while len(taken) < most and (one := subscription.handle.take_message(subscription.msg_type, subscription.raw)):
        taken.append(one)
    return taken


def with_info(callback: Callable[[Any, dict[str, Any]], object]) -> Callable[..., object]:
    """A subscription's callback. Humble does not pass on what the middleware says of a message."""
    return callback if hasattr(Subscription, "CallbackType") else lambda message: callback(message, {})


def no_events() -> Any:
    """A subscription's event_callbacks. An event that no executor takes would end each wait for a message at once."""
    module = "rclpy.event_handler" if importlib.util.find_spec("rclpy.event_handler") else "rclpy.qos_event"
    return importlib.import_module(module).SubscriptionEventCallbacks(use_default_callbacks=False)


class Unspun(ReentrantCallbackGroup):
    """Executors pass over the members of this group."""

    def can_execute(self, entity: object) -> bool:
        return False


class WaitSet:
    """Sleeps until a message comes. An executor takes longer to wake than a frame takes to track."""

    def __init__(self, node: Node, most: int = 256) -> None:
        self._guard = GuardCondition(None, None, context=node.context)
        self._wait_set = rclpy_implementation.WaitSet(most, 1, 0, 0, 0, 0, node.context.handle)

    def wait(self, subscriptions: Iterable[Subscription], nanoseconds: int) -> None:
        self._wait_set.clear_entities()
        self._wait_set.add_guard_condition(self._guard.handle)
        for subscription in subscriptions:
            self._wait_set.add_subscription(subscription.handle)
        self._wait_set.wait(max(nanoseconds, 0))

    def wake(self) -> None:
        """End the wait, from any thread."""
        self._guard.trigger()
