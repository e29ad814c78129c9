from bothost.cli import main

main(prog_name="bothost")
