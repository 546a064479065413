! The customary ways to pi and to addresses give the same at run time as in constants.
! gfortran: -std=legacy
real, volatile :: one = 1
real :: a(3)
print *, 4 * atan(one) == 4 * atan(1.0), atan2(one, one), atan2(-one, -one), atan2(1d0 * one, -1d0)
k = %loc(a(3)) - %loc(a)
print *, k
end
