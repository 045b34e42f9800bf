[M2] (incubator)
#R B36/S23:T8,6
#G 5
#N Sample
#O Incubator
#C A naïve comment, 1 × 2.
$$$$..**$..*$
4 0 0 1 0
$.*.*$
4 3 0 0 0
5 0 2 0 4
