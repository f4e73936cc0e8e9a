from m2client.cli import main

main(prog_name="m2")
