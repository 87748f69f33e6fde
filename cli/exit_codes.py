"""The exit codes beyond 0, passed, and 1, failed its task."""

COULD_NOT_RUN = 2
INTERRUPTED = 130
