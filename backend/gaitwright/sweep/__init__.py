"""Train styles x seeds x settings, here or on a cluster, and rank them."""
