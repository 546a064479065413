! An expression in place of a number of a format.
! not gfortran: it lacks this
program variable_format
  implicit none
  integer :: row(3) = [1, 22, 333], widths(2) = [2, 12], n, i
  character(8) :: line = '12345678'

  do n = 1, 3
    print 10, row(:n), 1.5
  end do
10 format('<', <n>i< n + 1 >, '>', <n - 2>p, f<widths(2)>.<max(n, 2)>)
  n = 2
  read(line, 20) (row(i), i = 1, n)
20 format(<n>x, <n>i<widths(1)>)
  print *, row
end program
