"""What an agent is told without asking. `decide` chooses, purely; `hook` observes and acts."""
