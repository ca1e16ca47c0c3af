"""Following a goal that moves, and is seen late and noisily: where will it be when the arm gets there?"""
