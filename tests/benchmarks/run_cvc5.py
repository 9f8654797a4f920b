"""Run an SMT-LIB file through cvc5, whose wheel has no program of its own."""

import sys

import cvc5

solver = cvc5.Solver(cvc5.TermManager())
parser = cvc5.InputParser(solver)
solver.setOption("incremental", sys.argv[2])
parser.setFileInput(cvc5.InputLanguage.SMT_LIB_2_6, sys.argv[1])
while not (command := parser.nextCommand()).isNull():
    print(command.invoke(solver, parser.getSymbolManager()), end="")
