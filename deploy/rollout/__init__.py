"""The half of the rollout that runs inside pyinfra: the inventory, and the order of steps."""
