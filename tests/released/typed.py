"""Inputs for the commands, in forms that a release could read but did not write."""

TYPED = {
    "old.lif": "#Life 1.05\n#D A glider\n#R 23/36\n#P -1 -1\n.*\n..*\n#P -1 1\n***\n",
    "counted.lif": "!A glider\n.O\n2.O\n3O\n",
    "board.mcl": "#MCell 4.00\n#GAME Generations\n#RULE /2/3\n#BOARD 9x6\n#WRAP 1\n#L 2AB$B\n",
    "loose.rle": "A title\n#P 4 -2\n#r 23/36\nY = 1, X = 1\n.x$2b y$3A! And more.\n",
    "ragged.cells": "\ufeff!A comment\r\n.@\r\n\r\n@@@.\r\n",
    "game.tdsl": (
        "// A pair\nGrid {\n(0, 1) Alive\n(1, 1) Alive\n(2, 1) Dead\n}\n"
        "Rules {\nDead (== 3) Alive\nDead (> 7) Alive\nAlive (< 2) Alive\n}\n"
    ),
    "Spread.rule": (
        "@RULE Spread\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:rotate4\n"
        "var a={1,2}\n0,a,0,0,0,a\n1,0,0,0,0,2\n@COLORS\n1 255 0 0\n"
    ),
    "rules.txt": "# Two rules.\nLife\nB36/S23  # HighLife\n",
    "broken.rle": "x = 3, y = 1\no?o!\n",
    "broken.rule": "@RULE broken\n@TABLE\nn_states:many\n",
    "clash.tdsl": "Grid {\n(0, 0) Alive\n(0, 0) Dead\n}\n",
}
