from kernproof.program import command

command()
