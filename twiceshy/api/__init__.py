"""The operations: what the services offer to the command line and over HTTP. Start at `operation.py`.

The server finds every operation in this folder by itself. A client imports only the files that its command uses.
"""
