"""usage: unshare --net python isolated.py ADDRESS COMMAND...

Brings loopback up with that further address, and runs the command. Then prints where DDS
participants have announced themselves meanwhile.
"""

import fcntl
import json
import os
import select
import socket
import struct
import subprocess
import sys

SET_FLAGS, SET_ADDRESS, UP, MULTICAST = 0x8914, 0x8916, 1, 0x1000
GROUP = "239.255.0.1"


def listener(host, port):
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    udp.bind((host, port))
    if host == GROUP:
        membership = socket.inet_aton(GROUP) + socket.inet_aton("127.0.0.1")
        udp.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
    return udp


def main(outer, *command):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in a namespace of its own"
    with socket.socket() as control:
        fcntl.ioctl(control, SET_FLAGS, struct.pack("16sH22x", b"lo", UP | MULTICAST))
        address = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton(outer))
        fcntl.ioctl(control, SET_ADDRESS, address)
    port = 7400 + 250 * int(os.environ["ROS_DOMAIN_ID"])  # the 30th participant's is 70 above it
    listeners = {
        "loopback": listener("127.0.0.1", port + 70),
        "peer": listener("127.0.0.2", port + 70),
        "multicast": listener(GROUP, port),
    }
    subprocess.run(command, check=True)
    print(
        json.dumps([name for name, udp in listeners.items() if select.select([udp], [], [], 0)[0]])
    )


main(*sys.argv[1:])
