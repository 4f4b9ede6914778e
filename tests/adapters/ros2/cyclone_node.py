"""A peer on the real Cyclone DDS, which names and frames its messages as rmw_cyclonedds does.

Two clients call /sim/step, the second of them twice. It prints their replies, once /clock
shows the three steps.
"""

import json
import os
from dataclasses import dataclass

from cyclonedds.domain import DomainParticipant
from cyclonedds.idl import IdlStruct
from cyclonedds.idl.types import int32, int64, uint8, uint32, uint64
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from cyclonedds.util import duration

from harness import wait_until

QOS = Qos(
    Policy.Reliability.Reliable(duration(seconds=1)),
    Policy.History.KeepLast(10),
    Policy.DataRepresentation(use_cdrv0_representation=True),
)


@dataclass
class Clock(IdlStruct, typename="rosgraph_msgs::msg::dds_::Clock_"):
    sec: int32
    nanosec: uint32


@dataclass
class Request(IdlStruct, typename="std_srvs::srv::dds_::Trigger_Request_"):
    client: uint64
    number: int64
    nothing: uint8


@dataclass
class Response(IdlStruct, typename="std_srvs::srv::dds_::Trigger_Response_"):
    client: uint64
    number: int64
    success: bool
    message: str


def main():
    participant = DomainParticipant(int(os.environ["ROS_DOMAIN_ID"]))
    requests = Topic(participant, "rq/sim/stepRequest", Request)
    replies = Topic(participant, "rr/sim/stepReply", Response)
    clock = DataReader(participant, Topic(participant, "rt/clock", Clock), QOS)
    wait_until(clock.get_matched_publications)
    answers = []
    for client, numbers in (2**63 + 5, [1]), (77, [1, 2]):
        writer, reader = (
            DataWriter(participant, requests, QOS),
            DataReader(participant, replies, QOS),
        )
        wait_until(lambda w=writer: w.get_matched_subscriptions())
        wait_until(lambda r=reader: r.get_matched_publications())
        for number in numbers:
            writer.write(Request(client, number, 0))
            (reply,) = wait_until(reader.take)
            answers.append([reply.client, reply.number, reply.success])
    wait_until(lambda: any(x.nanosec == 3 * 10**6 for x in clock.take(10)))
    print(json.dumps(answers))


main()
