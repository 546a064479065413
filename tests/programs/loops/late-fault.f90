! A guard that is tested before its loop still fails in its own trip, after the earlier ones have been done.
! not gfortran: it has no guards
! exit: 2
! stderr: late-fault.f90:11
! stderr: in `sums::next`
module sums
  real, allocatable :: a(:)
contains
  real function next(i)
    integer, intent(in) :: i
    next = a(i + 1)
  end function
end module

program late_fault
  use sums
  a = [(real(i), i = 1, 20)]
  do last = 18, 21
    total = 0
    do i = 1, last
      total = total + next(i)
    end do
    print '(i0, f6.0)', last, total
  end do
end program
