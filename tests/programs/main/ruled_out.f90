! A branch that a constant rules out may call what nothing defines.
program ruled_out
  implicit none
  logical, parameter :: serial = .true.
  integer, parameter :: dimensions = 2
  real, external :: global_sum
  real :: total
  integer :: i

  total = 0
  do i = 1, 3
    if (.not. serial) call exchange(total)
    if (dimensions == 3) then
      call sweep_3d(total)
    else if (i == 2) then
      total = total + 10
    else if (dimensions == 2) then
      total = total + 1
    else if (i > 0) then
      call sweep_1d(total)
    else
      if (i == 1) total = global_sum(total)
    end if
  end do
  print *, total
end program
