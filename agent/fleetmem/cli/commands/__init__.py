"""One module per command. `cli.main` lists them and states the contract."""
