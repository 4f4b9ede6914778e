"""A disk that really fills up: a small tmpfs, in a mount namespace of the command's own."""

import subprocess

import pytest

UNSHARE = "unshare", "--map-root-user", "--mount"
SCRIPT = """
mkdir "$0.small" && mount -t tmpfs -o size="$1"k small "$0.small" && cp -a "$0/." "$0.small" &&
    cd "$0.small" || exit 99
shift; "$@"; status=$?
rm -r "$0" && cp -a . "$0" && exit $status
"""


def on_small_disk(folder, kilobytes):
    """A command prefix that runs it in `folder`, with only so much disk space there."""
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine allows no namespaces")
    return *UNSHARE, "sh", "-c", SCRIPT, folder, kilobytes
