"""All that a person can ask for. The command line, the API, the pages and Slack only parse, call these, and show.

Start at `local.Services`, which needs only the store, and `connected.ConnectedServices`, which adds Temporal.
"""
