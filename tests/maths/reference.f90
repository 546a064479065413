! Measures results against gfortran's real(16) functions.
! Reads records of the real(8) values (which, kind, least scale, x, y, u, v, re, im), and prints the ulps of each.
program reference
  use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_positive_inf
  implicit none
  integer, parameter :: wp = 16
  character(4096) :: path
  real(8) :: record(9)
  complex(wp) :: exact
  real(wp) :: magnitude
  integer :: unit, status
  call get_command_argument(1, path)
  open (newunit=unit, file=path, access='stream', status='old')
  do
    read (unit, iostat=status) record
    if (status /= 0) exit
    exact = evaluate(int(record(1)), real(record(4), wp), real(record(5), wp), real(record(6), wp), real(record(7), wp))
    magnitude = max(abs(real(exact)), abs(aimag(exact)), real(record(3), wp))
    print '(es12.4e3)', max(ulps(record(8), real(exact)), ulps(record(9), aimag(exact)))
  end do
contains
  ! A wrong NaN, infinity or sign of zero is infinitely wrong.
  real(8) function ulps(result, part)
    real(8), intent(in) :: result
    real(wp), intent(in) :: part
    real(8) :: rounded
    logical :: is_single
    is_single = record(2) == 4
    rounded = merge(real(real(part, 4), 8), real(part, 8), is_single)
    ulps = ieee_value(ulps, ieee_positive_inf)
    if (part /= part .or. result /= result) then
      if (part /= part .and. result /= result) ulps = 0
    else if (abs(rounded) > huge(rounded) .or. abs(result) > huge(result)) then
      if (result == rounded) ulps = 0
    else if (magnitude == 0) then
      if (transfer(result, 0_8) == transfer(rounded, 0_8)) ulps = 0
    else
      ulps = scale(abs(result - part), merge(24, 53, is_single) - max(exponent(min(magnitude, huge(part))), &
        merge(minexponent(1.0_4), minexponent(1.0_8), is_single)))
    end if
  end function

  include 'functions.inc'
end program
