"""Sets a host's state in HAProxy: `balancer.py web1 drain`, or `ready`."""

import socket
import sys

host, state = sys.argv[1:]
with socket.socket(socket.AF_UNIX) as haproxy:
    haproxy.connect("haproxy.sock")
    haproxy.sendall(f"set server shop/{host} state {state}\n".encode())
    sys.exit(haproxy.makefile().read().strip() or None)  # it answers only to complain
