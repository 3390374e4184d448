"""Has heats played on this machine's cores, or on a cluster."""
