"""What a test's ROS 2 node is given. It runs under rclpy, in a process that ros2.py starts."""

import json
import os
import subprocess
import sys
import time

import rclpy
from rclpy.executors import SingleThreadedExecutor


class Peer:
    """`node` is the rclpy node. Whatever waits keeps it spinning, and fails after a time."""

    def __init__(self):
        self.node = rclpy.create_node(f"peer_{os.getpid()}", start_parameter_services=False)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)

    def until(self, condition, seconds=30):
        """Returns the condition's first true value."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            self.executor.spin_once(timeout_sec=0.01)
        return value

    def listen(self, kind, topic, qos=100, **options):
        """Subscribes, and returns the list into which the messages go."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos, **options)
        return messages

    def first(self, kind, topic, qos=100):
        messages = []
        subscription = self.node.create_subscription(kind, topic, messages.append, qos)
        self.until(lambda: messages)
        self.node.destroy_subscription(subscription)
        return messages[0]

    def publisher(self, kind, topic, qos=100):
        """Returns it once it has a subscriber."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(publisher.get_subscription_count)
        return publisher

    def result(self, future):
        self.until(future.done)
        return future.result()

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        response = self.result(client.call_async(kind.Request(**fields)))
        self.node.destroy_client(client)
        return response

    @staticmethod
    def yoke(*arguments):
        """Runs the `yoke` command on the test's simulation, and returns what it prints."""
        environment = {k: v for k, v in os.environ.items() if k != "LD_LIBRARY_PATH"}
        command = [os.environ["YOKE_PROGRAM"], *map(str, arguments)]
        return subprocess.check_output(command, env=environment, text=True, timeout=60)

    def dump(self):
        return json.loads(self.yoke("dump", "--json"))


def main(function):
    rclpy.init(args=[])
    peer = Peer()
    try:
        result = function(peer, *json.loads(sys.argv[1]))
    finally:
        peer.node.destroy_node()
        rclpy.try_shutdown()
    print(json.dumps(result, default=list))
