"""Stands in for `gatekeeper` in a shell script: a fork server runs the command on this process's streams."""

import json
import os
import socket
import sys

if __name__ == "__main__":
    channel = socket.socket(fileno=int(os.environ.pop("FORK_SERVER")))
    request = {"argv": ["gatekeeper", *sys.argv[1:]], "cwd": os.getcwd(), "env": dict(os.environ)}  # noqa: PTH109
    socket.send_fds(channel, [json.dumps(request).encode() + b"\n"], [0, 1, 2])
    replies = channel.makefile()
    replies.readline()
    sys.exit(int(replies.readline()))
