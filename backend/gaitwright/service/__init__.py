"""The ZeroMQ server and its jobs."""
