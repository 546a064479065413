! What the programs of this folder share. Each takes the name of a case, `full` or `tiny`, and a file for its report.
module timing
  implicit none
  private
  public :: dp, chosen, sized, start, finish, report, noise
  integer, parameter :: dp = kind(1d0)
  integer(8) :: started, least = huge(0_8), state = 1
contains
  function chosen() result(name)
    character(32) :: name
    call get_command_argument(1, name)
  end function

  integer function sized(full, tiny)
    integer, intent(in) :: full, tiny
    character(4) :: word
    call get_command_argument(2, word)
    sized = merge(tiny, full, word == 'tiny')
  end function

  subroutine start()
    call system_clock(started)
  end subroutine

  subroutine finish()
    integer(8) :: now
    call system_clock(now)
    least = min(least, now - started)
  end subroutine

  ! Writes the seconds of the quickest round, and a number that depends on all the results.
  subroutine report(checksum)
    real(dp), intent(in) :: checksum
    character(4096) :: path
    integer(8) :: rate
    integer :: unit
    call system_clock(count_rate=rate)
    call get_command_argument(3, path)
    open(newunit=unit, file=path, action='write')
    write(unit, '(2es25.16e3)') real(least, dp) / rate, checksum
    close(unit)
  end subroutine

  ! A number in (0, 1), from a sequence that is the same under every compiler.
  real(dp) function noise()
    state = mod(48271 * state, 2147483647_8)
    noise = real(state, dp) / 2147483647
  end function
end module
