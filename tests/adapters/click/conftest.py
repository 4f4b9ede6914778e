"""`click` starts simulations with the adapter, and connects real pclick clients to them."""

import pclick
import pytest
import zmq

from harness import FIXTURES, wait_until

ANY_PORT = "tcp://127.0.0.1:*"


class Client(pclick.Client):
    """Each request checks the type of its reply, named as in `expect="Error"`."""

    def __init__(self, address):
        super().__init__()
        self.socket.rcvtimeo, self.socket.linger = 30_000, 0
        self.connect(address)

    def receive(self, expect):
        reply = self.recv()
        assert type(reply).__name__ == f"{expect}Message", reply
        return reply

    def ask(self, request, expect):
        self.socket.send(request if isinstance(request, bytes) else request.SerializeToString())
        return self.receive(expect)

    def handshake(self):
        return self.ask(pclick.MessageFactory.create_handshake_init(), "Handshake")

    def sense(self, expect="Sensor"):
        return self.ask(pclick.MessageFactory.create_sensorrequestmessage(), expect)

    def reset(self):
        return self.ask(pclick.MessageFactory.create_resetmessage(), "Reset")

    def control(self, expect="Sensor", **objects):
        return self.ask(Click.control(**objects), expect)


class Click:
    def __init__(self, yoke):
        self.yoke = yoke
        self.clients = []

    @staticmethod
    def control(**objects):
        """Each object is given as its values, or as a dict of its fields."""
        message = pclick.MessageFactory.create_controlmessage()
        for name, given in objects.items():
            fields = given if isinstance(given, dict) else {"values": given}
            message.objects[name].CopyFrom(pclick.ControlMessage.Object(**fields))
        return message

    def two_arms(self, address=ANY_PORT):
        """The fixture, moved off Click's usual port."""
        self.yoke.write("arm.urdf", (FIXTURES / "arm.urdf").read_text())
        text = (FIXTURES / "two_arms.yaml").read_text()
        assert "tcp://127.0.0.1:5555" in text
        return self.yoke.write("two_arms.yaml", text.replace("tcp://127.0.0.1:5555", address))

    def start(self, scene, *flags, **settings):
        """A scene that is a dict gets the adapter added. Returns a connected client."""
        if isinstance(scene, dict):
            scene = scene | {"adapters": {"click": {"addr": ANY_PORT} | settings}}
        self.run = self.yoke.start(scene, *flags)
        return self.connect()

    def adapter(self):
        def listening():
            assert self.run.poll() is None, self.run.communicate()[1]
            return [x for x in self.yoke.dump()["participants"] if x["address"]]

        return wait_until(listening)[0]

    def connect(self):
        self.clients.append(Client(self.adapter()["address"]))
        return self.clients[-1]

    def dealer(self):
        """A socket that can send without waiting for replies, which keep their order."""
        client = Client(self.adapter()["address"])
        client.socket.close()
        client.socket = client.context.socket(zmq.DEALER)
        client.socket.rcvtimeo, client.socket.linger = 30_000, 0
        client.connect(self.adapter()["address"])
        self.clients.append(client)
        return client.socket


@pytest.fixture
def click(yoke):
    made = Click(yoke)
    yield made
    for client in made.clients:
        client.stop()
