from fleetmem.cli.main import run

run()
