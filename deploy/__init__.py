"""The rollout. `rollout` runs inside pyinfra; `target` runs on each machine."""
