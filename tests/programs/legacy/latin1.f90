! Strings keep bytes that are not UTF-8, such as that of café.
! gfortran: -std=legacy
program latin1
  character(*), parameter :: name = 'Björn ÖÐÎÄ Ã©'
  character(8) :: line
  integer :: word
  data word /4Hnée /
  print *, len(name), (ichar(name(i:i)), i = 1, len(name))
  write(line, 10) 20
10 format(i2, '°C')
  print *, len_trim(line), ichar(line(3:3)), word
  call show(2Håä)
end program

subroutine show(pair)
  integer(1) :: pair(2)
  print *, pair
end subroutine
