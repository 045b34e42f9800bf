[M2] (incubator)
#R B3/S23
#G 1
