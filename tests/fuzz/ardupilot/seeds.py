"""What ArduPilot sends: steps, retries and restarts, with 16 channels and with 32."""

from autopilots import pulse_packet


def seeds(yoke):
    return [
        b"NEXT".join(pulse_packet(x, [1500, 0, 65535, 900], channels) for x in counts)
        for counts in ([0, 1, 2], [5, 5, 6, 0], [2**32 - 1, 0])
        for channels in (16, 32)
    ]
