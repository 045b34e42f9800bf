[M2] (incubator)
#R B3/S23
#G 4
#N Sample
#O Incubator
#C A naïve comment, 1 × 2.
$$$...*$....*$..***$
4 0 1 0 0
5 0 0 2 0
